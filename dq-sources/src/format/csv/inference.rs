//! Schema inference for CSV files, from a sample of their rows or from all of them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow::datatypes::{DataType, Schema};
use dq_core::{Result, TypeName};
use rayon::prelude::*;

use super::blocks::Blocks;
use super::cells::BlockColumn;
use super::error::ReadError;
use super::file::CsvFile;
use super::sizes::part_bytes;
use super::table::{CsvTable, Part};
use crate::options::TableOptions;
use crate::schema::MergedColumns;
use crate::typing::{ColumnType, Inference, Position, TypeStatistics};

/// A table up to this size is inferred from all its rows, and a larger one from this many bytes.
pub(super) const SAMPLE_BYTES: u64 = 128 << 10;

/// The type statistics of one byte range of one file.
struct RangeStatistics {
    range: Range<u64>,
    statistics: Vec<TypeStatistics>,
    /// The error that stopped the scan before the end of the range.
    error: Option<ReadError>,
}

/// The files with their columns merged by name, before any row is read.
pub(super) struct SchemaInference<'a> {
    files: &'a Arc<[CsvFile]>,
    options: &'a TableOptions,
    columns: MergedColumns,
    declared: Vec<Option<TypeName>>,
}

impl<'a> SchemaInference<'a> {
    pub(super) fn new(files: &'a Arc<[CsvFile]>, options: &'a TableOptions) -> Result<Self> {
        let named = |(position, name): (usize, &String)| {
            if name.is_empty() { format!("column_{}", position + 1) } else { name.clone() }
        };
        let names: Vec<Vec<String>> = files
            .iter()
            .map(|file| file.layout.names.iter().enumerate().map(named).collect())
            .collect();
        let columns = MergedColumns::of(
            &names
                .iter()
                .map(|names| names.iter().map(String::as_str).collect())
                .collect::<Vec<_>>(),
        );
        Ok(Self { files, options, declared: columns.declared(options)?, columns })
    }

    fn is_declared_text(&self, column: usize) -> bool {
        self.declared[column].as_ref().is_some_and(|declared| declared.matches(&DataType::Utf8))
    }

    fn ranges(&self) -> Vec<(usize, Range<u64>)> {
        let of_file = |(index, file): (usize, &CsvFile)| {
            let end = file.data.end;
            let size = part_bytes(file.width());
            file.data
                .clone()
                .step_by(size as usize)
                .map(move |start| (index, start..end.min(start + size)))
        };
        self.files.iter().enumerate().flat_map(of_file).collect()
    }

    fn scan(&self, file: usize, range: Range<u64>) -> Result<RangeStatistics> {
        let mut statistics = vec![TypeStatistics::default(); self.columns.names.len()];
        let mut blocks = Blocks::new(&self.files[file], range.clone(), self.options)?;
        let error = loop {
            let block = match blocks.next() {
                Ok(Some(block)) => block,
                other => break other.err(),
            };
            for (column, position) in self.columns.positions[file].iter().enumerate() {
                let Some(position) = position else { continue };
                let cells = BlockColumn::new(&block, *position, &self.files[file], self.options);
                let locate = |row| Position { file, offset: block.offset_of(cells.field(row)) };
                let is_declared = self.declared[column].is_some() && !self.is_declared_text(column);
                statistics[column].observe_all(&cells, locate, is_declared, self.options);
            }
        };
        Ok(RangeStatistics { range, statistics, error })
    }

    /// Infers the table from its first rows. Returns `None` if they have an error or an ambiguous
    /// type.
    pub(super) fn provisional(self, notes: &[String]) -> Result<Option<CsvTable>> {
        let Some(first) = self.files.iter().position(|file| !file.data.is_empty()) else {
            return Ok(None);
        };
        let data = &self.files[first].data;
        let sample = self.scan(first, data.start..data.end.min(data.start + SAMPLE_BYTES))?;
        let has_unnamed =
            self.files.iter().any(|file| file.layout.names.last().is_some_and(String::is_empty));
        if has_unnamed || !matches!(sample.error, None | Some(ReadError::Unfinished(_))) {
            return Ok(None);
        }
        let ranges = self.ranges();
        let table = self.table(&sample.statistics, ranges, false, notes)?;
        Ok((!table.types.iter().any(ColumnType::is_ambiguous)).then_some(table))
    }

    /// Infers the table from all its rows.
    pub(super) fn settled(self, notes: &[String]) -> Result<CsvTable> {
        /// Parts to scan at a time, which bounds the memory that their statistics take.
        const PARTS_AT_ONCE: usize = 64;
        let mut statistics = vec![TypeStatistics::default(); self.columns.names.len()];
        let mut parts: Vec<(usize, Range<u64>)> = Vec::new();
        for ranges in self.ranges().chunks(PARTS_AT_ONCE) {
            let guessed = |(file, range): &(usize, Range<u64>)| {
                self.scan(*file, self.files[*file].guess_records(range)?)
            };
            for ((index, _), scanned) in
                ranges.iter().zip(ranges.par_iter().map(guessed).collect::<Vec<_>>())
            {
                let file = &self.files[*index];
                let mut scanned = scanned?;
                let start = parts
                    .last()
                    .filter(|(last, _)| last == index)
                    .map_or(file.data.start, |(_, range)| range.end);
                if scanned.range.start != start {
                    scanned = self.scan(*index, start..scanned.range.end.max(start))?;
                }
                match scanned.error {
                    // The range ended inside quotes, so the unfinished record goes to the next
                    // part.
                    Some(ReadError::Unfinished(offset)) if scanned.range.end < file.data.end => {
                        scanned.range.end = offset
                    }
                    Some(error) => return Err(error.in_file(file)),
                    None => {}
                }
                statistics
                    .iter_mut()
                    .zip(scanned.statistics)
                    .for_each(|(statistics, later)| statistics.merge(later));
                parts.push((*index, scanned.range));
            }
        }
        self.table(&statistics, parts, true, notes)
    }

    fn table(
        mut self,
        statistics: &[TypeStatistics],
        parts: Vec<(usize, Range<u64>)>,
        is_settled: bool,
        notes: &[String],
    ) -> Result<CsvTable> {
        // A separator at the end of every line makes a column with no name and no values.
        let is_named = |column: usize| {
            let mut places = self.files.iter().zip(&self.columns.positions);
            places.any(|(file, positions)| {
                positions[column].is_some_and(|position| !file.layout.names[position].is_empty())
            })
        };
        let width = (0..statistics.len())
            .rfind(|column| statistics[*column].is_used || is_named(*column))
            .map_or(0, |last| last + 1);
        self.columns.names.truncate(width);
        self.columns.positions.iter_mut().for_each(|positions| positions.truncate(width));

        let locate = |position: Position| self.files[position.file].place(position.offset);
        let typed = (0..width).filter(|column| !self.is_declared_text(*column));
        let typed: Vec<_> = typed.map(|column| &statistics[column]).collect();
        let mut inference = Inference::new(&typed, self.options, &locate);
        inference.has_semicolons = self.files.iter().any(|it| it.layout.dialect.separator == b';');
        inference.is_sample = !is_settled;
        let columns = self.columns.names.iter().zip(statistics).zip(&self.declared);
        let types = columns
            .map(|((name, statistics), declared)| {
                inference.column(name, statistics, declared.as_ref())
            })
            .collect::<Result<Vec<_>>>()?;
        Ok(CsvTable {
            files: self.files.clone(),
            options: self.options.clone(),
            schema: Arc::new(Schema::new(
                types.iter().map(|column| column.field.clone()).collect::<Vec<_>>(),
            )),
            types,
            parts: parts
                .into_iter()
                .map(|(file, range)| Part { file, range, skipped: OnceLock::new() })
                .collect(),
            is_settled,
            listing_notes: notes.to_vec(),
            columns_note: self
                .columns
                .note(self.options.quote_cells, |file| self.files[file].input.name.clone()),
            positions: self.columns.positions,
        })
    }
}
