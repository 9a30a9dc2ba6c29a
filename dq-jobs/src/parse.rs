//! The values of options as users type them, for programs that build jobs from text.

use bytesize::ByteSize;
use dq_connect::Location;
use dq_core::text::holds_secret;
use dq_repository::Reuse;

/// The bytes in a size such as `512MB` or `2 GiB`.
pub fn size(text: &str) -> Option<usize> {
    let bytes = text.parse::<ByteSize>().ok()?.as_u64();
    Some(bytes.try_into().unwrap_or(usize::MAX))
}

/// `available` or `required`, in any letter case.
pub fn reuse(text: &str) -> Option<Reuse> {
    match text.to_lowercase().as_str() {
        "available" => Some(Reuse::Available),
        "required" => Some(Reuse::Required),
        _ => None,
    }
}

/// The two sides of `NAME=VALUE`.
pub fn pair(text: &str) -> Option<(&str, &str)> {
    let (name, value) = text.split_once('=')?;
    is_name(name).then_some((name.trim(), value))
}

/// Whether `text` can name a dataset, a variable, a tag or a column. Names are shown and stored, and
/// an address that was given without a name would be split at its own `=`, as in `?table=orders`.
pub(crate) fn is_name(text: &str) -> bool {
    !text.trim().is_empty() && !Location::parse(text).is_url() && !holds_secret(text)
}
