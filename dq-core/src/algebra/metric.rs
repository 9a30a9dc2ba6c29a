use serde::{Deserialize, Serialize};

use crate::value::Value;

/// A measurement, with what is needed to explain it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metric {
    /// [`Value::Null`] when there was nothing to measure.
    pub value: Value,
    /// False for an estimate.
    pub exact: bool,
    /// How single rows bear on the value.
    pub evidence: RowEvidence,
    /// Something that the value alone does not say, such as which columns differ.
    pub detail: Option<String>,
    /// Why no assertion can be allowed to pass, such as a newest time that lies in the future.
    pub objection: Option<String>,
}

/// A number of rows, and how many of them are null.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RowCount {
    /// All the rows.
    pub rows: u64,
    /// Those among them that are null.
    pub nulls: u64,
}

/// How single rows bear on a metric, and so which rows offend a constraint on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RowEvidence {
    /// The metric is about the table as a whole.
    None,
    /// Each row hits or misses, and the assertion decides which of the two is bad.
    Share {
        /// Rows that raise the value.
        hits: RowCount,
        /// Rows that lower it.
        misses: RowCount,
    },
    /// These rows are bad whatever the assertion.
    BadRows(RowCount),
    /// These rows are bad if the assertion limits how many there may be.
    Counted(RowCount),
    /// The metric is a minimum: rows under a lower bound offend.
    Lowest,
    /// The metric is a maximum: rows over an upper bound offend.
    Highest,
}

impl Metric {
    /// An exact value.
    pub fn new(value: impl Into<Value>) -> Self {
        let value = value.into();
        Self { value, exact: true, evidence: RowEvidence::None, detail: None, objection: None }
    }

    /// An estimate.
    pub fn estimate(value: impl Into<Value>) -> Self {
        Self { exact: false, ..Self::new(value) }
    }

    /// The share of `hits` among hits and misses, which has no value when there are neither.
    pub fn share(hits: RowCount, misses: RowCount) -> Self {
        Self::new(Value::ratio(hits.rows, hits.rows + misses.rows))
            .with_evidence(RowEvidence::Share { hits, misses })
    }

    /// Says how rows bear on the value.
    pub fn with_evidence(self, evidence: RowEvidence) -> Self {
        Self { evidence, ..self }
    }

    /// Adds a [`detail`](Self::detail).
    pub fn with_detail(self, detail: Option<String>) -> Self {
        Self { detail, ..self }
    }

    /// Adds an [`objection`](Self::objection).
    pub fn with_objection(self, objection: Option<String>) -> Self {
        Self { objection, ..self }
    }
}

impl RowCount {
    /// `values` rows that hold a value and `nulls` that do not.
    pub fn new(values: u64, nulls: u64) -> Self {
        Self { rows: values + nulls, nulls }
    }
}

impl std::ops::AddAssign for RowCount {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.nulls += other.nulls;
    }
}
