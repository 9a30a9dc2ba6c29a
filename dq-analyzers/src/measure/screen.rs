//! Judging a column of groups at once, so that only those that may not pass become objects.

use std::ops::Range;

use arrow::datatypes::{DataType, i256};
use dq_core::{Comparison, Metric, Numbers, RowCount, RowEvidence, Value};

use super::{Measure, NodeState, Slot, States};
use crate::groups::{GroupTable, GroupedForm, StateColumn};
use crate::keys::Threshold;

/// The values that pass.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Bounds {
    /// A value passes if it meets all of these. None of them is `!=`.
    pub conditions: Vec<(Comparison, Value)>,
    /// Whether it must instead miss one of them.
    pub is_negated: bool,
}

impl Bounds {
    /// Whether `value` passes. NaN never does.
    pub(crate) fn hold(&self, value: &Value) -> bool {
        let mut meets_all = true;
        for (operator, bound) in &self.conditions {
            let Some(order) = value.compare(bound) else { return false };
            meets_all &= operator.holds(order);
        }
        meets_all != self.is_negated && !value.is_nan()
    }

    /// The same bounds, in the form that [`Value::compare`] would bring them to for each 64-bit float.
    pub(crate) fn for_floats(&self) -> Self {
        let mut bounds = self.clone();
        for (_, bound) in &mut bounds.conditions {
            if let Value::Decimal(_) = bound {
                *bound = bound.to_float().into();
            }
        }
        bounds
    }

    fn cells(&self, cell_type: &CellType) -> Option<PassingCells> {
        let [mut low, mut high] = [i256::from(i64::MIN), i256::from(i64::MAX)];
        for (operator, bound) in &self.conditions {
            let [least, greatest] =
                Threshold::new(*operator, bound.clone(), &cell_type.data_type).cells()?;
            low = low.max(least);
            high = high.min(greatest);
        }
        // An empty range may have an end that no cell reaches.
        let [low, high] = if low <= high { [low.as_i128(), high.as_i128()] } else { [1, 0] };
        let margin = if self.is_negated { -cell_type.error } else { cell_type.error };
        let finite = [f64::NEG_INFINITY, f64::INFINITY].map(Numbers::sort_key);
        Some(PassingCells {
            low: low + i128::from(margin),
            high: high - i128::from(margin),
            is_negated: self.is_negated,
            greatest: if cell_type.data_type.is_floating() { finite[1] } else { i64::MAX },
        })
    }
}

/// How a value stands in 64 bits: as a column of `data_type` stores it, or as a float's sort key.
#[derive(Clone)]
pub(crate) struct CellType {
    data_type: DataType,
    /// How many steps a cell may be from the value.
    error: i64,
}

impl CellType {
    pub(crate) fn exact(data_type: DataType) -> Self {
        Self { data_type, error: 0 }
    }

    /// Floats that were rounded a few times more than the value was.
    pub(crate) fn rounded_floats() -> Self {
        Self { data_type: DataType::Float64, error: 16 }
    }
}

struct PassingCells {
    low: i128,
    high: i128,
    is_negated: bool,
    /// Past it is NaN.
    greatest: i64,
}

impl PassingCells {
    #[inline]
    fn contains(&self, cell: i64) -> bool {
        (self.low..=self.high).contains(&cell.into()) != self.is_negated && cell <= self.greatest
    }
}

/// Some groups, divided into those that surely pass and the others.
#[derive(Default)]
pub(crate) struct Screened {
    /// The position of the first that passes.
    pub(crate) first: Option<usize>,
    pub(crate) passed: u64,
    /// The rows of those that pass.
    pub(crate) rows: u64,
    /// The sums of the counts in their evidence.
    counts: [RowCount; 2],
    /// The positions of the others.
    pub(crate) others: Vec<usize>,
}

impl Screened {
    #[inline]
    pub(crate) fn pass(&mut self, position: usize, rows: u64, evidence: RowEvidence) {
        self.first.get_or_insert(position);
        self.passed += 1;
        self.rows += rows;
        match evidence {
            RowEvidence::Share { hits, misses } => {
                self.counts[0] += hits;
                self.counts[1] += misses;
            }
            RowEvidence::BadRows(rows) | RowEvidence::Counted(rows) => self.counts[0] += rows,
            _ => {}
        }
    }

    /// The evidence of all the groups that pass, given that of one.
    pub(crate) fn evidence(&self, of_one: RowEvidence) -> RowEvidence {
        match of_one {
            RowEvidence::Share { .. } => {
                RowEvidence::Share { hits: self.counts[0], misses: self.counts[1] }
            }
            RowEvidence::BadRows(_) => RowEvidence::BadRows(self.counts[0]),
            RowEvidence::Counted(_) => RowEvidence::Counted(self.counts[0]),
            other => other,
        }
    }
}

/// Screens some groups of a table, given the rows of each. `None` if their states are not all in a column.
pub(crate) type Screen =
    dyn Fn(&States, &GroupTable, Range<usize>, &[u64], &Bounds) -> Option<Screened> + Send + Sync;

impl Measure {
    /// Adds the metric as a function of a group's entry in `slot`. `read` gives its value and evidence,
    /// or `None` where the value is null, has an objection or does not fit a cell.
    pub(crate) fn with_cells<F: GroupedForm>(
        self,
        slot: Slot<F::State>,
        cell_type: CellType,
        read: impl Fn(&F, &F::Entry) -> Option<(i64, RowEvidence)> + Send + Sync + 'static,
    ) -> Self {
        let screen = move |states: &States,
                           table: &GroupTable,
                           groups: Range<usize>,
                           rows: &[u64],
                           bounds: &Bounds| {
            let NodeState::Grouped { column, .. } = states.node(slot.node()).ok()? else {
                return None;
            };
            let column = table.column(*column).ok()?.typed::<StateColumn<F>>().ok()?;
            let entries = column.entries()?.get(groups.clone())?;
            let rows = rows.get(groups.clone())?;
            let passing = bounds.cells(&cell_type)?;
            let mut screened = Screened::default();
            for ((position, entry), rows) in groups.zip(entries).zip(rows) {
                match read(column.form(), entry) {
                    Some((cell, evidence)) if passing.contains(cell) && *rows > 0 => {
                        screened.pass(position, *rows, evidence);
                    }
                    _ => screened.others.push(position),
                }
            }
            Some(screened)
        };
        Self { screen: Some(Box::new(screen)), ..self }
    }

    /// A number of rows, from a state of counts whose grouped form is `F`.
    pub(crate) fn of_count<F: GroupedForm>(
        slot: Slot<F::State>,
        metric: impl Fn(&F::State) -> Metric + Clone + Send + Sync + 'static,
    ) -> Self {
        let cell_type = CellType::exact(DataType::Int64);
        Self::of(slot, metric.clone()).with_cells(slot, cell_type, move |form: &F, entry| {
            let Metric { value: Value::Integer(rows), evidence, .. } = metric(&form.state(entry))
            else {
                return None;
            };
            Some((rows.try_into().ok()?, evidence))
        })
    }

    /// A share of rows, from a state of counts whose grouped form is `F`. `split` gives the hits and
    /// the misses.
    pub(crate) fn of_share<F: GroupedForm>(
        slot: Slot<F::State>,
        split: impl Fn(&F::State) -> (RowCount, RowCount) + Clone + Send + Sync + 'static,
    ) -> Self {
        let split_entry = split.clone();
        let measure = Self::of(slot, move |state| {
            let (hits, misses) = split(state);
            Metric::share(hits, misses)
        });
        measure.with_cells(slot, CellType::exact(DataType::Float64), move |form: &F, entry| {
            let (hits, misses) = split_entry(&form.state(entry));
            let rows = hits.rows + misses.rows;
            let share = Numbers::sort_key(hits.rows as f64 / rows as f64);
            (rows > 0).then_some((share, RowEvidence::Share { hits, misses }))
        })
    }
}
