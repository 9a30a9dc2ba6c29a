//! The kinds of rule that options follow. None looks at a file.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use dq_core::names::grouped;

use crate::error::OptionError;
use crate::parse::is_name;

/// Refuses two options that are both given. Each is its name and whether it is given.
pub(crate) fn exclusive(
    (option, is_given): (&'static str, bool),
    (other, is_other_given): (&'static str, bool),
) -> Result<(), OptionError> {
    if is_given && is_other_given { Err(OptionError::Conflict { option, other }) } else { Ok(()) }
}

/// Refuses an empty path, which is usually a variable that was not set.
pub(crate) fn paths<'a>(
    option: &'static str,
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<(), OptionError> {
    if paths.into_iter().any(|path| path.as_os_str().is_empty()) {
        return Err(OptionError::invalid(option, "cannot be empty text"));
    }
    Ok(())
}

/// Refuses a pair whose name is not one. The error does not quote it, since it may be a secret.
pub(crate) fn names<T>(option: &'static str, pairs: &[(String, T)]) -> Result<(), OptionError> {
    if pairs.iter().all(|(name, _)| is_name(name)) {
        return Ok(());
    }
    let problem = "needs a name for each value, which is not empty and holds no address or secret";
    Err(OptionError::invalid(option, problem))
}

pub(crate) fn in_range(
    option: &'static str,
    value: Option<usize>,
    range: RangeInclusive<usize>,
) -> Result<(), OptionError> {
    if value.is_none_or(|value| range.contains(&value)) {
        return Ok(());
    }
    let [min, max] = [range.start(), range.end()].map(|end| grouped(*end as u64));
    Err(OptionError::invalid(option, format!("must be from {min} to {max}")))
}

/// Refuses a value that is not strictly between 0 and 1.
pub(crate) fn fraction(option: &'static str, value: Option<f64>) -> Result<(), OptionError> {
    if value.is_none_or(|value| value > 0.0 && value < 1.0) {
        return Ok(());
    }
    Err(OptionError::invalid(option, "must be between 0 and 1, as in 0.2"))
}
