use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::ScalarBuffer;
use arrow::compute::cast;
use arrow::datatypes::{
    DataType, Decimal128Type, Decimal256Type, Float64Type, Int64Type, UInt64Type, i256,
};
use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use multiversion::multiversion;

use super::decimal;
use crate::error::{Error, Result};

/// Any numeric array in one of three layouts, so that a kernel is written three times at most.
///
/// Decimals are their unscaled integers; [`Numbers::scale`] says where the point goes. Slots that
/// are null hold any number.
#[derive(Debug, Clone)]
pub enum Numbers {
    /// Integers and decimals that fit 64 bits.
    Integers(ScalarBuffer<i64>),
    /// Those that do not.
    Wide(ScalarBuffer<i256>),
    /// Floats of any width.
    Floats(ScalarBuffer<f64>),
}

impl Numbers {
    /// Reads `array`, copying only if its layout differs.
    pub fn of(array: &ArrayRef) -> Result<Self> {
        Ok(match array.data_type() {
            DataType::Null => Self::Integers(vec![0; array.len()].into()),
            DataType::UInt64 => narrowed(array.as_primitive::<UInt64Type>().values()),
            DataType::Decimal128(..) => narrowed(array.as_primitive::<Decimal128Type>().values()),
            DataType::Decimal256(..) => {
                Self::Wide(array.as_primitive::<Decimal256Type>().values().clone())
            }
            DataType::Int32 | DataType::Date32 | DataType::Time32(_) => {
                let data = array.to_data();
                Self::Integers(
                    data.buffer::<i32>(0)[..array.len()].iter().map(|x| i64::from(*x)).collect(),
                )
            }
            integer
                if integer.is_integer()
                    || matches!(
                        integer,
                        DataType::Timestamp(..) | DataType::Duration(_) | DataType::Time64(_)
                    ) =>
            {
                Self::Integers(
                    cast(array, &DataType::Int64)?.as_primitive::<Int64Type>().values().clone(),
                )
            }
            float if float.is_floating() => Self::Floats(
                cast(array, &DataType::Float64)?.as_primitive::<Float64Type>().values().clone(),
            ),
            other => return Err(Error::Invalid(format!("{other} is not a numeric type"))),
        })
    }

    /// The number of decimal places of a type: 0 for all but decimals.
    pub fn scale(data_type: &DataType) -> i8 {
        match data_type {
            DataType::Decimal128(_, scale) | DataType::Decimal256(_, scale) => *scale,
            _ => 0,
        }
    }

    /// The decimal that an unscaled integer stands for.
    pub fn decimal(unscaled: i256, scale: i8) -> BigDecimal {
        BigDecimal::new(BigInt::from_signed_bytes_le(&unscaled.to_le_bytes()), i64::from(scale))
    }

    /// The nearest float to an unscaled integer.
    pub fn wide_to_float(wide: i256) -> f64 {
        match wide.to_i128() {
            Some(narrow) => narrow as f64,
            None => {
                let (low, high) = wide.to_parts();
                high as f64 * 2f64.powi(128) + low as f64
            }
        }
    }

    /// The nearest floats, with the point `scale` places from the right.
    pub fn to_floats(&self, scale: i8) -> ScalarBuffer<f64> {
        match self {
            Self::Floats(floats) => floats.clone(),
            Self::Integers(integers) => decimal::integers_to_f64(integers, scale).into(),
            Self::Wide(wide) => wide.iter().map(|x| decimal::wide_to_f64(*x, scale)).collect(),
        }
    }

    /// The same integers or decimals with `places` more decimal places. `None` for floats, or if any
    /// slot overflows, even a null one.
    pub fn shifted(&self, places: u32) -> Option<Self> {
        let wide = |unscaled: &mut dyn Iterator<Item = i256>| {
            let factor = i256::from(10).checked_pow(places)?;
            unscaled.map(|x| x.checked_mul(factor)).collect::<Option<_>>().map(Self::Wide)
        };
        match self {
            _ if places == 0 => Some(self.clone()),
            Self::Integers(integers) => match multiplied(integers, places) {
                Some(products) => Some(Self::Integers(products.into())),
                None => wide(&mut integers.iter().map(|x| i256::from(*x))),
            },
            Self::Wide(unscaled) => wide(&mut unscaled.iter().copied()),
            Self::Floats(_) => None,
        }
    }

    /// `float` with one zero and one NaN, so that equal numbers have equal bits and NaN sorts last.
    #[inline]
    pub fn canonical(float: f64) -> f64 {
        if float.is_nan() { f64::NAN } else { float + 0.0 }
    }

    /// An integer that sorts as `float` does, with NaN greatest.
    #[inline]
    pub fn sort_key(float: f64) -> i64 {
        let bits = Self::canonical(float).to_bits() as i64;
        bits ^ ((bits >> 63) as u64 >> 1) as i64
    }

    /// The inverse of [`sort_key`](Self::sort_key).
    #[inline]
    pub fn from_sort_key(key: i64) -> f64 {
        f64::from_bits((key ^ ((key >> 63) as u64 >> 1) as i64) as u64)
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn narrowed<T: Copy + Into<i128>>(values: &[T]) -> Numbers {
    let (mut narrow, mut lost) = (vec![0; values.len()], 0);
    for (narrow, value) in narrow.iter_mut().zip(values) {
        let wide: i128 = (*value).into();
        *narrow = wide as i64;
        lost |= (wide >> 64) as i64 ^ (*narrow >> 63);
    }
    if lost == 0 {
        Numbers::Integers(narrow.into())
    } else {
        Numbers::Wide(values.iter().map(|value| i256::from_i128((*value).into())).collect())
    }
}

/// Each of `integers` times ten to the `places`, if all the products surely fit.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn multiplied(integers: &[i64], places: u32) -> Option<Vec<i64>> {
    let factor = 10i64.checked_pow(places)?;
    let bound = integers.iter().fold(0, |bits, integer| bits | integer.unsigned_abs());
    i64::try_from(bound).ok()?.checked_mul(factor)?;
    let mut products = vec![0; integers.len()];
    for (product, integer) in products.iter_mut().zip(integers) {
        *product = integer * factor;
    }
    Some(products)
}
