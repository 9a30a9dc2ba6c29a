//! JSON Lines, with NaN and the infinities as text where Arrow would write null.

use std::io::Write;
use std::sync::Arc;

use arrow::array::{Array, AsArray, Float64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, FieldRef};
use arrow::error::ArrowError;
use arrow::json::writer::{Encoder, EncoderFactory, EncoderOptions, NullableEncoder};
use arrow::json::{LineDelimitedWriter, WriterBuilder};

pub(super) fn writer<W: Write>(to: W) -> LineDelimitedWriter<W> {
    WriterBuilder::new()
        .with_explicit_nulls(true)
        .with_encoder_factory(Arc::new(KeepSpecialFloats))
        .build(to)
}

#[derive(Debug)]
struct KeepSpecialFloats;

impl EncoderFactory for KeepSpecialFloats {
    fn make_default_encoder<'a>(
        &self,
        _: &'a FieldRef,
        array: &'a dyn Array,
        _: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        if !array.data_type().is_floating() {
            return Ok(None);
        }
        let values = cast(array, &DataType::Float64)?.as_primitive().clone();
        let floats = Floats { values, are_single: *array.data_type() == DataType::Float32 };
        Ok(Some(NullableEncoder::new(Box::new(floats), array.nulls().cloned())))
    }
}

struct Floats {
    values: Float64Array,
    are_single: bool,
}

impl Encoder for Floats {
    fn encode(&mut self, row: usize, to: &mut Vec<u8>) {
        let text = match self.values.value(row) {
            special if !special.is_finite() => format!("\"{special}\""),
            single if self.are_single => format!("{:?}", single as f32),
            double => format!("{double:?}"),
        };
        to.extend(text.bytes());
    }
}
