//! Column statistics, by which a filter prunes the parts of a table.

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;

use crate::error::Result;

/// What is known of one column without reading it. Each array has an entry for each part of the table.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[doc(alias = "zone map")]
pub enum ColumnStatistics {
    /// The value that all the rows of a part share, as in a folder called `day=2024-03-08`.
    Constant(ArrayRef),
    /// Bounds on the values of a part.
    MinMax {
        /// No value is less. Null where that is not known.
        min: ArrayRef,
        /// No value is greater. Null where that is not known.
        max: ArrayRef,
        /// Unset where a part is known to have no null.
        may_have_nulls: BooleanBuffer,
    },
}

impl ColumnStatistics {
    /// Converts each of its arrays. The conversion must keep values in order.
    pub fn map(self, convert: impl Fn(&ArrayRef) -> Result<ArrayRef>) -> Result<Self> {
        Ok(match self {
            Self::Constant(values) => Self::Constant(convert(&values)?),
            Self::MinMax { min, max, may_have_nulls } => {
                Self::MinMax { min: convert(&min)?, max: convert(&max)?, may_have_nulls }
            }
        })
    }
}

/// The statistics of a table's columns, for finding the parts that a filter rules out.
pub struct PruningStatistics<'a> {
    /// The number of parts.
    pub parts: usize,
    /// The statistics of the column at a position in the schema, if it has any.
    pub of_column: &'a dyn Fn(usize) -> Option<ColumnStatistics>,
}
