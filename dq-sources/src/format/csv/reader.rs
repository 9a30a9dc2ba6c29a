//! Reading one part as batches.

use std::collections::BTreeMap;
use std::ops::Range;

use arrow::array::new_null_array;
use arrow::datatypes::DataType;
use dq_core::schema::describe;
use dq_core::{BATCH_ROWS, Batch, Column, Error, Form, Message, Rejected, Request, Result};

use super::blocks::{Block, Blocks, Skipped};
use super::cells::BlockColumn;
use super::error::{ReadError, ragged_problem};
use super::file::CsvFile;
use super::sizes::batch_bytes;
use super::table::{CsvTable, Part};
use super::text_nulls::TextNulls;
use super::texts::TextBuilder;
use super::tokenize::Records;
use crate::typing::{Cells, TypedBuilder};

pub(super) struct Reader<'a> {
    blocks: Blocks<'a>,
    rows: BatchBuilder<'a>,
}

/// Builds batches from blocks. It is separate from [`Blocks`] because each block borrows from that.
struct BatchBuilder<'a> {
    table: &'a CsvTable,
    part: &'a Part,
    file: &'a CsvFile,
    request: Request,
    /// By table column: its position in this file, and its builder. A column that is wanted as
    /// written is parsed too, since which of its cells are null depends on its type being right.
    typed: BTreeMap<usize, (usize, TypedBuilder<'a>)>,
    texts: BTreeMap<(usize, Form), (usize, TextBuilder<'a>)>,
    /// The line that the next block starts on, if positions are wanted.
    line: Option<u64>,
    skipped: Skipped,
}

impl<'a> Reader<'a> {
    pub(super) fn new(table: &'a CsvTable, part: &'a Part, request: &Request) -> Result<Self> {
        let file = &table.files[part.file];
        let options = &table.options;
        let mut typed = BTreeMap::new();
        let mut texts = BTreeMap::new();
        for (column, form) in request.columns.iter().copied() {
            let Some(position) = table.positions[part.file][column] else { continue };
            let column_type = &table.types[column];
            let is_text = *column_type.data_type() == DataType::Utf8;
            if !is_text && form != Form::Verbatim {
                typed.insert(column, (position, TypedBuilder::new(column_type, options)));
            }
            if is_text || matches!(form, Form::Written | Form::Verbatim) {
                let null_rule = TextNulls::new(column_type, form, file, options);
                texts.insert((column, form), (position, TextBuilder::new(null_rule)));
            }
        }
        let range = table.range(part)?;
        let line = request.positions.then(|| file.line_at(range.start)).transpose()?;
        Ok(Self {
            blocks: Blocks::new(file, range, options)?,
            rows: BatchBuilder {
                table,
                part,
                file,
                request: request.clone(),
                typed,
                texts,
                line,
                skipped: Skipped::default(),
            },
        })
    }

    pub(super) fn next(&mut self) -> Result<Option<Batch>> {
        let mut batch = Batch::default();
        let start = self.blocks.rest.start;
        let rows = &mut self.rows;
        while batch.rows + batch.rejected.len() < BATCH_ROWS
            && self.blocks.rest.start - start < batch_bytes(rows.file.width())
        {
            match self.blocks.next().map_err(|error| rows.error(error))? {
                Some(block) => rows.append(block, &mut batch)?,
                None => break,
            }
        }
        if self.blocks.rest.is_empty() {
            rows.part.skipped.get_or_init(|| rows.skipped);
        }
        if self.blocks.rest.start == start {
            return Ok(None);
        }
        batch.columns = rows.finish(batch.rows)?;
        Ok(Some(batch))
    }
}

impl BatchBuilder<'_> {
    /// In a provisional table, an error may only mean that the part was split inside quotes.
    fn error(&self, error: ReadError) -> Error {
        match error {
            ReadError::Other(error) => error,
            _ if !self.table.is_settled => Error::Provisional,
            error => error.in_file(self.file),
        }
    }

    fn append(&mut self, mut block: Block, batch: &mut Batch) -> Result<()> {
        self.skipped += block.skipped;
        let mut rejected: BTreeMap<usize, (Range<usize>, String)> = BTreeMap::new();
        rejected.extend(block.ragged.iter().map(|record| {
            (record.start, (record.clone(), ragged_problem(record.len(), self.file)))
        }));
        for (row, reason) in self.invalid_rows(&block)? {
            rejected.entry(row).or_insert((row..row + self.file.width(), reason.in_full()));
        }
        if !rejected.is_empty() {
            block.rows.retain(|row| !rejected.contains_key(&(*row as usize)));
        }

        for (position, builder) in self.typed.values_mut() {
            let cells = BlockColumn::new(&block, *position, self.file, &self.table.options);
            if let Some(row) = builder.append(&cells).first() {
                let problem = "a value does not fit the type of the rest of its column; declare the type under `types`";
                let offset = block.offset_of(cells.field(*row));
                return Err(self.error(ReadError::InvalidValue(offset, problem.into())));
            }
        }
        for (position, builder) in self.texts.values_mut() {
            builder.append(&block, *position);
            if builder.null_rule.has_undecided_word && !self.table.is_settled {
                return Err(Error::Provisional);
            }
        }
        batch.rows += block.rows.len();

        let records = block.records;
        let lines = line_numbers(records, self.line.unwrap_or(0), rejected.keys().copied());
        for ((record, reason), line) in rejected.into_values().zip(lines) {
            batch.rejected.push(Rejected::new(line, self.fields(&block, record), reason));
        }
        if let Some(first_line) = self.line {
            // The line at the end of this block is the first of the next.
            let end = records.split.bounds.len() - 1;
            let fields = block.rows.iter().map(|row| *row as usize).chain([end]);
            batch.positions.extend(line_numbers(records, first_line, fields));
            self.line = batch.positions.pop();
        }
        Ok(())
    }

    /// The rows with a value that does not fit its declared type, whichever columns are wanted.
    /// Unless such rows are quarantined, the first is an error.
    fn invalid_rows(&self, block: &Block) -> Result<Vec<(usize, Message)>> {
        let options = &self.table.options;
        let mut invalid = Vec::new();
        for (column, position) in self.table.types.iter().zip(&self.table.positions[self.part.file])
        {
            let is_checked = column.is_declared && *column.data_type() != DataType::Utf8;
            let Some(position) = position.filter(|_| is_checked) else { continue };
            let cells = BlockColumn::new(block, position, self.file, options);
            for row in TypedBuilder::new(column, options).append(&cells) {
                let cell = options.quote(&cells.get(row).map(|cell| cell.text).unwrap_or_default());
                let reason = cell
                    + format!(
                        " does not fit {}, the declared type of `{}`",
                        describe(column.data_type()),
                        column.field.name()
                    );
                invalid.push((block.rows[row] as usize, reason));
            }
        }
        match invalid.iter().min_by_key(|(row, _)| *row) {
            Some((row, reason)) if !(options.set_aside_misfits && self.table.is_settled) => {
                let problem = reason.clone()
                    + "; fix it, list it in `null_values`, or use --failed-rows to quarantine such rows";
                Err(self.error(ReadError::InvalidValue(block.offset_of(*row), problem)))
            }
            _ => Ok(invalid),
        }
    }

    /// A record's text for each of the table's columns. The last one also takes any surplus fields.
    fn fields(&self, block: &Block, record: Range<usize>) -> Vec<Option<String>> {
        let last = self.table.positions[self.part.file].iter().flatten().max().copied();
        let text = |position: usize| {
            let field = Some(record.start + position).filter(|field| record.contains(field))?;
            let text = match Some(position) == last && record.len() > self.file.width() {
                true => block.records.bytes
                    [block.records.start(field)..block.records.start(record.end)]
                    .trim_ascii_end()
                    .into(),
                false => block.records.text(field)?,
            };
            Some(String::from_utf8_lossy(&text).into_owned())
        };
        self.table.positions[self.part.file]
            .iter()
            .map(|position| position.and_then(text))
            .collect()
    }

    fn finish(&mut self, rows: usize) -> Result<Vec<Column>> {
        let typed = self
            .typed
            .iter_mut()
            .map(|(column, (_, builder))| Ok((*column, Column::Plain(builder.finish(rows)?))));
        let typed = typed.collect::<Result<BTreeMap<_, _>>>()?;
        let texts = self
            .texts
            .iter_mut()
            .map(|(key, (_, builder))| Ok((*key, builder.finish()?)))
            .collect::<Result<BTreeMap<_, _>>>()?;
        let columns = self.request.columns.iter().map(|key @ (column, form)| {
            texts.get(key).or(typed.get(column)).cloned().unwrap_or_else(|| match form {
                Form::Written | Form::Verbatim => {
                    Column::Plain(new_null_array(&DataType::Utf8, rows))
                }
                _ => {
                    Column::Plain(new_null_array(self.table.types[*column].field.data_type(), rows))
                }
            })
        });
        Ok(columns.collect())
    }
}

/// The line that each of the ascending `fields` starts on, if the `records` start on `first_line`.
fn line_numbers(
    records: Records,
    first_line: u64,
    fields: impl Iterator<Item = usize>,
) -> Vec<u64> {
    let mut lines = Vec::with_capacity(fields.size_hint().0);
    let mut line = first_line;
    let mut counted = 0;
    for field in fields {
        let start = records.start(field);
        let between = &records.bytes[counted..start];
        line += memchr::memchr_iter(records.dialect.newline, between).count() as u64;
        counted = start;
        lines.push(line);
    }
    lines
}
