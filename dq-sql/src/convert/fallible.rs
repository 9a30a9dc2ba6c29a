//! Functions that can fail in some rows, and say which.

use std::fmt::Debug;

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::ColumnarValue;
use dq_core::{Error, Result};

use crate::errors::external;

/// A function of one argument. Its failures are kept by row, so that a guard can drop those in rows
/// that a condition rules out.
pub(crate) trait Fallible: Debug + Send + Sync {
    /// The results, and the rows that are null only because they failed.
    fn try_evaluate(&self, argument: &ArrayRef) -> Result<(ArrayRef, BooleanBuffer)>;

    /// Why `row` failed.
    fn error(&self, argument: &ArrayRef, row: usize) -> Error;

    fn boxed(&self) -> Box<dyn Fallible>;

    /// Whether a row that fails is simply null.
    fn allows_failures(&self) -> bool {
        false
    }

    /// The results, or the error of the first row that fails.
    fn evaluate(&self, argument: &ArrayRef) -> Result<ArrayRef> {
        let (results, failed) = self.try_evaluate(argument)?;
        match failed.set_indices().next() {
            Some(row) if !self.allows_failures() => Err(self.error(argument, row)),
            _ => Ok(results),
        }
    }

    /// [`evaluate`](Self::evaluate), as DataFusion calls it.
    fn invoke(&self, argument: &ColumnarValue) -> datafusion::common::Result<ColumnarValue> {
        let evaluate = |array: &ArrayRef| self.evaluate(array).map_err(external);
        Ok(match argument {
            ColumnarValue::Array(array) => ColumnarValue::Array(evaluate(array)?),
            ColumnarValue::Scalar(scalar) => {
                ScalarValue::try_from_array(&evaluate(&scalar.to_array()?)?, 0)?.into()
            }
        })
    }
}
