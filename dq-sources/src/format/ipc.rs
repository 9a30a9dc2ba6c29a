//! Arrow IPC files (Feather) and streams as a table whose parts are runs of record batches.

use std::io::BufRead;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow::error::ArrowError;
use arrow::ipc::reader::{FileReader, StreamReader, read_footer_length};
use arrow::ipc::{Block, root_as_footer};
use dq_core::{BATCH_ROWS, Batch, Batches, Column, Request, Result, Source, TableInput};
use rayon::prelude::*;

use crate::options::TableOptions;
use crate::parallel::try_each;
use crate::schema::{MergedSchema, cast_or_nulls, cast_to_file_type, file_schema};
use crate::store::{InputFile, describe_all};

const FORMAT: &str = "Arrow";
const PART_BYTES: u64 = 32 << 20;

/// A stream must end with this. Otherwise one truncated between two batches would look complete.
const END_OF_STREAM: [u8; 8] = [0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0];

pub(crate) struct ArrowTable {
    files: Vec<ArrowFile>,
    joined: MergedSchema,
    parts: Vec<Part>,
    options: TableOptions,
}

struct ArrowFile {
    input: InputFile,
    schema: SchemaRef,
    /// The number of record batches, which is unknown in a stream.
    batches: Option<usize>,
}

struct Part {
    file: usize,
    batches: Range<usize>,
    rows: OnceLock<u64>,
}

/// Checks the lengths in the footer, since Arrow's reader allocates whatever they claim.
fn check_lengths(input: &InputFile) -> Result<()> {
    /// The footer's length and the closing magic bytes.
    const TAIL_BYTES: usize = 10;
    let end = input.len.saturating_sub(TAIL_BYTES as u64);
    let tail = input.bytes(end, TAIL_BYTES)?.try_into().unwrap_or_default();
    let length = input.guarded(FORMAT, || read_footer_length(tail))?;
    let too_long = || input.damaged(FORMAT, "a part of it runs past its end");
    let footer = input.bytes(end.checked_sub(length as u64).ok_or_else(too_long)?, length)?;
    // Arrow's reader will report an invalid footer.
    let Ok(footer) = root_as_footer(&footer) else { return Ok(()) };
    let fits = |block: &Block| {
        let lengths = [block.bodyLength(), block.metaDataLength().into()];
        lengths.into_iter().all(|length| u64::try_from(length).is_ok_and(|length| length <= end))
    };
    let mut blocks = footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten();
    if blocks.all(fits) { Ok(()) } else { Err(too_long()) }
}

/// Reads a stream, and fails if bytes follow its end marker. Arrow's reader would stop there
/// silently, in a damaged stream or in concatenated ones.
fn to_the_end(
    mut stream: StreamReader<impl BufRead>,
) -> impl Iterator<Item = Result<RecordBatch, ArrowError>> {
    let mut next = move || match stream.next() {
        None if !stream.get_mut().fill_buf()?.is_empty() => {
            Err(ArrowError::IpcError("there is more after its end mark".into()))
        }
        batch => batch.transpose(),
    };
    std::iter::from_fn(move || next().transpose())
}

impl ArrowFile {
    fn open(input: InputFile) -> Result<Self> {
        let reader = input.reader()?;
        let (schema, batches) = if input.bytes(0, 6)? == b"ARROW1" {
            check_lengths(&input)?;
            input.guarded(FORMAT, || {
                FileReader::try_new(reader, None)
                    .map(|file| (file.schema(), Some(file.num_batches())))
            })?
        } else if input.bytes(input.len.saturating_sub(8), 8)? == END_OF_STREAM {
            (input.guarded(FORMAT, || StreamReader::try_new(reader, None))?.schema(), None)
        } else {
            return Err(input.damaged(FORMAT, "it has neither a footer nor an end mark"));
        };
        Ok(Self { input, schema: Arc::new(file_schema(&schema)), batches })
    }

    fn read(
        &self,
        batches: Range<usize>,
        mut columns: Vec<usize>,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        // At least one column is read, so that a damaged row count is detected.
        if columns.is_empty() && !self.schema.fields().is_empty() {
            columns.push(0);
        }
        let reader = self.input.reader()?;
        let mut all =
            self.input.guarded(FORMAT, || -> Result<Box<dyn Iterator<Item = _>>, ArrowError> {
                if self.batches.is_none() {
                    return Ok(Box::new(to_the_end(StreamReader::try_new(reader, Some(columns))?)));
                }
                let mut file = FileReader::try_new(reader, Some(columns))?;
                file.set_index(batches.start)?;
                Ok(Box::new(file.take(batches.len())))
            })?;
        Ok(std::iter::from_fn(move || {
            let batch = self.input.guarded(FORMAT, || all.next().transpose());
            self.input.verify().and(batch).transpose()
        }))
    }
}

impl ArrowTable {
    pub(crate) fn open(
        inputs: Vec<InputFile>,
        notes: Vec<String>,
        options: &TableOptions,
    ) -> Result<Self> {
        let files = try_each(inputs, ArrowFile::open)?;
        let schemas: Vec<_> =
            files.iter().map(|file| (file.input.name.as_str(), file.schema.as_ref())).collect();
        let mut joined = MergedSchema::of(&schemas, options)?;
        joined.notes.splice(0..0, notes);
        let mut parts = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let batches = file.batches.unwrap_or(1);
            let step = batches.div_ceil(file.input.len.div_ceil(PART_BYTES) as usize).max(1);
            let part = |first: usize| Part {
                file: index,
                batches: first..batches.min(first + step),
                rows: OnceLock::new(),
            };
            parts.extend((0..batches).step_by(step).map(part));
        }
        Ok(Self { files, joined, parts, options: options.clone() })
    }

    /// The rows of a part's file that come before it.
    fn rows_before(&self, part: usize) -> Result<u64> {
        let earlier =
            self.parts[..part].iter().rev().take_while(|other| other.file == self.parts[part].file);
        let rows = |part: &Part| match part.rows.get() {
            Some(rows) => Ok(*rows),
            None => {
                let batches = self.files[part.file].read(part.batches.clone(), Vec::new())?;
                let rows =
                    batches.map(|batch| Ok(batch?.num_rows() as u64)).sum::<Result<u64>>()?;
                Ok(*part.rows.get_or_init(|| rows))
            }
        };
        earlier.map(rows).sum()
    }
}

impl Source for ArrowTable {
    fn schema(&self) -> SchemaRef {
        self.joined.schema.clone()
    }

    fn parts(&self) -> usize {
        self.parts.len()
    }

    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>> {
        let mut done = if request.positions { self.rows_before(part)? } else { 0 };
        let part = &self.parts[part];
        let request = request.clone();
        let (file, positions) = (&self.files[part.file], &self.joined.positions[part.file]);
        let mut stored: Vec<_> =
            request.columns.iter().filter_map(|(column, _)| positions[*column]).collect();
        stored.sort_unstable();
        stored.dedup();
        let batches = file.read(part.batches.clone(), stored.clone())?;
        let mut convert = move |batch: &RecordBatch| {
            let column = |(column, _): &(usize, _)| {
                let field = self.joined.schema.field(*column);
                let at =
                    positions[*column].and_then(|position| stored.binary_search(&position).ok());
                let read = |at: usize| {
                    cast_to_file_type(
                        Column::from_array(batch.column(at))?,
                        file.schema.field(stored[at]),
                    )
                };
                let read = at.map(read).transpose()?;
                cast_or_nulls(read, batch.num_rows(), field, &file.input.name, &self.options)
            };
            let converted = Batch::new(
                request.columns.iter().map(column).collect::<Result<_>>()?,
                batch.num_rows(),
            )
            .numbered_from(done + 1, &request);
            done += batch.num_rows() as u64;
            Ok(converted)
        };
        let slices = batches.flat_map(|batch| {
            let rows = batch.as_ref().map_or(1, RecordBatch::num_rows);
            (0..rows).step_by(BATCH_ROWS).map(move |start| {
                let slice = |batch: &RecordBatch| batch.slice(start, BATCH_ROWS.min(rows - start));
                batch.as_ref().map(slice).map_err(Clone::clone)
            })
        });
        Ok(Box::new(slices.map(move |slice| convert(&slice?))))
    }

    fn file(&self, part: usize) -> Option<&str> {
        Some(&self.files[self.parts[part].file].input.name)
    }

    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        self.files.iter().map(|file| (file.input.name.clone(), file.schema.clone())).collect()
    }

    fn inputs(&self) -> Result<Vec<TableInput>> {
        let files = self.parts.iter().map(|part| part.file);
        describe_all(
            self.files.par_iter().map(|file| &file.input),
            files,
            &self.options.fingerprint(),
        )
    }

    fn notes(&self) -> Vec<String> {
        self.joined.notes.clone()
    }
}
