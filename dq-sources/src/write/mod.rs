//! Writing rows to Parquet, CSV or JSON Lines.

mod csv;
mod json;
mod staged;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, SchemaRef};
use dq_core::text::DAY;
use dq_core::{Error, Numbers, Result, Value};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use self::csv::CsvWriter;
pub use self::staged::StagedFile;
use crate::locate::extension;

/// A row group is written out when its buffers reach this size.
const ROW_GROUP_BYTES: usize = 64 << 20;

/// Streams rows to a [`StagedFile`], in the format that its extension names.
pub struct RowWriter {
    encoder: Encoder,
    staged: StagedFile,
}

enum Encoder {
    Parquet(Box<ArrowWriter<File>>),
    Csv(CsvWriter<BufWriter<File>>),
    JsonLines(arrow::json::LineDelimitedWriter<BufWriter<File>>),
}

#[derive(Clone, Copy)]
enum Format {
    Parquet,
    Delimited(u8),
    JsonLines,
}

fn format_of(path: &Path) -> Result<Format> {
    match extension(path).as_str() {
        "parquet" => Ok(Format::Parquet),
        "csv" => Ok(Format::Delimited(b',')),
        "tsv" => Ok(Format::Delimited(b'\t')),
        "jsonl" | "ndjson" => Ok(Format::JsonLines),
        _ => Err(Error::input(
            path.display(),
            "rows are written to a file that ends in .parquet, .csv, .tsv or .jsonl",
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

/// Databases store `infinity` as a date beyond any calendar, for which Arrow's JSON writer would
/// write the text of its error.
fn refuse_unspellable_times(batch: &RecordBatch) -> Result<()> {
    const FARTHEST_DAY: i128 = 95_000_000;
    for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let ticks_in_day = match field.data_type() {
            DataType::Date32 => 1,
            DataType::Timestamp(unit, _) => DAY / Value::nanoseconds_in(*unit),
            _ => continue,
        };
        let Numbers::Integers(ticks) = Numbers::of(column)? else { continue };
        if (0..ticks.len()).any(|row| {
            i128::from(ticks[row]).abs() > FARTHEST_DAY * ticks_in_day && column.is_valid(row)
        }) {
            let problem =
                "holds a time that has no spelling, such as infinity; write the rows as Parquet"
                    .into();
            return Err(Error::Column { column: field.name().clone(), problem });
        }
    }
    Ok(())
}

impl RowWriter {
    /// Whether the format of `path` keeps types, or an error if it names none.
    pub fn keeps_types(path: &Path) -> Result<bool> {
        Ok(!matches!(format_of(path)?, Format::Delimited(_)))
    }

    /// With `guard_formulas`, CSV text that a spreadsheet would run gets an apostrophe in front.
    pub fn create(path: &Path, schema: SchemaRef, guard_formulas: bool) -> Result<Self> {
        let (format, staged) = (format_of(path)?, StagedFile::create(path)?);
        let file = staged.file().try_clone().map_err(|error| staged.failed(error))?;
        let encoder = match format {
            Format::Parquet => {
                let properties =
                    WriterProperties::builder().set_compression(Compression::SNAPPY).build();
                Encoder::Parquet(Box::new(
                    ArrowWriter::try_new(file, schema, Some(properties))
                        .map_err(|error| staged.failed(error.into()))?,
                ))
            }
            Format::Delimited(separator) => Encoder::Csv(
                CsvWriter::new(BufWriter::new(file), &schema, separator, guard_formulas)
                    .map_err(|error| staged.failed(error))?,
            ),
            Format::JsonLines => Encoder::JsonLines(json::writer(BufWriter::new(file))),
        };
        Ok(Self { encoder, staged })
    }

    /// Appends `batch`.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        if !matches!(self.encoder, Encoder::Parquet(_)) {
            refuse_unspellable_times(batch)?;
        }
        let written = match &mut self.encoder {
            Encoder::Parquet(writer) => {
                let flushed = writer.write(batch).and_then(|()| {
                    if writer.memory_size() > ROW_GROUP_BYTES { writer.flush() } else { Ok(()) }
                });
                flushed.map_err(Into::into)
            }
            Encoder::Csv(writer) => writer.write(batch),
            Encoder::JsonLines(writer) => writer.write(batch).map_err(std::io::Error::other),
        };
        written.map_err(|error| self.staged.failed(error))
    }

    /// Ends the file. It takes its name only when it is committed.
    pub fn finish(self) -> Result<StagedFile> {
        let finished = match self.encoder {
            Encoder::Parquet(writer) => writer.close().map(drop).map_err(Into::into),
            Encoder::Csv(writer) => writer.into_inner().flush(),
            Encoder::JsonLines(writer) => writer.into_inner().flush(),
        };
        finished
            .and_then(|()| self.staged.file().sync_data())
            .map_err(|error| self.staged.failed(error))?;
        Ok(self.staged)
    }
}
