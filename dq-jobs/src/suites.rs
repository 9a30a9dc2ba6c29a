//! Finding and loading a job's suite, and the locations in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dq_checks::{Loader, Settings, Suite};
use dq_connect::Location;
use dq_core::text::{expand, holds_secret, without_passwords};
use dq_core::{Error, Result};
use dq_sources::TableOptions;

use crate::options::Reading;

/// The suite that is used when none is named.
pub(crate) const DEFAULT_SUITE: &str = "dq.yaml";

pub(crate) fn loader(settings: &Settings) -> Loader {
    Loader::new(settings).with_table_options(TableOptions::NAMES, |name, values| {
        TableOptions::default().set(name, values)
    })
}

/// `text` with `${var.NAME}` and `${env.NAME}` filled in. The error calls it `what`.
pub(crate) fn fill_in(text: &str, what: &str, vars: &BTreeMap<String, String>) -> Result<String> {
    expand(text, |placeholder| match placeholder.split_once('.') {
        Some(("var", name)) => Ok(vars.get(name).cloned()),
        Some(("env", name)) => match std::env::var(name) {
            Ok(value) if !value.is_empty() => Ok(Some(value)),
            _ => Err(Error::Invalid(format!(
                "{what} needs the environment variable {name}, which is not set"
            ))),
        },
        _ => Ok(None),
    })
}

/// A location in `suite`, filled in. A path is relative to the suite's `file`.
pub(crate) fn resolve(location: &str, suite: &Suite, file: Option<&Path>) -> Result<PathBuf> {
    let what = format!("the location `{}`", without_passwords(location));
    let text = fill_in(location, &what, &suite.vars)?;
    let location = Location::parse(&text);
    let folder = file.and_then(Path::parent).filter(|folder| !folder.as_os_str().is_empty());
    let (Some(folder), Some(relative)) = (folder, location.as_path()) else {
        return Ok(text.into());
    };
    let path = folder.join(relative);
    // Once it follows a folder's name, a connection string is no longer recognised as one.
    let is_glob = text.contains('/') && text.contains('*');
    if !path.exists() && !is_glob {
        location.refuse_connection_string()?;
    }
    Ok(path)
}

/// What a run with no suite is called: the name of its one table, or the stem of its one file.
pub(crate) fn default_name<'a>(data: &'a [PathBuf], reading: &'a Reading) -> &'a str {
    let name = match (reading.table.as_deref(), data) {
        (Some(table), _) if !holds_secret(table) => Some(table),
        (_, [only]) => name_in(only),
        _ => None,
    };
    name.unwrap_or("data")
}

/// The name that a location suggests, unless it could be part of a secret.
fn name_in(written: &Path) -> Option<&str> {
    let text = written.to_str()?;
    let location = Location::parse(written);
    if location.is_database() {
        let (_, parameters) = text.rsplit('@').next()?.split_once('?')?;
        return parameters.split('&').find_map(|parameter| parameter.strip_prefix("table="));
    }
    if location.is_in_memory() || (!written.exists() && holds_secret(text)) {
        return None;
    }
    let stem = written.file_stem()?.to_str()?;
    (!stem.contains(['*', '?', '@']) && stem != "-").then_some(stem)
}
