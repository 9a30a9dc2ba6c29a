//! Opening data files as one table, with the reader of their format.

use std::sync::Arc;

use dq_core::{Error, Result, Source, names};

use super::detect::detect_all;
use super::{csv, ipc, json, parquet};
use crate::options::TableOptions;
use crate::snapshot::{DataFile, FileFormat, NO_TABLE};
use crate::store::InputFile;

/// How many remote files are opened at once. Opening one is mostly waiting.
const MAX_IO_THREADS: usize = 32;

/// Opens `files` as one table. Its notes start with the given `notes`.
pub(crate) fn open(
    files: &[DataFile],
    mut notes: Vec<String>,
    options: &TableOptions,
) -> Result<Arc<dyn Source>> {
    with_io_threads(files, || {
        let (format, inputs) = files_of_one_format(files, &mut notes)?;
        check_options(format, &inputs[0], options)?;
        open_as(format, inputs, notes, options)
    })
}

fn open_as(
    format: FileFormat,
    inputs: Vec<InputFile>,
    notes: Vec<String>,
    options: &TableOptions,
) -> Result<Arc<dyn Source>> {
    Ok(match format {
        FileFormat::Parquet => Arc::new(parquet::ParquetTable::open(inputs, notes, options)?),
        FileFormat::Csv => Arc::new(csv::CsvTable::open(inputs, notes, options)?),
        FileFormat::Json => Arc::new(json::JsonTable::open(inputs, notes, options)?),
        FileFormat::Arrow => Arc::new(ipc::ArrowTable::open(inputs, notes, options)?),
        #[cfg(feature = "excel")]
        FileFormat::Workbook => Arc::new(super::workbook::open(&inputs, notes, options)?),
        #[cfg(not(feature = "excel"))]
        FileFormat::Workbook => {
            let problem = "is a workbook, which needs the `excel` feature of dq-sources";
            return Err(inputs[0].error(problem));
        }
        FileFormat::Unsupported => return Err(unsupported(&inputs[0])),
    })
}

/// The files that hold tables, of which there is at least one, and the format that they share. A note
/// names the other files.
fn files_of_one_format(
    files: &[DataFile],
    notes: &mut Vec<String>,
) -> Result<(FileFormat, Vec<InputFile>)> {
    let mut tables = Vec::new();
    let mut others = Vec::new();
    for (format, input) in detect_all(files)? {
        match format {
            Some(FileFormat::Unsupported) => return Err(unsupported(&input)),
            Some(format) => tables.push((format, input)),
            None => others.push(input.name),
        }
    }
    let Some((format, first)) = tables.first() else {
        let held = names::list(&others);
        return Err(Error::Invalid(format!("the location {NO_TABLE}; it holds {held}")));
    };
    if let Some((_, other)) = tables.iter().find(|(other, _)| other != format) {
        return Err(other.error(format!(
            "is not of the same format as {}; use a glob to pick one kind",
            first.name
        )));
    }
    if !others.is_empty() {
        notes.push(format!("skipped files that are not tables: {}", names::list(&others)));
    }
    Ok((*format, tables.into_iter().map(|(_, input)| input).collect()))
}

fn unsupported(input: &InputFile) -> Error {
    input.error("is compressed or stored in a way that cannot be read; save it as Parquet, CSV or JSON, plain or with gzip or zstd")
}

/// Refuses an option that `format` has no use for. The error names the `first` file.
fn check_options(format: FileFormat, first: &InputFile, options: &TableOptions) -> Result<()> {
    if options.table.is_some() || options.query.is_some() {
        return Err(first.error(
            "is a file, but `table` and `query` are for databases; to choose rows, use `where`",
        ));
    }
    if options.sheet.is_some() && format != FileFormat::Workbook {
        return Err(first.error("is not a workbook, so it has no `sheet`"));
    }
    if options.records.is_some() && format != FileFormat::Json {
        return Err(first.error("is not JSON, so it has no `records`"));
    }
    if options.footer.is_some_and(|lines| lines > 0)
        && !matches!(format, FileFormat::Csv | FileFormat::Workbook)
    {
        return Err(first.error(
            "is not CSV or a workbook, so it has no `footer`; to leave rows out, use `where`",
        ));
    }
    Ok(())
}

/// Runs `work`, on a larger thread pool if there are remote `files` to wait for.
pub(crate) fn with_io_threads<T: Send>(
    files: &[DataFile],
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    if files.len() == 1 || !files.iter().any(|file| file.input.is_remote()) {
        return work();
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(files.len().min(MAX_IO_THREADS)).build();
    pool.map_err(|error| Error::Invalid(format!("cannot start threads: {error}")))?.install(work)
}
