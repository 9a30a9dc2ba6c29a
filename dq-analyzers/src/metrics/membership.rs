//! Values against a list.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{DataType, i256};
use dq_core::names::{excerpt, grouped};
use dq_core::text::number_shape;
use dq_core::{Analyzer, ColumnRef, Metric, Predicate, Result, State, Value, Values};
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::predicates::{of_values, value_for};
use crate::keys::{Cells, cells_round};
use crate::measure::Measure;
use crate::plan::{Binder, Definition};
use crate::spec::{Arg, Nulls, Parameter, ParameterKind, quote_text};
use crate::states::keeps_meaning;

const PARAMETERS: &[Parameter] = &[
    Parameter::COLUMN,
    Parameter::required("values", ParameterKind::Values, "The values that are allowed."),
    Parameter::NULLS,
];

pub(crate) const IS_CONTAINED_IN: Definition = Definition::new(
    "is_contained_in",
    "The share of rows whose value is in a list. Letter case and spaces count.",
    PARAMETERS,
    |binder| {
        let (identity, test) =
            among(binder, &binder.arg("values").map(Arg::texts).unwrap_or_default())?;
        Ok(binder.share(&identity, test, Nulls::Pass))
    },
)
.ready_made()
.with_example("is_contained_in(status, ['new', 'paid', 'shipped'])")
.known_elsewhere_as(&["accepted_values", "is_in"])
.with_nulls("By default a null passes.")
.in_deequ(&["isContainedIn"]);

pub(crate) const NOT_IN_SET_COUNT: Definition = Definition::new(
    "not_in_set_count",
    "The rows whose value is outside a list.",
    PARAMETERS,
    |binder| {
        let (identity, test) =
            among(binder, &binder.arg("values").map(Arg::texts).unwrap_or_default())?;
        Ok(binder.failures(&identity, test, Nulls::Fail))
    },
)
.with_example("not_in_set_count(status, ['new', 'paid', 'shipped']) = 0")
.with_nulls("By default a null is counted.")
.in_dolphinscheduler(&["enumeration_check"]);

pub(crate) const HAS_VALUES: Definition = Definition::new(
    "has_values",
    "The share of the listed values that occur in the column. The message names the others.",
    &[
        Parameter::COLUMN,
        Parameter::required("values", ParameterKind::Values, "The values that must occur."),
    ],
    has_values,
)
.ready_made()
.with_example("has_values(status, ['new', 'paid', 'shipped'])")
.known_elsewhere_as(&["contains_values", "distinct_values_to_contain_set"])
.with_nulls("Nulls are skipped.");

/// The missing values that a message names.
const MAX_NAMED: usize = 10;

fn has_values(binder: &mut Binder) -> Result<Measure> {
    let listed = binder.arg("values").map(Arg::texts).unwrap_or_default();
    let list = ValueList::new(binder, &listed)?;
    let names: Vec<_> = listed.iter().map(|text| quote_text(&excerpt(text))).collect();
    let column = list.column.clone();
    let analyzer = FindListed { identity: format!("occurrence of {}", Arg::from(listed)), list };
    Ok(Measure::of(binder.fold(&column, analyzer), move |found: &FoundValues| {
        let missing = names.iter().enumerate().filter(|(position, _)| !found.0.contains(position));
        let mut missing: Vec<_> = missing.map(|(_, name)| name.clone()).collect();
        let share = Value::ratio((names.len() - missing.len()) as u64, names.len() as u64);
        if missing.len() > MAX_NAMED {
            let more = missing.split_off(MAX_NAMED).len();
            missing.push(format!("and {} more", grouped(more as u64)));
        }
        let detail = (!missing.is_empty()).then(|| format!("missing: {}", missing.join(", ")));
        Metric::new(share).with_detail(detail)
    }))
}

/// The positions in a list of the values that have occurred.
#[derive(Default, Serialize, Deserialize)]
struct FoundValues(BTreeSet<usize>);

impl State for FoundValues {
    fn merge(&mut self, other: Self) -> Result<()> {
        self.0.extend(other.0);
        Ok(())
    }

    fn size(&self) -> usize {
        self.0.len() * size_of::<usize>()
    }
}

struct FindListed {
    identity: String,
    list: ValueList,
}

impl Analyzer for FindListed {
    type State = FoundValues;

    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn empty(&self) -> FoundValues {
        FoundValues::default()
    }

    fn update(&self, found: &mut FoundValues, values: &Values) -> Result<()> {
        if values.count() > 0 && found.0.len() < self.list.len {
            self.list.test(values.array(), |positions| found.0.extend(positions))?;
        }
        Ok(())
    }

    fn convert(&self, found: FoundValues, from: &DataType, to: &DataType) -> Option<FoundValues> {
        keeps_meaning(from, to).then_some(found)
    }
}

/// A test that the binder's column holds one of `listed`, with its identity.
pub(super) fn among(binder: &Binder, listed: &[&str]) -> Result<(String, Arc<dyn Predicate>)> {
    let list = ValueList::new(binder, listed)?;
    let test = of_values(&list.column.clone(), move |array| list.test(array, |_| {}));
    Ok((format!("in {}", Arg::from(listed.to_vec())), test))
}

/// Listed values, as the cells of a column. Each cell has the positions in the list that spell it.
struct ValueList {
    column: ColumnRef,
    len: usize,
    texts: HashMap<Box<[u8]>, Vec<usize>>,
    integers: HashMap<i64, Vec<usize>>,
    wide: HashMap<i256, Vec<usize>>,
}

impl ValueList {
    fn new(binder: &Binder, listed: &[&str]) -> Result<Self> {
        let read = |column: &ColumnRef| {
            listed
                .iter()
                .map(|text| value_for(column, text, binder.environment().timezone))
                .collect::<Result<Vec<_>>>()
        };
        let mut column = binder.any_column()?;
        // Codes such as 01 or X stay codes on a day when a text file happens to hold only plain numbers.
        let has_codes = listed
            .iter()
            .any(|text| number_shape(text.as_bytes()).is_some_and(|shape| shape.has_leading_zero));
        if has_codes || read(&column).is_err() {
            column = binder.as_written(column);
        }
        let column = column.readable()?;
        let values = read(&column)?;
        let mut list = Self {
            column,
            len: listed.len(),
            texts: HashMap::new(),
            integers: HashMap::new(),
            wide: HashMap::new(),
        };
        for (position, (text, value)) in listed.iter().zip(&values).enumerate() {
            list.texts.entry(text.as_bytes().into()).or_default().push(position);
            let cells = cells_round(value, list.column.data_type());
            let Some([cell, _]) = cells.filter(|[below, above]| below == above) else { continue };
            list.wide.entry(cell).or_default().push(position);
            if let Some(integer) = cell.to_i128().and_then(|cell| i64::try_from(cell).ok()) {
                list.integers.entry(integer).or_default().push(position);
            }
        }
        Ok(list)
    }

    /// Which of the values of `array` are listed. `found` is given the positions of each.
    fn test(&self, array: &ArrayRef, mut found: impl FnMut(&[usize])) -> Result<BooleanBuffer> {
        let mut is_listed =
            |positions: Option<&Vec<usize>>| positions.inspect(|it| found(it)).is_some();
        let rows = array.len();
        Ok(match Cells::in_order(array)? {
            Cells::Integers(integers) => BooleanBuffer::collect_bool(rows, |row| {
                is_listed(self.integers.get(&integers[row]))
            }),
            Cells::Wide(wide) => {
                BooleanBuffer::collect_bool(rows, |row| is_listed(self.wide.get(&wide[row])))
            }
            Cells::Bytes(bytes) => {
                BooleanBuffer::collect_bool(rows, |row| is_listed(self.texts.get(bytes.value(row))))
            }
        })
    }
}
