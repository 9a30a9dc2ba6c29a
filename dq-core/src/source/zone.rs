use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;

use crate::error::Result;

/// What is known of one column without reading it. Each array has an entry for each part of the table.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Zone {
    /// The value that all the rows of a part share, as in a folder called `day=2024-03-08`.
    Exact(ArrayRef),
    /// Bounds on the values of a part.
    Range {
        /// No value is less. Null where that is not known.
        least: ArrayRef,
        /// No value is greater. Null where that is not known.
        greatest: ArrayRef,
        /// Unset where a part is known to have no null.
        may_have_nulls: BooleanBuffer,
    },
}

impl Zone {
    /// With each of its arrays converted. The conversion must keep values in order.
    pub fn map(self, convert: impl Fn(&ArrayRef) -> Result<ArrayRef>) -> Result<Self> {
        Ok(match self {
            Self::Exact(values) => Self::Exact(convert(&values)?),
            Self::Range { least, greatest, may_have_nulls } => Self::Range {
                least: convert(&least)?,
                greatest: convert(&greatest)?,
                may_have_nulls,
            },
        })
    }
}

/// The [`Zone`]s of a table, for finding the parts that a filter rules out.
pub struct Zones<'a> {
    /// The number of parts.
    pub parts: usize,
    /// The zone of the column at a position in the schema, if it has one.
    pub of_column: &'a dyn Fn(usize) -> Option<Zone>,
}
