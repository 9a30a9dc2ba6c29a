//! A snapshot of plain files and folders, made by listing them.

use std::collections::HashSet;
use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use dq_connect::{Location, Scheme};
use dq_core::{Error, Result};

use super::data_file::DataFile;
use super::local;
#[cfg(feature = "s3")]
use super::s3;
use crate::store::InputFile;

pub(crate) const NO_TABLE: &str =
    "holds no Parquet, CSV, JSON, Arrow or Excel file; check the path, or name the files";

/// The files that make up a table at one moment. A run fails if one of them changes.
pub(crate) struct Snapshot {
    pub(crate) files: Vec<DataFile>,
    /// What a user should know about how they were found.
    pub(crate) notes: Vec<String>,
}

impl Snapshot {
    /// Lists files, folders, globs and prefixes, in the order of `locations`.
    pub(crate) fn list(locations: &[Location]) -> Result<Self> {
        let mut files = Vec::new();
        // A single file of a Delta or similar table may be checked by name. Several are refused,
        // since they may come from a shell's glob.
        let is_only_location = locations.len() == 1;
        let mut local = local::Lister::new(is_only_location);
        #[cfg(feature = "s3")]
        let mut remote = s3::Lister::new(is_only_location);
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
            if !found.iter().any(DataFile::may_be_table) {
                return Err(Error::input(location, NO_TABLE));
            }
            files.extend(found);
        }
        #[cfg(feature = "s3")]
        let notes = remote.notes();
        #[cfg(not(feature = "s3"))]
        let notes = Vec::new();
        let mut seen = HashSet::new();
        match files.iter().find(|file| !seen.insert(file.input.location())) {
            Some(twice) => {
                Err(twice.input.error("is named twice, so its rows would be counted twice"))
            }
            None if files.is_empty() => Err(Error::Invalid("no data was named".into())),
            None => Ok(Self { files, notes }),
        }
    }
}

fn standard_input() -> Result<DataFile> {
    static IS_SPENT: AtomicBool = AtomicBool::new(false);
    if IS_SPENT.swap(true, Relaxed) {
        return Err(Error::Invalid(
            "standard input can be only one of the tables; save the other to a file".into(),
        ));
    }
    let input = InputFile::spooled("standard input".into(), |copy| {
        io::copy(&mut io::stdin().lock(), copy).map(drop)
    })?;
    Ok(DataFile { input, folders: Vec::new(), is_named: true })
}

/// The error for a scheme that cannot be read. The URL is not shown, since it may hold a password.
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
