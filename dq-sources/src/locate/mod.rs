//! From locations to a list of files.

pub(crate) mod lake;
mod local;
pub(crate) mod pattern;

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use dq_connect::{Location, Scheme};
use dq_core::{Error, Result};

pub(crate) use self::local::{covers, resolved};
use crate::input::Input;

/// What the locations of a table hold.
pub(crate) struct Listing {
    pub(crate) files: Vec<Listed>,
    pub(crate) notes: Vec<String>,
}

/// A file that may be part of the table.
#[derive(Clone)]
pub(crate) struct Listed {
    pub(crate) input: Input,
    /// The `key=value` folders that it is in, from the outermost.
    pub(crate) folders: Vec<String>,
    /// Whether it was named or matched, and not just found in a folder.
    pub(crate) is_named: bool,
}

impl Listed {
    /// `steps` are those of its path, of which the user wrote the first `fixed`. Among those, only
    /// the `key=value` folders at the end count.
    pub(crate) fn new(
        input: Input,
        steps: &[impl AsRef<str>],
        fixed: usize,
        is_named: bool,
    ) -> Self {
        let folders: Vec<&str> =
            steps[..steps.len().saturating_sub(1)].iter().map(AsRef::as_ref).collect();
        let is_partition = |folder: &&str| folder.find('=').is_some_and(|at| at > 0);
        let first = folders[..fixed.min(folders.len())]
            .iter()
            .rposition(|folder| !is_partition(folder))
            .map_or(0, |at| at + 1);
        Self {
            input,
            folders: folders[first..]
                .iter()
                .copied()
                .filter(is_partition)
                .map(str::to_owned)
                .collect(),
            is_named,
        }
    }
}

/// The rest of the URL may hold a password, and is not shown.
pub(crate) fn unsupported_scheme(scheme: &Scheme) -> Error {
    let name = scheme.name();
    Error::Invalid(match scheme {
        Scheme::Postgres | Scheme::Mysql | Scheme::S3 => {
            format!("`{name}://` locations need the `{name}` feature of dq-sources")
        }
        Scheme::Memory | Scheme::Other(_) => format!(
            "`{name}://` locations cannot be read; name a file, a folder or a glob, or a postgres://, mysql:// or s3:// address"
        ),
    })
}

pub(crate) fn list(locations: &[Location]) -> Result<Listing> {
    let mut listed = Vec::new();
    // One file of a managed table may be checked by name, but a shell's glob names several.
    let is_alone = locations.len() == 1;
    let mut local = local::Lister::new(is_alone);
    #[cfg(feature = "s3")]
    let mut remote = crate::s3::Lister::new(is_alone);
    for location in locations {
        let found = match location {
            Location::StandardInput => vec![standard_input()?],
            Location::Path(path) => {
                let found = local.list(path);
                if !found.as_ref().is_ok_and(|found| !found.is_empty()) && !path.exists() {
                    location.refuse_connection_string()?;
                }
                found?
            }
            #[cfg(feature = "s3")]
            Location::Url(url) => remote.list(url)?,
            #[cfg(not(feature = "s3"))]
            Location::Url(url) => return Err(unsupported_scheme(url.scheme())),
        };
        if !found.iter().any(crate::files::may_be_table) {
            return Err(Error::input(location, crate::files::NO_TABLE));
        }
        listed.extend(found);
    }
    #[cfg(feature = "s3")]
    let notes = remote.notes();
    #[cfg(not(feature = "s3"))]
    let notes = Vec::new();
    let mut seen = HashSet::new();
    match listed.iter().find(|file| !seen.insert(file.input.location())) {
        Some(twice) => Err(twice.input.error("is named twice, so its rows would be counted twice")),
        None if listed.is_empty() => Err(Error::Invalid("no data was named".into())),
        None => Ok(Listing { files: listed, notes }),
    }
}

fn standard_input() -> Result<Listed> {
    static IS_SPENT: AtomicBool = AtomicBool::new(false);
    if IS_SPENT.swap(true, Relaxed) {
        return Err(Error::Invalid(
            "standard input can be only one of the tables; save the other to a file".into(),
        ));
    }
    let input = Input::spooled("standard input".into(), |copy| {
        io::copy(&mut io::stdin().lock(), copy).map(drop)
    })?;
    Ok(Listed { input, folders: Vec::new(), is_named: true })
}

/// In lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
