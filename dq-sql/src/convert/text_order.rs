//! Ordering the texts of one row by the values that they hold.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, StringArray, StructArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{DataType, Field, Fields};
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use dq_core::names::excerpt;
use dq_core::text::{Spelling, compare_by_value};
use dq_core::{Error, Message, Tz};

use super::fallible::Fallible;
use crate::udf::function;

/// What is asked about the texts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum OrderOutput {
    /// −1, 0 or 1, as the first of two texts is less than, equal to or greater than the second.
    Sign,
    Greatest,
    Least,
}

impl OrderOutput {
    fn data_type(self) -> DataType {
        if self == Self::Sign { DataType::Int64 } else { DataType::Utf8 }
    }
}

/// The function that orders the texts of each row. Its one argument is a struct of them.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct TextOrder {
    output: OrderOutput,
    /// One for each text.
    spellings: Vec<Spelling>,
    zone: Tz,
    name: String,
    signature: Signature,
}

type SpeltText<'a> = (&'a str, &'a Spelling);
/// Two texts that have no order.
type Unordered<'a> = [&'a str; 2];

fn compare<'a>(
    left: SpeltText<'a>,
    right: SpeltText<'a>,
    zone: Tz,
) -> Result<Ordering, Unordered<'a>> {
    compare_by_value(left, right, zone).ok_or([left.0, right.0])
}

impl TextOrder {
    /// The call on `texts`, which have these `spellings`.
    pub(crate) fn apply(
        texts: Vec<Expr>,
        spellings: Vec<Spelling>,
        output: OrderOutput,
        zone: Tz,
    ) -> Expr {
        let name = format!("{output:?} by value");
        let signature = Signature::any(1, Volatility::Immutable);
        let order = Self { output, spellings, zone, name, signature };
        ScalarUDF::from(order).call(vec![struct_of_texts().call(texts)])
    }

    pub(super) fn of(expr: &Expr) -> Option<&Self> {
        let Expr::ScalarFunction(call) = expr else { return None };
        call.func.inner().downcast_ref()
    }

    /// The texts at `row` that are not null.
    fn texts<'a>(&'a self, rows: &'a ArrayRef, row: usize) -> impl Iterator<Item = SpeltText<'a>> {
        let columns = rows.as_struct().columns().iter().zip(&self.spellings);
        columns
            .filter(move |(texts, _)| rows.is_valid(row) && texts.is_valid(row))
            .map(move |(texts, spelling)| (texts.as_string::<i32>().value(row), spelling))
    }

    fn sign<'a>(&'a self, rows: &'a ArrayRef, row: usize) -> Result<Option<i64>, Unordered<'a>> {
        let mut texts = self.texts(rows, row);
        let (Some(left), Some(right)) = (texts.next(), texts.next()) else { return Ok(None) };
        Ok(Some(compare(left, right, self.zone)? as i64))
    }

    fn extreme<'a>(
        &'a self,
        rows: &'a ArrayRef,
        row: usize,
    ) -> Result<Option<&'a str>, Unordered<'a>> {
        let worse =
            if self.output == OrderOutput::Least { Ordering::Greater } else { Ordering::Less };
        let mut texts = self.texts(rows, row);
        let Some(mut best) = texts.next() else { return Ok(None) };
        for text in texts {
            if compare(best, text, self.zone)? == worse {
                best = text;
            }
        }
        Ok(Some(best.0))
    }
}

impl Fallible for TextOrder {
    fn try_evaluate(&self, rows: &ArrayRef) -> dq_core::Result<(ArrayRef, BooleanBuffer)> {
        let mut failed = vec![false; rows.len()];
        let each = failed.iter_mut().enumerate();
        let results: ArrayRef = if self.output == OrderOutput::Sign {
            let signs = each
                .map(|(row, failed)| self.sign(rows, row).inspect_err(|_| *failed = true).ok()?);
            Arc::new(signs.collect::<Int64Array>())
        } else {
            let extremes = each.map(|(row, failed)| {
                self.extreme(rows, row).inspect_err(|_| *failed = true).ok()?
            });
            Arc::new(extremes.collect::<StringArray>())
        };
        Ok((results, failed.into()))
    }

    fn error(&self, rows: &ArrayRef, row: usize) -> Error {
        let [left, right] = self.extreme(rows, row).err().unwrap_or_default();
        let pair = format!("'{}' and '{}'", excerpt(left), excerpt(right));
        let problem = " have no order, since they are not unambiguous numbers, dates or durations of \
            one kind; declare the columns' types, or cast one to string to order them \
            by their characters";
        Error::data(Message::data(pair, "two texts") + problem)
    }

    fn boxed(&self) -> Box<dyn Fallible> {
        Box::new(self.clone())
    }
}

impl ScalarUDFImpl for TextOrder {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> datafusion::common::Result<DataType> {
        Ok(self.output.data_type())
    }

    fn invoke_with_args(
        &self,
        call: ScalarFunctionArgs,
    ) -> datafusion::common::Result<ColumnarValue> {
        self.invoke(&call.args[0])
    }
}

/// Its arguments as one struct of texts.
fn struct_of_texts() -> Arc<ScalarUDF> {
    fn fields(count: usize) -> Fields {
        (0..count).map(|position| Field::new(position.to_string(), DataType::Utf8, true)).collect()
    }
    let invoke = |args: &[ArrayRef], _: &DataType| {
        let columns = args.iter().map(|arg| arrow::compute::cast(arg, &DataType::Utf8));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        Ok(Arc::new(StructArray::try_new(fields(args.len()), columns, None)?) as ArrayRef)
    };
    function("texts", 1..=usize::MAX, |types| DataType::Struct(fields(types.len())), invoke)
}
