//! Writing rows to Parquet, CSV, JSON Lines or Excel.

mod csv;
mod json;
mod staged;
mod times;
#[cfg(feature = "excel")]
mod workbook;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use dq_core::unify::widen;
use dq_core::{Error, Result, uuids};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use self::csv::CsvWriter;
pub use self::staged::{StagedFile, destination};

/// A row group is written out when its buffers reach this size.
const ROW_GROUP_BYTES: usize = 64 << 20;
/// A column's dictionary takes about 75 KB when it is empty. With more columns than this, those alone
/// would fill the row group, and every batch would be written as one.
const MAX_DICTIONARIES: usize = 400;

/// Streams rows to a [`StagedFile`], in the format that its extension names.
pub struct RowWriter {
    encoder: Encoder,
    staged: StagedFile,
}

enum Encoder {
    /// The writer and the stored schema, in which UUID text has the UUID type.
    Parquet(Box<ArrowWriter<File>>, SchemaRef),
    Csv(CsvWriter<BufWriter<File>>),
    JsonLines(arrow::json::LineDelimitedWriter<BufWriter<File>>),
    #[cfg(feature = "excel")]
    Workbook(Box<workbook::WorkbookWriter>),
}

#[derive(Clone, Copy)]
enum Format {
    Parquet,
    Delimited(u8),
    JsonLines,
    #[cfg(feature = "excel")]
    Workbook {
        has_notes: bool,
    },
}

fn format_of(path: &Path) -> Result<Format> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension.as_str() {
        "parquet" => Ok(Format::Parquet),
        "csv" => Ok(Format::Delimited(b',')),
        "tsv" => Ok(Format::Delimited(b'\t')),
        "jsonl" | "ndjson" => Ok(Format::JsonLines),
        #[cfg(feature = "excel")]
        "xlsx" => Ok(Format::Workbook { has_notes: false }),
        _ => Err(Error::input(
            path.display(),
            "rows are written to a file that ends in .parquet, .csv, .tsv, .jsonl or .xlsx",
        )),
    }
}

/// `batch` as CSV that is safe to open in a spreadsheet.
pub fn csv_text(batch: &RecordBatch) -> Result<String> {
    let bytes =
        CsvWriter::new(Vec::new(), batch.schema_ref(), b',', true).and_then(|mut writer| {
            writer.write(batch)?;
            Ok(writer.into_inner())
        });
    Ok(String::from_utf8_lossy(&bytes.map_err(|error| Error::io("write CSV", error))?).into_owned())
}

/// The operating system's error inside a library's, such as a full disk, or else the library's own.
fn io_cause(error: impl std::error::Error + Send + Sync + 'static) -> io::Error {
    let code = error.source().and_then(|cause| cause.downcast_ref::<io::Error>()?.raw_os_error());
    code.map_or_else(|| io::Error::other(error), io::Error::from_raw_os_error)
}

impl RowWriter {
    /// Whether the format of `path` keeps types, or an error if it names none.
    pub fn keeps_types(path: &Path) -> Result<bool> {
        Ok(matches!(format_of(path)?, Format::Parquet | Format::JsonLines))
    }

    /// Whether the format of `path` can [mark cells](Self::write_marked).
    pub fn marks_cells(path: &Path) -> bool {
        format_of(path).is_ok_and(|format| {
            !matches!(format, Format::Parquet | Format::Delimited(_) | Format::JsonLines)
        })
    }

    /// With `guard_formulas`, CSV text that a spreadsheet would run gets an apostrophe in front.
    pub fn create(path: &Path, schema: SchemaRef, guard_formulas: bool) -> Result<Self> {
        Self::create_in(format_of(path)?, path, schema, guard_formulas)
    }

    /// For rows that people will read, whose first column is a note on each. A workbook keeps it in view.
    pub fn create_annotated(path: &Path, schema: SchemaRef) -> Result<Self> {
        let format = match format_of(path)? {
            #[cfg(feature = "excel")]
            Format::Workbook { .. } => Format::Workbook { has_notes: true },
            other => other,
        };
        Self::create_in(format, path, schema, true)
    }

    fn create_in(
        format: Format,
        path: &Path,
        schema: SchemaRef,
        guard_formulas: bool,
    ) -> Result<Self> {
        let staged = StagedFile::create(path)?;
        let file = staged.file().try_clone().map_err(|error| staged.failed(error))?;
        let encoder = match format {
            Format::Parquet => {
                let properties = WriterProperties::builder()
                    .set_compression(Compression::SNAPPY)
                    .set_dictionary_enabled(schema.fields().len() <= MAX_DICTIONARIES)
                    .build();
                let fields: Vec<_> =
                    schema.fields().iter().map(|it| uuids::as_stored(it)).collect();
                let stored = Arc::new(Schema::new(fields));
                let writer = ArrowWriter::try_new(file, stored.clone(), Some(properties))
                    .map_err(|error| staged.failed(io_cause(error)))?;
                Encoder::Parquet(Box::new(writer), stored)
            }
            Format::Delimited(separator) => Encoder::Csv(
                CsvWriter::new(BufWriter::new(file), &schema, separator, guard_formulas)
                    .map_err(|error| staged.failed(error))?,
            ),
            Format::JsonLines => Encoder::JsonLines(json::writer(BufWriter::new(file))),
            #[cfg(feature = "excel")]
            Format::Workbook { has_notes } => Encoder::Workbook(Box::new(
                workbook::WorkbookWriter::new(file, &schema, has_notes)
                    .map_err(|error| staged.failed(error))?,
            )),
        };
        Ok(Self { encoder, staged })
    }

    /// Appends `batch`.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.write_marked(batch, &|_, _| false)
    }

    /// Appends `batch`. A workbook colours the cells, by row and column, of which `is_marked` is true.
    #[cfg_attr(not(feature = "excel"), expect(unused_variables))]
    pub fn write_marked(
        &mut self,
        batch: &RecordBatch,
        is_marked: &dyn Fn(usize, usize) -> bool,
    ) -> Result<()> {
        if !matches!(self.encoder, Encoder::Parquet(..)) {
            times::refuse_unformattable(batch)?;
        }
        let written = match &mut self.encoder {
            Encoder::Parquet(writer, stored) => {
                let columns = batch.columns().iter().zip(stored.fields());
                let columns = columns.map(|(array, field)| widen(array, field.data_type()));
                let batch = RecordBatch::try_new(stored.clone(), columns.collect::<Result<_>>()?)?;
                let flushed = writer.write(&batch).and_then(|()| {
                    if writer.memory_size() > ROW_GROUP_BYTES { writer.flush() } else { Ok(()) }
                });
                flushed.map_err(io_cause)
            }
            Encoder::Csv(writer) => writer.write(batch),
            Encoder::JsonLines(writer) => writer.write(batch).map_err(io_cause),
            #[cfg(feature = "excel")]
            Encoder::Workbook(writer) => writer.write(batch, is_marked),
        };
        written.map_err(|error| self.staged.failed(error))
    }

    /// Ends the file. It takes its name only when it is committed.
    pub fn finish(self) -> Result<StagedFile> {
        let finished = match self.encoder {
            Encoder::Parquet(writer, _) => writer.close().map(drop).map_err(io_cause),
            Encoder::Csv(writer) => writer.into_inner().flush(),
            Encoder::JsonLines(writer) => writer.into_inner().flush(),
            #[cfg(feature = "excel")]
            Encoder::Workbook(writer) => writer.finish(),
        };
        finished
            .and_then(|()| self.staged.file().sync_data())
            .map_err(|error| self.staged.failed(error))?;
        Ok(self.staged)
    }
}
