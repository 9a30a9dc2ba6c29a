//! Parquet and CSV files as [`Source`]s, and the writers for rows that leave a run.
//!
//! This crate knows formats and the file system. It knows no metric and no SQL.
//!
//! ```
//! use dq_sources::{TableOptions, open};
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("prices.csv");
//! std::fs::write(&file, "Price list\n\nitem;price\ntea;1.234,50\n")?;
//!
//! let table = open(&[file], &TableOptions::default())?;
//! assert!(table.schema().field_with_name("price")?.data_type().is_floating());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod csv;
mod input;
mod locate;
mod options;
mod parquet;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dq_core::{Result, Source};

use locate::Format;
pub use options::TableOptions;
pub use write::{RowWriter, StagedFile, csv_text};

/// Opens files, folders and globs as one table.
pub fn open(locations: &[impl AsRef<Path>], options: &TableOptions) -> Result<Arc<dyn Source>> {
    let found = locate::find(locations)?;
    Ok(match found.format {
        Format::Parquet => {
            Arc::new(parquet::ParquetTable::open(found.inputs, found.notes, options)?)
        }
        Format::Csv => Arc::new(csv::CsvTable::open(found.inputs, found.notes, options)?),
    })
}

/// Whether a file at `path` is, or once written would be, part of the table at `locations`.
pub fn covers(locations: &[PathBuf], path: &Path) -> bool {
    locate::covers(locations, path)
}
