//! Values as JSON reports give them.

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use super::Value;

impl Value {
    /// The form for `serde_json`: numbers with all their digits, `"NaN"`, `"inf"` and `"-inf"` as
    /// text, dates in ISO 8601, and durations in seconds.
    pub fn json(&self) -> impl Serialize {
        Json(self)
    }
}

struct Json<'a>(&'a Value);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null => to.serialize_none(),
            Value::Boolean(boolean) => to.serialize_bool(*boolean),
            Value::Integer(integer) => to.serialize_i128(*integer),
            Value::Float(float) if float.is_finite() => to.serialize_f64(*float),
            Value::Float32(float) if float.is_finite() => to.serialize_f64(f64::from(*float)),
            // With a point, as a whole float has, so that readers give a column's values one type.
            Value::Decimal(whole)
                if whole.fractional_digit_count() == 0 && whole.digits() <= 38 =>
            {
                let digits = whole.with_scale(1).to_plain_string();
                RawValue::from_string(digits).map_err(S::Error::custom)?.serialize(to)
            }
            Value::Decimal(_) | Value::Duration(_) => {
                let digits = self.0.to_decimal().unwrap_or_default().to_plain_string();
                RawValue::from_string(digits).map_err(S::Error::custom)?.serialize(to)
            }
            Value::List(values) => to.collect_seq(values.iter().map(Json)),
            Value::Record(fields) => {
                to.collect_map(fields.iter().map(|(name, value)| (name, Json(value))))
            }
            other => to.collect_str(other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_every_digit() {
        let values = Value::List(vec![
            Value::Integer(27_000_000_000_000_000_000),
            Value::number("12345678901234567890.120").unwrap(),
            Value::Float(f64::NEG_INFINITY),
            Value::Float(f64::NAN),
            Value::Date(19782),
            Value::Timestamp(1_357_034_400_500_000_000),
            Value::Duration(90_000_000_000),
        ]);
        assert_eq!(
            serde_json::to_string(&values.json()).unwrap(),
            r#"[27000000000000000000,12345678901234567890.120,"-inf","NaN","2024-02-29","2013-01-01T10:00:00.500Z",90]"#
        );
    }
}
