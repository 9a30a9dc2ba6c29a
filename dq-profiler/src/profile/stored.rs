//! The stored form of a profile, in JSON and in the repository. Fields may be added, but never
//! renamed or removed, and they are written in the order of their declaration.

use std::collections::BTreeMap;

use dq_analyzers::distance::Ranks;
use dq_core::{Error, Result, Value};
use serde::{Deserialize, Serialize};

use super::exact_json;
use super::model::{Bin, ColumnProfile, ColumnType, NearType, Profile};
use super::value_serde::{self, Typed};

const FORMAT_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct StoredProfile {
    #[serde(default)]
    format_version: u64,
    rows: u64,
    #[serde(default)]
    notes: Vec<String>,
    columns: Vec<StoredColumn>,
}

/// What every version of the format has.
#[derive(Deserialize)]
struct Header {
    format_version: u64,
}

#[derive(Serialize, Deserialize)]
struct StoredColumn {
    name: String,
    data_type: ColumnType,
    stored_type: String,
    #[serde(skip_deserializing)]
    completeness: Option<f64>,
    count: u64,
    nulls: u64,
    approx_count_distinct: Option<u64>,
    #[serde(default, skip_serializing_if = "Typed::is_null")]
    min: Typed,
    #[serde(default, skip_serializing_if = "Typed::is_null")]
    max: Typed,
    #[serde(default, skip_serializing_if = "Typed::is_null")]
    mean: Typed,
    #[serde(default, skip_serializing_if = "Typed::is_null")]
    sum: Typed,
    #[serde(skip_serializing_if = "Option::is_none")]
    stddev: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skewness: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kurtosis: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    zeros: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    non_finite: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows_at_ends: Option<[u64; 2]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    quartiles: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_length: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_length: Option<u64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    type_counts: BTreeMap<ColumnType, u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mostly: Option<NearType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shape: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    /// The names of the fields that are not exact.
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    estimates: Vec<&'static str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    commonest: Vec<Counted<Typed>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    distribution: Vec<Counted<[f64; 2]>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    buckets: Vec<Counted<[f64; 2]>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    percentiles: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    histogram: Option<Vec<Counted<Typed>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ranks: Option<StoredRanks>,
}

/// A value, or the two ends of a bin, with its rows.
#[derive(Serialize, Deserialize)]
struct Counted<T> {
    value: T,
    count: u64,
}

#[derive(Serialize, Deserialize)]
struct StoredRanks {
    rows: u64,
    values: Vec<f64>,
    below: Vec<f64>,
    up_to: Vec<f64>,
}

impl StoredColumn {
    fn new(column: &ColumnProfile) -> Self {
        let counts = |counts: &[(Value, u64)]| {
            let counted = |(value, count): &(Value, u64)| Counted {
                value: Typed(value.clone()),
                count: *count,
            };
            counts.iter().map(counted).collect()
        };
        let bins = |bins: &[Bin]| {
            bins.iter()
                .map(|bin| Counted { value: [bin.low, bin.high], count: bin.count })
                .collect()
        };
        Self {
            name: column.name.clone(),
            data_type: column.data_type,
            stored_type: column.stored_type.clone(),
            completeness: column.completeness(),
            count: column.values,
            nulls: column.nulls,
            approx_count_distinct: column.approx_count_distinct,
            min: Typed(column.min.clone()),
            max: Typed(column.max.clone()),
            mean: Typed(column.mean.clone()),
            sum: Typed(column.sum.clone()),
            stddev: column.stddev,
            skewness: column.skewness,
            kurtosis: column.kurtosis,
            zeros: column.zeros,
            non_finite: column.non_finite,
            rows_at_ends: column.zeros.is_some().then_some(column.rows_at_ends),
            quartiles: column.quartiles.clone(),
            min_length: column.min_length,
            max_length: column.max_length,
            type_counts: column.type_counts.iter().copied().collect(),
            mostly: column.mostly.clone(),
            shape: column.shape.clone(),
            note: column.note.clone(),
            estimates: estimated_fields(column),
            commonest: counts(&column.commonest),
            distribution: bins(&column.distribution),
            buckets: bins(&column.buckets),
            percentiles: column.percentiles.clone(),
            histogram: column.histogram.as_deref().map(counts),
            ranks: column.ranks.as_ref().map(StoredRanks::new),
        }
    }

    /// `None` if it counts more values than the column has rows.
    fn into_column(self) -> Option<ColumnProfile> {
        let rows = self.count + self.nulls;
        for counts in self.histogram.iter().chain([&self.commonest]) {
            counts.iter().try_fold(rows, |left, counted| left.checked_sub(counted.count))?;
        }
        let value = |Typed(value)| match value {
            // JSON has NaN and the infinities as text.
            Value::Text(text) if self.data_type.is_number() => {
                Value::number(&text).unwrap_or_default()
            }
            other => other,
        };
        let counts = |counts: Vec<Counted<Typed>>| {
            counts.into_iter().map(|counted| (counted.value.0, counted.count)).collect()
        };
        let bins = |bins: Vec<Counted<[f64; 2]>>| {
            bins.into_iter()
                .map(|Counted { value: [low, high], count }| Bin { low, high, count })
                .collect()
        };
        Some(ColumnProfile {
            name: self.name,
            data_type: self.data_type,
            stored_type: self.stored_type,
            values: self.count,
            nulls: self.nulls,
            approx_count_distinct: self.approx_count_distinct,
            min: value(self.min),
            max: value(self.max),
            mean: value(self.mean),
            sum: value(self.sum),
            stddev: self.stddev,
            skewness: self.skewness,
            kurtosis: self.kurtosis,
            zeros: self.zeros,
            non_finite: self.non_finite,
            rows_at_ends: self.rows_at_ends.unwrap_or_default(),
            quartiles: self.quartiles,
            min_length: self.min_length,
            max_length: self.max_length,
            type_counts: self.type_counts.into_iter().collect(),
            mostly: self.mostly,
            shape: self.shape,
            note: self.note,
            commonest: counts(self.commonest),
            distribution: bins(self.distribution),
            buckets: bins(self.buckets),
            percentiles: self.percentiles,
            histogram: self.histogram.map(counts),
            ranks: self.ranks.map(StoredRanks::into_ranks),
        })
    }
}

fn estimated_fields(column: &ColumnProfile) -> Vec<&'static str> {
    let is_distinct_estimated =
        column.approx_count_distinct.is_some() && column.histogram.is_none();
    let fields = [
        ("approx_count_distinct", is_distinct_estimated),
        ("quartiles", !column.quartiles.is_empty()),
        ("commonest", !column.commonest.is_empty()),
        ("distribution", !column.distribution.is_empty()),
        ("buckets", !column.buckets.is_empty()),
        ("percentiles", !column.percentiles.is_empty()),
        ("ranks", column.ranks.is_some()),
    ];
    fields.into_iter().filter(|(_, is_estimated)| *is_estimated).map(|(name, _)| name).collect()
}

impl StoredRanks {
    fn new(ranks: &Ranks) -> Self {
        let [values, below, up_to] =
            [0, 1, 2].map(|part| ranks.points().iter().map(|point| point[part]).collect());
        Self { rows: ranks.rows(), values, below, up_to }
    }

    fn into_ranks(self) -> Ranks {
        let parts = self.values.into_iter().zip(self.below).zip(self.up_to);
        Ranks::new(parts.map(|((value, below), up_to)| [value, below, up_to]).collect(), self.rows)
    }
}

fn to_value(stored: &impl Serialize) -> Value {
    value_serde::to_value(stored).expect("the stored form has only types that the format supports")
}

impl ColumnProfile {
    pub(crate) fn to_value(&self) -> Value {
        to_value(&StoredColumn::new(self))
    }

    /// `None` if `record` is not a column's profile.
    pub(crate) fn from_value(record: &Value) -> Option<Self> {
        value_serde::from_value::<StoredColumn>(record).ok()?.into_column()
    }
}

impl Profile {
    /// The document that `dq profile --format json` prints, for [`Value::json`].
    pub fn to_value(&self) -> Value {
        to_value(&StoredProfile {
            format_version: FORMAT_VERSION,
            rows: self.rows,
            notes: self.notes.clone(),
            columns: self.columns.iter().map(StoredColumn::new).collect(),
        })
    }

    /// Reads that document. Dates and times come back as their text. `origin` names it in errors.
    pub fn from_json(json: &str, origin: &str) -> Result<Self> {
        let damaged = || {
            let problem =
                "is damaged or is not a profile; save one with `dq profile --output FILE.json`";
            Error::input(origin, problem)
        };
        let document = exact_json::parse(json).ok_or_else(damaged)?;
        if let Ok(Header { format_version }) = value_serde::from_value(&document)
            && format_version > FORMAT_VERSION
        {
            let problem = format!(
                "is in format {format_version}, but this dq knows formats up to {FORMAT_VERSION}; upgrade dq"
            );
            return Err(Error::input(origin, problem));
        }
        let stored: StoredProfile = value_serde::from_value(&document).map_err(|_| damaged())?;
        let columns = stored.columns.into_iter().map(StoredColumn::into_column);
        let columns = columns.collect::<Option<_>>().ok_or_else(damaged)?;
        Ok(Self { rows: stored.rows, columns, notes: stored.notes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every field of format 1, in its order.
    const DOCUMENT: &str = r#"{"format_version":1,"rows":4,"notes":["n"],"columns":[
        {"name":"a","data_type":"fractional","stored_type":"string","completeness":0.75,"count":3,
        "nulls":1,"approx_count_distinct":3,"min":0.12345678901234567890123,"max":"inf",
        "mean":"NaN","sum":27000000000000000000,"stddev":"NaN","skewness":0.5,"kurtosis":-1.5,
        "zeros":0,"non_finite":1,"rows_at_ends":[1,2],"quartiles":[0.5,1.0,2.0],"min_length":1,
        "max_length":25,"type_counts":{"unknown":1,"integral":0,"fractional":2,"string":1},
        "mostly":{"data_type":"fractional","misfit_count":1,"misfits":["x"]},"shape":"^a$","note":"m",
        "estimates":["approx_count_distinct","quartiles","commonest","distribution","buckets",
        "percentiles","ranks"],"commonest":[{"value":"x","count":1}],
        "distribution":[{"value":[0.0,2.0],"count":2}],"buckets":[{"value":[0.0,1.0],"count":1}],
        "percentiles":[0.25],"ranks":{"rows":2,"values":[0.5,2.0],"below":[0.0,0.5],"up_to":[0.5,1.0]}},
        {"name":"b","data_type":"boolean","stored_type":"boolean","completeness":0.5,"count":2,
        "nulls":2,"approx_count_distinct":1,
        "histogram":[{"value":true,"count":2},{"value":null,"count":2}]},
        {"name":"c","data_type":"unknown","stored_type":"list","completeness":null,"count":0,
        "nulls":0,"approx_count_distinct":null,"histogram":[]}]}"#;

    #[test]
    fn every_field_is_read_and_written_back_as_it_was() {
        let profile = Profile::from_json(DOCUMENT, "p.json").unwrap();
        let written = serde_json::to_string(&profile.to_value().json()).unwrap();
        assert_eq!(written, DOCUMENT.replace(char::is_whitespace, ""));
    }

    #[test]
    fn later_fields_are_skipped_and_later_formats_refused() {
        let extended =
            DOCUMENT.replace(r#""name":"b","#, r#""name":"b","later":[{"x":-1.5},true],"#);
        assert_eq!(Profile::from_json(&extended, "p.json").unwrap().columns[1].values, 2);
        let error = Profile::from_json(r#"{"format_version":2}"#, "p.json").unwrap_err();
        assert!(error.to_string().contains("upgrade dq"));
    }

    #[test]
    fn a_value_keeps_its_type_in_the_repository() {
        let column = ColumnProfile {
            values: 2,
            min: Value::Date(19782),
            max: Value::Float32(0.1),
            histogram: Some(vec![(Value::Timestamp(1), 1), (Value::Duration(2), 1)]),
            ..ColumnProfile::default()
        };
        assert_eq!(ColumnProfile::from_value(&column.to_value()), Some(column));
        assert_eq!(ColumnProfile::from_value(&Value::Float(0.5)), None);
    }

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
