//! Text that is wholly one value of a standard format.

use std::net::{Ipv4Addr, Ipv6Addr};

use arrow::array::Array;
use arrow::buffer::BooleanBuffer;
use dq_core::text::TimeFormat;
use dq_core::{Error, Result};
use email_address::{EmailAddress, Options};
use serde::de::IgnoredAny;

use super::predicates::of_text;
use crate::measure::Measure;
use crate::plan::{Binder, Definition};
use crate::spec::{Nulls, Parameter, ParameterKind, quote_text};

pub(crate) const HAS_FORMAT: Definition = Definition::new(
    "has_format",
    "The share of rows whose whole text is in a format. A `uuid` has its four dashes, an `email` \
     has a dot in its domain, a `url` has a scheme and a host, and an `iban` has the length and \
     the check digits of its country.",
    &[
        Parameter::COLUMN,
        Parameter::required(
            "format",
            ParameterKind::Value,
            "`uuid`, `email`, `url`, `hostname`, `ipv4`, `ipv6`, `iban`, `json`, or a date pattern \
             such as `'dd/MM/yyyy'`.",
        ),
        Parameter::NULLS,
    ],
    has_format,
)
.ready_made()
.with_example("has_format(email, email)")
.known_elsewhere_as(&["valid_format", "is_uuid", "is_email"])
.with_nulls("By default a null passes.");

type Validator = fn(&str) -> bool;
type BoxedValidator = Box<dyn Fn(&str) -> bool + Send + Sync>;

const FORMATS: [(&str, Validator); 8] = [
    ("uuid", |text| text.parse::<uuid::fmt::Hyphenated>().is_ok()),
    ("email", is_email),
    ("url", is_url),
    ("hostname", hostname_validator::is_valid),
    ("ipv4", |text| text.parse::<Ipv4Addr>().is_ok()),
    ("ipv6", |text| text.parse::<Ipv6Addr>().is_ok()),
    ("iban", |text| text.parse::<iban::Iban>().is_ok()),
    ("json", |text| serde_json::from_str::<IgnoredAny>(text).is_ok()),
];

fn is_email(text: &str) -> bool {
    let options = Options::default().with_required_tld().without_display_text();
    EmailAddress::parse_with_options(text, options).is_ok()
}

/// The parser also takes what a browser would repair, such as spaces and missing slashes.
fn is_url(text: &str) -> bool {
    let needs_repair = |c: char| c.is_whitespace() || c.is_control() || c == '\\';
    let has_authority = |url: url::Url| {
        let rest = text.get(url.scheme().len()..).and_then(|rest| rest.strip_prefix("://"));
        url.has_host() && rest.is_some_and(|rest| !rest.starts_with('/'))
    };
    !text.contains(needs_repair) && url::Url::parse(text).is_ok_and(has_authority)
}

fn has_format(binder: &mut Binder) -> Result<Measure> {
    let format = binder.required("format")?;
    let named = FORMATS.iter().find(|(name, _)| name.eq_ignore_ascii_case(format));
    let (name, is_valid): (_, BoxedValidator) = match named {
        Some((name, is_valid)) => (*name, Box::new(is_valid)),
        // A mistyped name could pass for a pattern, but hardly for one with a year or an hour.
        None if ["yy", "HH", "hh", "%"].iter().any(|part| format.contains(part)) => {
            let pattern = TimeFormat::new(format)?;
            (format, Box::new(move |text| pattern.parse(text).is_some()))
        }
        None => return Err(Error::unknown("format", format, FORMATS.map(|(name, _)| name))),
    };
    let identity = format!("format {}", quote_text(name));
    let test = of_text(&binder.text_column()?, move |texts| {
        Ok(BooleanBuffer::collect_bool(texts.len(), |row| is_valid(texts.value(row))))
    });
    Ok(binder.share(&identity, test, Nulls::Pass))
}
