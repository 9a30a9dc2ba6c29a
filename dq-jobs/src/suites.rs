//! Finding and loading a job's suite, and the locations in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dq_checks::{Loader, Settings, Suite};
use dq_core::text::{expand, holds_secret, refuse_garbled_address, without_passwords};
use dq_core::{Error, Result};
use dq_sources::TableOptions;

use crate::Reading;
use crate::tables::is_database;

/// The suite that is used when none is named.
pub(crate) const DEFAULT_SUITE: &str = "dq.yaml";

pub(crate) fn loader(settings: &Settings) -> Loader {
    Loader::new(settings).with_table_options(TableOptions::NAMES, |name, values| {
        TableOptions::default().set(name, values)
    })
}

/// `text` with `${var.NAME}` and `${env.NAME}` filled in. The error calls it `what`.
pub(crate) fn filled(text: &str, what: &str, vars: &BTreeMap<String, String>) -> Result<String> {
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
    let location =
        filled(location, &format!("the location `{}`", without_passwords(location)), &suite.vars)?;
    let folder = file.and_then(Path::parent).filter(|folder| !folder.as_os_str().is_empty());
    let Some(folder) = folder.filter(|_| !location.contains("://") && location != "-") else {
        return Ok(location.into());
    };
    let path = folder.join(&location);
    // Behind a folder's name, a connection string would no longer be known for one.
    let is_glob = location.contains('/') && location.contains('*');
    if !path.exists() && !is_glob {
        refuse_garbled_address(&location)?;
    }
    Ok(path)
}

/// What a run with no suite is called: the name of its one table, or the stem of its one file.
pub(crate) fn default_name<'a>(data: &'a [PathBuf], reading: &'a Reading) -> &'a str {
    let own = |only: &'a PathBuf| {
        let text = only.to_str()?;
        if is_database(only) {
            let (_, parameters) = text.rsplit('@').next()?.split_once('?')?;
            return parameters.split('&').find_map(|parameter| parameter.strip_prefix("table="));
        }
        if !only.exists() && holds_secret(text) {
            return None;
        }
        let stem = only.file_stem()?.to_str().filter(|_| !text.starts_with(crate::IN_MEMORY))?;
        (!stem.contains(['*', '?', '@']) && stem != "-").then_some(stem)
    };
    reading
        .table
        .as_deref()
        .filter(|table| !holds_secret(table))
        .or_else(|| own(data.first().filter(|_| data.len() == 1)?))
        .unwrap_or("data")
}
