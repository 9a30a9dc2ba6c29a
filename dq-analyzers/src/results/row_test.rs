//! Which rows offend a constraint, as a test of batches.

use std::sync::Arc;

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::BooleanBuffer;
use dq_core::{Column, ColumnRef, Error, Predicate, Result, RowEvidence};

use super::Measurement;
use super::groups::{GroupKey, GroupView};
use crate::batch::{Frame, evaluate, trues};
use crate::groups::GroupFinder;
use crate::keys::{Encoder, Key, KeyMap, OwnedKey, Portion};
use crate::measure::{Offence, OffenderTest, States};
use crate::plan::{Bound, MAIN, MetricId, Plan};

/// With more tests than this, evaluating each on a whole dictionary costs more than it saves. It is
/// also how far back an equal test is sought.
const FEW_TESTS: usize = 8;

/// The rows of the main table that offend one constraint: an offence for each of some groups.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Offenders {
    pub(crate) metric: MetricId,
    listed: Vec<(OwnedKey, Option<Offence>)>,
    /// The offence of every other group, or of the whole scope.
    others: Option<Offence>,
}

impl Offenders {
    /// The rows of `metric` that commit `offence`, if there is one, in every group.
    pub fn new(metric: MetricId, offence: Option<Offence>) -> Self {
        Self { metric, listed: Vec::new(), others: offence }
    }

    /// Gives the rows of `measurement` an offence of their own, or none.
    pub fn set(&mut self, measurement: &Measurement, offence: Option<Offence>) {
        match measurement.own_key() {
            Some(key) => self.listed.push((key.clone(), offence)),
            None if measurement.key.is_empty() => self.others = offence,
            None => {}
        }
    }

    /// The offence, if it is the same wherever there is one.
    pub fn common_offence(&self) -> Option<&Offence> {
        self.offences().next().filter(|first| self.offences().all(|offence| offence == *first))
    }

    /// What each group should hold of its keys, for a search of so many `examples`.
    pub(crate) fn sample(&self, examples: usize) -> Portion {
        Portion::sample(examples, self.listed.len())
    }

    fn offences(&self) -> impl Iterator<Item = &Offence> {
        self.listed.iter().filter_map(|(_, offence)| offence.as_ref()).chain(&self.others)
    }
}

#[doc(hidden)]
impl Plan {
    /// Whether single rows of the main table can offend `metric`.
    pub fn has_offenders(&self, metric: MetricId) -> bool {
        let bound = &self.metrics[metric.0];
        bound.measure.offenders.is_some() && self.scopes[bound.scope].table == MAIN
    }

    /// Whether finding the offenders of `metric` holds keys of each group in memory.
    pub fn has_offending_keys(&self, metric: MetricId) -> bool {
        matches!(self.metrics[metric.0].measure.offenders, Some(OffenderTest::OfKeys(_)))
    }
}

impl Plan {
    fn offender_test(&self, metric: MetricId) -> Result<&OffenderTest> {
        let bound = &self.metrics[metric.0];
        bound.measure.offenders.as_ref().filter(|_| self.has_offenders(metric)).ok_or_else(|| {
            Error::Invalid(format!("`{}` is not about single rows", bound.definition.name))
        })
    }

    /// The columns that the predicates of a [`RowTest`] read.
    fn tested_columns(&self, offenders: &Offenders) -> Result<Vec<ColumnRef>> {
        let keys = self.metrics[offenders.metric.0].keys.as_ref();
        Ok(match (self.offender_test(offenders.metric)?, offenders.offences().next()) {
            (OffenderTest::OfRows(test), Some(offence)) => test(offence)?.columns().to_vec(),
            (OffenderTest::OfRows(_), None) => Vec::new(),
            (OffenderTest::OfKeys(_), _) => {
                keys.map(|keys| keys.columns().to_vec()).unwrap_or_default()
            }
        })
    }

    /// Those, and the columns of the metric's filter and groups.
    pub(crate) fn test_inputs(&self, offenders: &Offenders) -> Result<Vec<ColumnRef>> {
        let mut inputs = self.tested_columns(offenders)?;
        inputs.extend(self.scopes[self.metrics[offenders.metric.0].scope].columns().cloned());
        Ok(inputs)
    }
}

/// [`Offenders`] as a test of batches. It uses the metric's own definition, so the two agree.
pub(crate) struct RowTest {
    filter: Option<Arc<dyn Predicate>>,
    tests: Vec<Arc<dyn Predicate>>,
    /// The position in `tests` for each listed group.
    listed: KeyMap<Option<u32>>,
    /// Likewise for every other group, or for the whole scope.
    others: Option<u32>,
    groups: Option<Arc<Encoder>>,
    /// What the predicates read.
    columns: Vec<ColumnRef>,
    /// Those, and what else must be read. The groups are not, if they are all tested alike.
    pub(crate) reads: Vec<ColumnRef>,
    /// What the rule is about: those columns, and those of its filter and groups.
    pub(crate) inputs: Vec<ColumnRef>,
}

impl RowTest {
    pub(crate) fn new(
        plan: &Plan,
        states: &States,
        offenders: &Offenders,
        portion: Portion,
    ) -> Result<Self> {
        let bound = &plan.metrics[offenders.metric.0];
        let scope = &plan.scopes[bound.scope];
        let mut test = Self {
            filter: scope.filter.clone(),
            tests: Vec::new(),
            listed: KeyMap::default(),
            others: None,
            groups: None,
            columns: plan.tested_columns(offenders)?,
            reads: Vec::new(),
            inputs: plan.test_inputs(offenders)?,
        };
        match plan.offender_test(offenders.metric)? {
            OffenderTest::OfRows(make) => test.add_row_tests(offenders, make)?,
            OffenderTest::OfKeys(make) => {
                let mut listed = KeyMap::default();
                for (key, offence) in &offenders.listed {
                    listed.insert(key.clone(), offence.as_ref());
                }
                let tests = plan.map_groups(bound, states, |group| {
                    let (key, offence) = match group.key {
                        None => (None, offenders.others.as_ref()),
                        Some(GroupKey::Other(_)) => return Ok(None),
                        Some(GroupKey::Own(key)) => match (listed.get(key), &offenders.others) {
                            (Some(offence), _) => (Some(key), *offence),
                            (None, Some(offence)) if may_commit(bound, group, offence)? => {
                                (Some(key), Some(offence))
                            }
                            (None, _) => return Ok(None),
                        },
                    };
                    let Some(offence) = offence else { return Ok(None) };
                    Ok(Some((key.map(OwnedKey::from), make(group.states, offence, portion)?)))
                })?;
                for (key, predicate) in tests {
                    let position = Some(test.add(predicate));
                    match key {
                        Some(key) => _ = test.listed.insert(key, position),
                        None => test.others = position,
                    }
                }
            }
        }
        test.groups = scope.groups.clone().filter(|_| test.listed.len() > 0);
        let filter = test.filter.iter().flat_map(|filter| filter.columns());
        let groups = test.groups.iter().flat_map(|groups| groups.columns());
        test.reads = test.columns.iter().chain(filter).chain(groups).cloned().collect();
        Ok(test)
    }

    fn add(&mut self, predicate: Arc<dyn Predicate>) -> u32 {
        self.tests.push(predicate);
        self.tests.len() as u32 - 1
    }

    /// Groups with the same offence share its test.
    fn add_row_tests(
        &mut self,
        offenders: &Offenders,
        make: impl Fn(&Offence) -> Result<Arc<dyn Predicate>>,
    ) -> Result<()> {
        let mut made: Vec<&Offence> = Vec::new();
        let listed = offenders.listed.iter().map(|(key, offence)| (Some(key), offence));
        for (key, offence) in [(None, &offenders.others)].into_iter().chain(listed) {
            let mut position = None;
            if let Some(offence) = offence {
                let mut recent = made.iter().enumerate().rev().take(FEW_TESTS);
                position = Some(match recent.find(|(_, known)| **known == offence) {
                    Some((position, _)) => position as u32,
                    None => {
                        made.push(offence);
                        self.add(make(offence)?)
                    }
                });
            }
            match key {
                Some(key) => _ = self.listed.insert(key.clone(), position),
                None => self.others = position,
            }
        }
        Ok(())
    }

    /// A bit for each row of `frame`, set if it offends.
    pub(crate) fn run(&self, frame: &mut Frame) -> Result<BooleanBuffer> {
        let Some(filter) = &self.filter else { return self.run_in_scope(frame, None) };
        let in_scope = frame.where_true(filter)?;
        let outcomes = self.run_in_scope(frame, Some(&in_scope))?;
        let mut offends = BooleanBufferBuilder::new(frame.rows());
        offends.append_n(frame.rows(), false);
        for (row, outcome) in in_scope.set_indices().zip(&outcomes) {
            offends.set_bit(row, outcome);
        }
        Ok(offends.finish())
    }

    /// A bit for each row that is `in_scope`.
    fn run_in_scope(
        &self,
        frame: &Frame,
        in_scope: Option<&BooleanBuffer>,
    ) -> Result<BooleanBuffer> {
        let rows = in_scope.map_or(frame.rows(), BooleanBuffer::count_set_bits);
        let columns = frame.columns_in(&self.columns, in_scope)?;
        let Some(encoder) = &self.groups else {
            return match self.others {
                Some(test) => Ok(trues(&evaluate(&self.tests[test as usize], &columns, rows)?)),
                None => Ok(BooleanBuffer::new_unset(rows)),
            };
        };

        // Rows are sorted by their test, and those that have none are left out.
        let no_test = self.tests.len() as u32;
        let test_of =
            |key: Key| self.listed.get(key).copied().unwrap_or(self.others).unwrap_or(no_test);
        let keys = frame.columns_in(encoder.columns(), in_scope)?;
        let by_test = GroupFinder::map(encoder, &keys, rows, test_of)?.without(no_test);
        let mut offends = BooleanBufferBuilder::new(rows);
        offends.append_n(rows, false);
        for part in by_test.split(&columns)? {
            let test = &self.tests[part.group as usize];
            let outcomes = if self.tests.len() <= FEW_TESTS {
                evaluate(test, &part.columns, part.rows.len())?
            } else {
                let arrays = part.columns.iter().map(Column::to_array);
                test.evaluate(&arrays.collect::<Result<Vec<_>>>()?, part.rows.len())?
            };
            for position in trues(&outcomes).set_indices() {
                offends.set_bit(part.rows[position] as usize, true);
            }
        }
        Ok(offends.finish())
    }
}

/// Whether the evidence of a group leaves it possible that a row commits `offence`.
fn may_commit(bound: &Bound, group: GroupView, offence: &Offence) -> Result<bool> {
    Ok(match ((bound.measure.metric)(group.states)?.evidence, offence) {
        (RowEvidence::Share { hits, .. }, Offence::Hits) => hits.rows > 0,
        (RowEvidence::Share { misses: bad, .. } | RowEvidence::BadRows(bad), Offence::Misses) => {
            bad.rows > 0
        }
        _ => true,
    })
}
