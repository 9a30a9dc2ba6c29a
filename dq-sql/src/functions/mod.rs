//! Functions that DataFusion lacks, or defines differently from Spark.

mod arguments;
pub(crate) mod deferred;
pub(crate) mod numbers;
pub(crate) mod patterns;
pub(crate) mod rounding;
pub(crate) mod text_extremes;
pub(crate) mod texts;
pub(crate) mod times;
