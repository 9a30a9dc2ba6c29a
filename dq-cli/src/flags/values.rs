//! Parsers for the values of flags.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use dq_jobs::{Choice, parse};
use dq_repository::Reuse;

pub(super) fn choice<C: Choice + Send + Sync>() -> impl TypedValueParser<Value = C> {
    let values = C::VARIANTS.iter().map(|variant| {
        PossibleValue::new(variant.name).aliases(variant.alias).help(variant.summary)
    });
    PossibleValuesParser::new(values).try_map(|name| C::from_name(&name).ok_or("no such value"))
}

pub(super) fn pair<T: for<'a> From<&'a str>>(text: &str) -> Result<(String, T), &'static str> {
    let (name, value) = parse::pair(text).ok_or("it needs a name, `=` and a value")?;
    Ok((name.to_owned(), value.into()))
}

pub(super) fn size(text: &str) -> Result<usize, &'static str> {
    parse::size(text).ok_or("write a size such as 512MB or 2GiB")
}

pub(super) fn reuse(text: &str) -> Result<Reuse, &'static str> {
    parse::reuse(text).ok_or("write --reuse, or --reuse=required")
}
