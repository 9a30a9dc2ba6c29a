//! How many distinct keys there are. A row whose key is all null is left out; in a partly null key,
//! null is a value like any other.

use std::sync::Arc;

use dq_core::{ColumnRef, Metric, Result, Source, Value};

use crate::keys::{Encoder, NullKeys, Summary};
use crate::measure::Measure;
use crate::plan::{Binder, Definition, Kind};
use crate::spec::Parameter;

pub(crate) const COUNT_DISTINCT: Definition = Definition::new(
    "count_distinct",
    "The exact number of distinct keys.",
    &[Parameter::COLUMNS],
    |binder| of_summary(binder, |keys| keys.distinct().into()),
)
.of_kind(Kind::Keys)
.with_example("count_distinct(country) <= 30")
.known_elsewhere_as(&["distinct_count"])
.with_nulls("A key that is all null is skipped.")
.in_deequ(&["hasNumberOfDistinctValues"]);

pub(crate) const DISTINCTNESS: Definition = Definition::new(
    "distinctness",
    "Distinct keys over the rows that have a key.",
    &[Parameter::COLUMNS],
    |binder| of_summary(binder, |keys| Value::ratio(keys.distinct(), keys.rows())),
)
.of_kind(Kind::Keys)
.with_example("distinctness(customer_id) > 10%")
.with_nulls("A key that is all null is skipped.")
.in_deequ(&["hasDistinctness"]);

pub(crate) const UNIQUE_VALUE_RATIO: Definition = Definition::new(
    "unique_value_ratio",
    "Keys that occur once over distinct keys.",
    &[Parameter::COLUMNS],
    |binder| of_summary(binder, |keys| Value::ratio(keys.unique(), keys.distinct())),
)
.of_kind(Kind::Keys)
.with_example("unique_value_ratio(email) > 10%")
.with_nulls("A key that is all null is skipped.")
.in_deequ(&["hasUniqueValueRatio"]);

/// The columns named, or else all of them.
pub(super) fn key_columns(binder: &Binder) -> Result<Vec<ColumnRef>> {
    let (mut columns, schema) = (binder.any_columns()?, binder.table().schema());
    if columns.is_empty() {
        columns.extend((0..schema.fields().len()).map(|index| ColumnRef::at(&schema, index)));
    }
    columns.into_iter().map(|column| binder.readable_or_written(column)).collect()
}

pub(super) fn of_summary(binder: &mut Binder, value: fn(&Summary) -> Value) -> Result<Measure> {
    let slot =
        binder.keys(&Arc::new(Encoder::of(key_columns(binder)?).with_nulls(NullKeys::DropIfAll)));
    Ok(Measure::new(move |states| Ok(Metric::new(value(states.keys(slot)?.summary()?)))))
}
