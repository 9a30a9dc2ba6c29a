//! A profile as JSON and as a stored value, and back. Fields may be added, but never renamed or removed.

use std::collections::BTreeMap;

use dq_analyzers::distance::Ranks;
use dq_core::{Error, Result, Value};
use serde_json::value::RawValue;

use super::{Bin, ColumnProfile, ColumnType, NearType, Profile};

const FORMAT_VERSION: u64 = 1;
/// No field is nested deeper.
const DEEPEST: usize = 8;
/// No table has more rows, and sums of a few such counts cannot overflow.
const LARGEST_COUNT: u64 = 1 << 53;
const RANK_FIELDS: [&str; 3] = ["values", "below", "up_to"];

fn list<T>(items: impl IntoIterator<Item = T>, value: impl Fn(T) -> Value) -> Value {
    Value::List(items.into_iter().map(value).collect())
}

fn counts(counts: &[(Value, u64)]) -> Value {
    list(counts, |(value, count)| {
        Value::record([("value", value.clone()), ("count", (*count).into())])
    })
}

fn bins(bins: &[Bin]) -> Value {
    list(bins, |bin| {
        Value::record([
            ("value", list([bin.low, bin.high], Value::Float)),
            ("count", bin.count.into()),
        ])
    })
}

fn items<'a>(record: &'a Value, name: &str) -> &'a [Value] {
    if let Some(Value::List(items)) = record.field(name) { items } else { &[] }
}

fn float(value: &Value) -> Option<f64> {
    value.to_float().or_else(|| value.to_string().parse().ok())
}

fn count(record: &Value, name: &str) -> Option<u64> {
    let Value::Integer(count) = record.field(name)? else { return None };
    (*count).try_into().ok().filter(|count| *count <= LARGEST_COUNT)
}

fn text(record: &Value, name: &str) -> Option<String> {
    if let Value::Text(text) = record.field(name)? { Some(text.clone()) } else { None }
}

fn column_type(record: &Value) -> Option<ColumnType> {
    let name = text(record, "data_type")?;
    ColumnType::ALL.iter().find(|(known, _)| *known == name).map(|(_, data_type)| *data_type)
}

impl ColumnProfile {
    pub(crate) fn to_value(&self) -> Value {
        let floats = |floats: &[f64]| list(floats.iter().copied(), Value::Float);
        let mostly = self.mostly.as_ref().map(|near| {
            let misfits = list(near.misfits.iter().cloned(), Value::Text);
            Value::record([
                ("data_type", near.data_type.to_string().into()),
                ("misfit_count", near.misfit_count.into()),
                ("misfits", misfits),
            ])
        });
        let ranks = self.ranks.as_ref().map(|ranks| {
            let parts = RANK_FIELDS
                .into_iter()
                .zip(0..)
                .map(|(name, part)| (name, list(ranks.points(), |point| point[part].into())));
            Value::record([("rows", ranks.rows().into())].into_iter().chain(parts))
        });
        let estimates = [
            (
                "approx_count_distinct",
                self.approx_count_distinct.is_some() && self.histogram.is_none(),
            ),
            ("quartiles", !self.quartiles.is_empty()),
            ("commonest", !self.commonest.is_empty()),
            ("distribution", !self.distribution.is_empty()),
            ("buckets", !self.buckets.is_empty()),
            ("percentiles", !self.percentiles.is_empty()),
            ("ranks", self.ranks.is_some()),
        ];
        let always = [
            ("name", self.name.as_str().into()),
            ("data_type", self.data_type.to_string().into()),
            ("stored_type", self.stored_type.as_str().into()),
            ("completeness", self.completeness().into()),
            ("count", self.values.into()),
            ("nulls", self.nulls.into()),
            ("approx_count_distinct", self.approx_count_distinct.into()),
        ];
        let where_they_apply = [
            ("min", self.min.clone()),
            ("max", self.max.clone()),
            ("mean", self.mean.clone()),
            ("sum", self.sum.clone()),
            ("stddev", self.stddev.into()),
            ("skewness", self.skewness.into()),
            ("kurtosis", self.kurtosis.into()),
            ("zeros", self.zeros.into()),
            ("non_finite", self.non_finite.into()),
            ("rows_at_ends", self.zeros.map(|_| list(self.rows_at_ends, Value::from)).into()),
            ("quartiles", floats(&self.quartiles)),
            ("min_length", self.min_length.into()),
            ("max_length", self.max_length.into()),
            (
                "type_counts",
                Value::Record(
                    self.type_counts
                        .iter()
                        .map(|(kind, count)| (kind.to_string(), (*count).into()))
                        .collect(),
                ),
            ),
            ("mostly", mostly.into()),
            ("shape", self.shape.clone().into()),
            ("note", self.note.clone().into()),
            (
                "estimates",
                list(estimates.iter().filter(|(_, is_there)| *is_there), |(name, _)| {
                    (*name).into()
                }),
            ),
            ("commonest", counts(&self.commonest)),
            ("distribution", bins(&self.distribution)),
            ("buckets", bins(&self.buckets)),
            ("percentiles", floats(&self.percentiles)),
        ];
        let applies = |(_, value): &(&str, Value)| {
            ![Value::Null, Value::List(Vec::new()), Value::Record(Vec::new())].contains(value)
        };
        let last = [
            self.histogram.as_ref().map(|all| ("histogram", counts(all))),
            ranks.map(|ranks| ("ranks", ranks)),
        ];
        Value::record(
            always
                .into_iter()
                .chain(where_they_apply.into_iter().filter(applies))
                .chain(last.into_iter().flatten()),
        )
    }

    pub(crate) fn from_value(record: &Value) -> Option<Self> {
        let data_type = column_type(record)?;
        // JSON spells NaN and the infinities as text.
        let value = |name: &str| match record.field(name) {
            Some(Value::Text(text)) if data_type.is_number() => {
                Value::number(text).unwrap_or_default()
            }
            other => other.cloned().unwrap_or_default(),
        };
        let floats = |record: &Value, name: &str| {
            items(record, name).iter().map(float).collect::<Option<Vec<_>>>()
        };
        let (values, nulls) = (count(record, "count")?, count(record, "nulls")?);
        let is_possible = |bins: &Vec<(Value, u64)>| {
            bins.iter()
                .try_fold(values + nulls, |left, (_, rows)| left.checked_sub(*rows))
                .is_some()
        };
        let counts = |name: &str| {
            items(record, name)
                .iter()
                .map(|bin| Some((bin.field("value")?.clone(), count(bin, "count")?)))
                .collect::<Option<Vec<_>>>()
                .filter(is_possible)
        };
        let bin = |bin: &Value| {
            floats(bin, "value")?.as_array().and_then(|[low, high]| {
                Some(Bin { low: *low, high: *high, count: count(bin, "count")? })
            })
        };
        let bins = |name: &str| items(record, name).iter().map(bin).collect::<Option<Vec<_>>>();
        let mostly = |near: &Value| {
            let misfits = items(near, "misfits").iter().map(Value::to_string).collect();
            Some(NearType {
                data_type: column_type(near)?,
                misfit_count: count(near, "misfit_count")?,
                misfits,
            })
        };
        let ranks = |ranks: &Value| {
            let [values, below, up_to] = RANK_FIELDS.map(|name| floats(ranks, name));
            let points = values?
                .into_iter()
                .zip(below?)
                .zip(up_to?)
                .map(|((value, below), up_to)| [value, below, up_to]);
            Some(Ranks::new(points.collect(), count(ranks, "rows")?))
        };
        let type_counts = ColumnType::ALL
            .iter()
            .filter_map(|(name, kind)| Some((*kind, count(record.field("type_counts")?, name)?)));
        Some(Self {
            name: text(record, "name")?,
            data_type,
            stored_type: text(record, "stored_type")?,
            values,
            nulls,
            approx_count_distinct: count(record, "approx_count_distinct"),
            min: value("min"),
            max: value("max"),
            mean: value("mean"),
            sum: value("sum"),
            stddev: record.field("stddev").and_then(float),
            skewness: record.field("skewness").and_then(float),
            kurtosis: record.field("kurtosis").and_then(float),
            zeros: count(record, "zeros"),
            non_finite: count(record, "non_finite"),
            quartiles: floats(record, "quartiles")?,
            min_length: count(record, "min_length"),
            max_length: count(record, "max_length"),
            histogram: record.field("histogram").and(Some(counts("histogram")?)),
            commonest: counts("commonest")?,
            distribution: bins("distribution")?,
            buckets: bins("buckets")?,
            percentiles: floats(record, "percentiles")?,
            type_counts: type_counts.collect(),
            mostly: record.field("mostly").and_then(mostly),
            shape: text(record, "shape"),
            note: text(record, "note"),
            ranks: record.field("ranks").and_then(ranks),
            rows_at_ends: floats(record, "rows_at_ends")?
                .as_array()
                .map_or([0; 2], |ends| ends.map(|rows: f64| rows as u64)),
        })
    }
}

/// JSON with every digit of its numbers, which a float would lose.
fn parsed(json: &RawValue, depth: usize) -> Option<Value> {
    let (text, depth) = (json.get(), depth.checked_sub(1)?);
    Some(match text.bytes().next()? {
        b'{' => {
            let fields =
                serde_json::from_str::<BTreeMap<String, &RawValue>>(text).ok()?.into_iter();
            Value::Record(
                fields
                    .map(|(name, field)| Some((name, parsed(field, depth)?)))
                    .collect::<Option<_>>()?,
            )
        }
        b'[' => Value::List(
            serde_json::from_str::<Vec<&RawValue>>(text)
                .ok()?
                .iter()
                .map(|item| parsed(item, depth))
                .collect::<Option<_>>()?,
        ),
        b'"' => Value::Text(serde_json::from_str(text).ok()?),
        b'n' => Value::Null,
        b't' | b'f' => Value::Boolean(text == "true"),
        _ => Value::number(text)?,
    })
}

impl Profile {
    /// The document that `dq profile --format json` prints, for [`Value::json`].
    pub fn to_value(&self) -> Value {
        Value::record([
            ("format_version", FORMAT_VERSION.into()),
            ("rows", self.rows.into()),
            ("notes", list(self.notes.iter().cloned(), Value::Text)),
            ("columns", list(&self.columns, ColumnProfile::to_value)),
        ])
    }

    /// Reads that document. Dates and times come back as their text. `origin` names it in errors.
    pub fn from_json(json: &str, origin: &str) -> Result<Self> {
        let damaged = || {
            Error::input(
                origin,
                "is damaged or is not a profile; save one with `dq profile --output FILE.json`",
            )
        };
        let document = serde_json::from_str::<&RawValue>(json)
            .ok()
            .and_then(|json| parsed(json, DEEPEST))
            .ok_or_else(damaged)?;
        if let Some(newer) =
            count(&document, "format_version").filter(|version| *version > FORMAT_VERSION)
        {
            return Err(Error::input(
                origin,
                format!(
                    "is in format {newer}, but this dq knows formats up to {FORMAT_VERSION}; upgrade dq"
                ),
            ));
        }
        let columns = document.field("columns").and_then(|_| {
            items(&document, "columns").iter().map(ColumnProfile::from_value).collect()
        });
        let notes = items(&document, "notes").iter().map(Value::to_string).collect();
        Ok(Self {
            rows: count(&document, "rows").ok_or_else(damaged)?,
            columns: columns.ok_or_else(damaged)?,
            notes,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_profile_with_impossible_counts_is_damaged() {
        let read = |values: u64, in_histogram: u64| {
            let column = serde_json::json!({
                "name": "a", "data_type": "string", "stored_type": "string", "count": values,
                "nulls": 1, "histogram": [{"value": "x", "count": in_histogram}],
            });
            Profile::from_json(&format!(r#"{{"rows": 3, "columns": [{column}]}}"#), "p.json")
        };
        assert_eq!(read(2, 2).unwrap().columns[0].values, 2);
        for (values, in_histogram) in [(u64::MAX, 2), (2, 4)] {
            assert!(read(values, in_histogram).unwrap_err().to_string().contains("damaged"));
        }
    }
}
