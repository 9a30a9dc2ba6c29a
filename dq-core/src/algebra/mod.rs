//! Analyzers fold rows into states, states merge, and a metric is read from a state.

mod analyzer;
mod metric;

pub use analyzer::{Analyzer, RowAnalyzer, State};
pub use metric::{Metric, RowCount, RowEvidence};
