//! The types that functions take. An argument of another type is converted, or refused.

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::Result;
use datafusion::logical_expr::Expr;

use self::Parameter::*;
use super::context::{TypeCoercion, plan_error};
use super::operand::{Operand, TypeFamily};
use crate::convert::Purpose;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Parameter {
    Any,
    Text,
    /// Text, unless it is binary.
    Bytes,
    Boolean,
    Int32,
    Int64,
    Double,
    Date,
    Timestamp,
    /// A date or a timestamp.
    Day,
    /// A time of day or a timestamp.
    Clock,
}

/// Functions by their parameters, the last of which stands for any further ones too.
#[rustfmt::skip]
const SIGNATURES: &[(&[Parameter], &[&str])] = &[
    (&[Double], &[
        "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "cot", "csc",
        "degrees", "dq_double", "exp", "expm1", "hypot", "isnan", "iszero", "ln", "log", "log10", "log2",
        "nanvl", "pow", "power", "radians", "rint", "sec", "sign", "signum", "sin", "sinh", "sqrt", "tan", "tanh",
    ]),
    (&[Double, Double, Double, Int64], &["width_bucket"]),
    (&[Int32], &["factorial", "make_date", "make_time", "space"]),
    (&[Int64], &["bin", "bitmap_bit_position", "bitmap_bucket_number", "char", "chr", "dq_integer", "gcd", "lcm", "to_hex"]),
    (&[Int64, Int32], &["bit_get", "getbit", "shiftleft", "shiftright", "shiftrightunsigned"]),
    (&[Int32, Int32, Int32, Double], &["make_dt_interval"]),
    (&[Int32, Int32, Int32, Int32, Int32, Int32, Double], &["make_interval"]),
    (&[Boolean], &["dq_boolean"]),
    (&[Text], &[
        "ascii", "btrim", "concat_ws", "contains", "dq_pattern", "ends_with", "endswith", "find_in_set", "ilike",
        "initcap", "instr", "lcase", "levenshtein", "like", "lower", "ltrim", "luhn_check", "parse_url", "quote",
        "regexp", "regexp_like", "regexp_match", "replace", "reverse", "rlike", "rtrim", "soundex", "starts_with",
        "startswith", "strpos", "translate", "trim", "try_parse_url", "try_url_decode", "ucase", "unhex", "upper",
        "url_decode", "url_encode", "dq_replace_all",
    ]),
    (&[Bytes], &["base64", "bit_length", "char_length", "character_length", "concat", "crc32", "len", "length", "octet_length", "sha", "sha1"]),
    (&[Bytes, Int32], &["sha2"]),
    (&[Bytes, Int64], &["substr", "substring"]),
    (&[Text, Int64], &["left", "repeat", "right"]),
    (&[Text, Int64, Text], &["lpad", "rpad"]),
    (&[Text, Text, Int64], &["locate", "overlay", "position", "regexp_extract", "split_part", "substr_index", "substring_index"]),
    (&[Text, Text, Any], &["regexp_count", "regexp_instr"]),
    (&[Text, Text, Text, Any], &["regexp_replace"]),
    (&[Int64, Text], &["elt", "from_unixtime"]),
    (&[Day], &["day", "dayofmonth", "dayofweek", "dayofyear", "month", "quarter", "weekofyear", "year"]),
    (&[Clock], &["hour", "minute", "second"]),
    (&[Date], &["date_diff", "datediff", "last_day", "monthname", "unix_date", "weekday"]),
    (&[Date, Int32], &["add_months", "date_add", "date_sub", "dateadd"]),
    (&[Date, Text], &["next_day"]),
    (&[Timestamp], &["to_local_time", "to_unixtime", "unix_micros", "unix_millis", "unix_seconds"]),
    (&[Timestamp, Text], &["date_format", "from_utc_timestamp", "to_char", "to_utc_timestamp"]),
    (&[Text, Timestamp], &["date_trunc", "datetrunc"]),
    (&[Any, Timestamp], &["date_bin"]),
];

impl TypeCoercion<'_> {
    /// The arguments of the function `name`, each in the type that it takes.
    pub(super) fn arguments(&self, name: &str, args: Vec<Operand>) -> Result<Vec<Expr>> {
        let signature = SIGNATURES.iter().find(|(_, names)| names.contains(&name));
        let parameters = signature.map_or(&[Any][..], |(parameters, _)| parameters);
        let converted = args.into_iter().enumerate().map(|(position, arg)| {
            self.argument(name, arg, parameters[position.min(parameters.len() - 1)])
        });
        converted.collect()
    }

    pub(super) fn argument(&self, name: &str, arg: Operand, parameter: Parameter) -> Result<Expr> {
        let to = match (parameter, arg.kind()) {
            (Any, _)
            | (Bytes, TypeFamily::Other)
            | (Day, TypeFamily::Date)
            | (Clock, TypeFamily::Time) => {
                return Ok(arg.expr);
            }
            (Text | Bytes, _) => DataType::Utf8,
            (Boolean, TypeFamily::Boolean | TypeFamily::Text | TypeFamily::Null) => {
                DataType::Boolean
            }
            (
                Int32 | Int64 | Double,
                TypeFamily::Exact | TypeFamily::Float | TypeFamily::Text | TypeFamily::Null,
            ) => match parameter {
                Int32 => DataType::Int32,
                Int64 => DataType::Int64,
                _ => DataType::Float64,
            },
            (Clock, TypeFamily::Text) => DataType::Time64(TimeUnit::Microsecond),
            (
                Date,
                TypeFamily::Date | TypeFamily::Timestamp | TypeFamily::Text | TypeFamily::Null,
            ) => DataType::Date32,
            (
                Timestamp | Day | Clock,
                TypeFamily::Date | TypeFamily::Timestamp | TypeFamily::Text | TypeFamily::Null,
            ) => self.timestamp_type(),
            _ => {
                let wanted = match parameter {
                    Boolean => "true or false",
                    Int32 | Int64 | Double => "a number",
                    _ => "a date or a timestamp",
                };
                let name = if name.starts_with("dq_") {
                    "an aggregate".into()
                } else {
                    format!("`{name}`")
                };
                return Err(plan_error(format!(
                    "{name} needs {wanted}, but was given {}",
                    arg.described()
                )));
            }
        };
        self.convert(arg, &to, Purpose::Operand)
    }
}
