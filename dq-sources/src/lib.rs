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

// A table of files is opened in stages, each of which imports only earlier ones:
// store -> snapshot -> format -> table. They share options, typing, schema and parallel.
#[cfg(any(feature = "postgres", feature = "mysql"))]
mod database;
mod format;
mod options;
mod parallel;
mod schema;
mod snapshot;
mod store;
mod table;
mod typing;
mod write;

use std::path::Path;
use std::sync::Arc;

use dq_connect::{Location, Scheme};
use dq_core::{Error, Result, Source};

#[cfg(fuzzing)]
pub use self::format::{csv::fuzzing as csv_fuzzing, parquet::fuzzing as parquet_fuzzing};
pub use self::options::TableOptions;
use self::snapshot::Snapshot;
pub use self::snapshot::covers;
pub use self::table::{Collector, from_batches, from_projected_batches};
pub use self::write::{RowWriter, StagedFile, csv_text, destination};

/// Opens files, folders, globs and `s3://` prefixes as one table, or else one `postgres://` or
/// `mysql://` address. `-` is standard input.
pub fn open(locations: &[impl AsRef<Path>], options: &TableOptions) -> Result<Arc<dyn Source>> {
    let locations: Vec<Location> = locations.iter().map(Location::parse).collect();
    for url in locations.iter().filter(|location| location.is_url()) {
        url.refuse_connection_string()?;
    }
    let mut urls = locations.iter().filter_map(Location::as_url);
    let Some(server) = urls.find(|url| *url.scheme() != Scheme::S3) else {
        return table::open(Snapshot::list(&locations)?, options);
    };
    if locations.len() > 1 {
        return Err(Error::Invalid(
            "a database's table cannot be joined with other locations; use `query` with UNION ALL"
                .into(),
        ));
    }
    #[cfg(any(feature = "postgres", feature = "mysql"))]
    return database::open(server, options);
    #[cfg(not(any(feature = "postgres", feature = "mysql")))]
    Err(snapshot::unsupported_scheme(server.scheme()))
}
