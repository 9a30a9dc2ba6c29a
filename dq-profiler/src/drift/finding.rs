//! The kinds of difference between two profiles.

use std::fmt;

use dq_core::Value;

/// One difference.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[doc(alias = "Difference")]
pub struct Finding {
    /// The column's name.
    pub column: String,
    /// What changed.
    pub kind: FindingKind,
    /// From 0 to 1: about the share of the rows that it concerns.
    pub size: f64,
    /// False if chance could explain it, or if it is slight.
    pub is_drift: bool,
    /// In words.
    pub message: String,
    /// The categories that were added or removed, each with its rows.
    pub values: Vec<(Value, u64)>,
}

/// What a [`Finding`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FindingKind {
    /// A column that only the new table has.
    Added,
    /// One that only the old has.
    Removed,
    /// A column's type.
    Retyped,
    /// Its share of nulls.
    Nulls,
    /// Its number of different values.
    Distinct,
    /// Categories that only the new table has.
    #[doc(alias = "ValuesAdded")]
    Came,
    /// Those that only the old has.
    #[doc(alias = "ValuesRemoved")]
    Went,
    /// The distribution of its values.
    Distribution,
    /// Its extremes, its lengths or its shape.
    Range,
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Retyped => "retyped",
            Self::Nulls => "nulls",
            Self::Distinct => "distinct",
            Self::Came => "came",
            Self::Went => "went",
            Self::Distribution => "distribution",
            Self::Range => "range",
        })
    }
}

/// How far apart a column's two distributions are. Each is as the metric of the same name.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Distances {
    /// The largest gap between shares, or between cumulative shares of numbers and times.
    pub l_infinity: f64,
    /// The population stability index.
    pub psi: f64,
    /// Pearson's statistic, or NaN if the test has no degrees of freedom.
    pub chi_square: f64,
    /// The chance of one as large if nothing changed, or NaN likewise.
    pub chi_square_p_value: f64,
}

impl Finding {
    pub(super) fn new(
        column: &str,
        kind: FindingKind,
        size: f64,
        is_drift: bool,
        message: String,
    ) -> Self {
        Self { column: column.to_owned(), kind, size, is_drift, message, values: Vec::new() }
    }
}
