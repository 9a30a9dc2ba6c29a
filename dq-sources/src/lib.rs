//! Files, lake folders, object stores and databases as [`Source`]s.
//!
//! This crate knows formats and where they are kept. It knows no metric. Parquet, CSV, JSON and
//! Arrow files need no feature; the others are `excel`, `mysql`, `postgres` and `s3`.
//!
//! ```
//! use dq_sources::{TableOptions, open};
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("prices.csv");
//! std::fs::write(&file, "Price list\n\nitem;price\ntea;1.234,50\n")?;
//!
//! let table = open(&[file], &TableOptions::default())?;
//! assert!(table.schema().field_with_name("price")?.data_type().is_decimal());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batches;
mod collector;
mod columns;
mod conform;
mod csv;
#[cfg(any(feature = "postgres", feature = "mysql"))]
mod database;
mod encoding;
mod files;
mod input;
mod ipc;
mod json;
mod locate;
mod options;
mod parquet;
mod partitions;
#[cfg(feature = "s3")]
mod s3;
mod typing;
#[cfg(feature = "excel")]
mod workbook;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use batches::from_batches;
#[doc(hidden)]
pub use batches::standing_for;
#[doc(hidden)]
pub use collector::Collector;
use dq_connect::{Location, Scheme};
use dq_core::{Error, Result, Source};
pub use options::TableOptions;
#[doc(hidden)]
pub use write::{RowWriter, StagedFile, csv_text, destination};

#[cfg(fuzzing)]
pub use self::{csv::fuzzing as csv_fuzzing, parquet::fuzzing as parquet_fuzzing};

/// Opens files, folders, globs and `s3://` prefixes as one table, or else one `postgres://` or
/// `mysql://` address. `-` is standard input.
pub fn open(locations: &[impl AsRef<Path>], options: &TableOptions) -> Result<Arc<dyn Source>> {
    let locations: Vec<Location> = locations.iter().map(Location::parse).collect();
    for url in locations.iter().filter(|location| location.is_url()) {
        url.refuse_connection_string()?;
    }
    let mut urls = locations.iter().filter_map(Location::as_url);
    let Some(server) = urls.find(|url| *url.scheme() != Scheme::S3) else {
        return partitions::open(locate::list(&locations)?, options);
    };
    if locations.len() > 1 {
        return Err(Error::Invalid(
            "a database's table cannot be joined with other locations; use `query` with UNION ALL"
                .into(),
        ));
    }
    match server.scheme() {
        #[cfg(feature = "postgres")]
        Scheme::Postgres => database::open(database::postgres::open, server.as_str(), options),
        #[cfg(feature = "mysql")]
        Scheme::Mysql => database::open(database::mysql::open, server.as_str(), options),
        other => Err(locate::unsupported_scheme(other)),
    }
}

/// Whether a file at `path` is, or once written would be, part of the table at `locations`.
#[doc(hidden)]
pub fn covers(locations: &[PathBuf], path: &Path) -> bool {
    locate::covers(locations, path)
}
