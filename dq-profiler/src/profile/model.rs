//! What is known of a table and of each of its columns.

use std::fmt;

use arrow::datatypes::DataType;
use dq_analyzers::distance::Ranks;
use dq_core::Value;
use dq_core::text::TextClass;
use serde::{Deserialize, Serialize};

/// The statistics of a table.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// The number of rows.
    pub rows: u64,
    /// In the table's order, or in the order that they were asked for.
    pub columns: Vec<ColumnProfile>,
    /// What a user should know about the reading.
    pub notes: Vec<String>,
}

/// The statistics of one column. What does not apply to it is null, `None` or empty.
///
/// As in the metrics, NaN is a value: it is the greatest, and makes NaN of the sum and the moments.
/// Quartiles, bins and ranks are estimates, and are of the finite values.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ColumnProfile {
    /// Its name.
    pub name: String,
    /// What its values are, even if they are stored as text.
    pub data_type: ColumnType,
    /// How they are stored, such as `int32` or `string`. Fractions in a text file are `decimal`.
    pub stored_type: String,
    /// The rows with a value.
    pub values: u64,
    /// The others.
    pub nulls: u64,
    /// The number of different values, which is exact if there is a histogram.
    pub approx_count_distinct: Option<u64>,
    /// The least number, date or time.
    pub min: Value,
    /// The greatest.
    pub max: Value,
    /// The mean of numbers.
    pub mean: Value,
    /// Their sum.
    pub sum: Value,
    /// Their standard deviation, of the population.
    pub stddev: Option<f64>,
    /// Their skewness.
    pub skewness: Option<f64>,
    /// Their excess kurtosis.
    pub kurtosis: Option<f64>,
    /// The rows that are 0.
    pub zeros: Option<u64>,
    /// The rows that are NaN or infinite.
    pub non_finite: Option<u64>,
    /// The three quartiles of numbers.
    pub quartiles: Vec<f64>,
    /// The length of the shortest text, in code points.
    pub min_length: Option<u64>,
    /// That of the longest.
    pub max_length: Option<u64>,
    /// Every value with its exact count, most frequent first, if there are few. Null is a value here.
    pub histogram: Option<Vec<(Value, u64)>>,
    /// Without a histogram: the most frequent values, with counts that may be too low.
    #[doc(alias = "most_frequent", alias = "top_k")]
    pub commonest: Vec<(Value, u64)>,
    /// Without a histogram: equal bins from the least number to the greatest.
    pub distribution: Vec<Bin>,
    /// The same in as many bins as [`KllOptions`](crate::KllOptions) ask for.
    pub buckets: Vec<Bin>,
    /// With those options, the percentiles 1 to 99.
    pub percentiles: Vec<f64>,
    /// For text, how many values are of each type.
    pub type_counts: Vec<(ColumnType, u64)>,
    /// For text that is nearly all of one other type, that type and what does not fit it.
    pub mostly: Option<NearType>,
    /// For short codes, a pattern that they all match.
    #[doc(alias = "pattern")]
    pub shape: Option<String>,
    /// What else a user should know, such as why the values could not be read.
    pub note: Option<String>,
    /// The distribution of numbers, or of times in seconds, for detecting drift.
    #[doc(hidden)]
    pub ranks: Option<Ranks>,
    /// The rows that have the least and the greatest finite number.
    pub(crate) rows_at_ends: [u64; 2],
}

/// A range of numbers, and its estimated number of rows.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Bin {
    /// The least number in it.
    pub low: f64,
    /// The first number past it. The last bin holds this too.
    pub high: f64,
    /// Its rows.
    pub count: u64,
}

/// The type that nearly all of a text column has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "DominantType")]
pub struct NearType {
    /// That type.
    pub data_type: ColumnType,
    /// The rows that do not have it.
    #[doc(alias = "invalid_count")]
    pub misfit_count: u64,
    /// The first few of their values.
    #[doc(alias = "invalid_values")]
    pub misfits: Vec<String>,
}

/// What the values of a column are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ColumnType {
    /// There are none, or they are of no type below, as lists and binary values are not.
    #[default]
    Unknown,
    /// Whole numbers.
    Integral,
    /// Floats and decimals.
    Fractional,
    /// True or false.
    Boolean,
    /// Dates.
    Date,
    /// Dates with a time of day.
    Timestamp,
    /// Any other text.
    String,
}

impl ColumnType {
    pub(crate) const ALL: [(&str, Self); 7] = [
        ("unknown", Self::Unknown),
        ("integral", Self::Integral),
        ("fractional", Self::Fractional),
        ("boolean", Self::Boolean),
        ("date", Self::Date),
        ("timestamp", Self::Timestamp),
        ("string", Self::String),
    ];

    /// What a column of `data_type` holds, without looking inside text.
    pub fn of(data_type: &DataType) -> Self {
        match data_type {
            integer if integer.is_integer() => Self::Integral,
            number if number.is_numeric() => Self::Fractional,
            DataType::Boolean => Self::Boolean,
            DataType::Date32 => Self::Date,
            DataType::Timestamp(..) => Self::Timestamp,
            DataType::Utf8 => Self::String,
            _ => Self::Unknown,
        }
    }

    pub(crate) fn of_class(class: TextClass) -> Self {
        match class {
            TextClass::Integral => Self::Integral,
            TextClass::Fractional => Self::Fractional,
            TextClass::Boolean => Self::Boolean,
            TextClass::Date => Self::Date,
            TextClass::Timestamp => Self::Timestamp,
            _ => Self::String,
        }
    }

    /// Whether it is integral or fractional.
    pub fn is_number(self) -> bool {
        matches!(self, Self::Integral | Self::Fractional)
    }

    /// Whether it is a date or a timestamp.
    pub fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }

    /// Whether a column of this type can hold a value of `other`.
    pub(crate) fn holds(self, other: Self) -> bool {
        self == other
            || matches!(
                (self, other),
                (Self::Fractional, Self::Integral)
                    | (Self::Timestamp, Self::Date)
                    | (Self::String, _)
            )
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::ALL[*self as usize].0)
    }
}

impl ColumnProfile {
    /// The share of the rows that have a value. `None` if there are no rows.
    pub fn completeness(&self) -> Option<f64> {
        Value::ratio(self.values, self.values + self.nulls).to_float()
    }

    /// Drops the zeros that only pad its exact numbers to the longest fraction.
    pub(crate) fn trim_numbers(&mut self) {
        for value in [&mut self.min, &mut self.max, &mut self.sum] {
            *value = std::mem::take(value).trimmed();
        }
    }

    /// The histogram without null.
    pub fn categories(&self) -> Option<impl Iterator<Item = &(Value, u64)> + Clone> {
        Some(self.histogram.as_ref()?.iter().filter(|(value, _)| !value.is_null()))
    }
}
