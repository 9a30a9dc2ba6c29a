//! Reading the parts of a JSON table as batches.

use std::collections::BTreeMap;

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::compute::nullif;
use arrow::datatypes::SchemaRef;
use dq_core::schema::describe;
use dq_core::{
    Batch, Batches, Column, Error, Form, Message, Rejected, Request, Result, Source, TableInput,
};
use rayon::prelude::*;

use super::column::{JsonColumn, Values, texts, values_of};
use super::error::error_at_line;
use super::records::{Chunk, Record, members};
use super::value::Json;
use crate::options::TableOptions;
use crate::store::{InputFile, describe_all};

pub(crate) struct JsonTable {
    /// Each file, with the columns that it has.
    pub(super) files: Vec<(InputFile, SchemaRef)>,
    /// Each chunk, with the index of its file.
    pub(super) parts: Vec<(usize, Chunk)>,
    pub(super) schema: SchemaRef,
    pub(super) columns: Vec<JsonColumn>,
    pub(super) rows_are_lines: bool,
    pub(super) notes: Vec<String>,
    pub(super) options: TableOptions,
}

/// The first problem in each row that has an invalid value, by the row's index in its batch.
type InvalidRows = BTreeMap<usize, Message>;

impl JsonTable {
    /// Builds a batch. `first` is the row number of the first of the `records` in its file.
    fn batch(
        &self,
        input: &InputFile,
        records: &[Record],
        first: u64,
        request: &Request,
    ) -> Result<Batch> {
        let objects =
            records.iter().map(|record| members(input, record)).collect::<Result<Vec<_>>>()?;
        let mut invalid = InvalidRows::new();

        // Rows that are quarantined are the same whichever columns are asked for.
        let declared =
            (0..self.columns.len()).filter(|it| self.columns[*it].column_type.is_declared);
        let checked: Vec<_> = declared.filter(|_| self.options.set_aside_misfits).collect();
        let mut wanted = request.columns.clone();
        wanted.extend(checked.iter().map(|column| (*column, Form::Typed)));
        let of_wanted: Vec<_> = wanted.iter().map(|(column, _)| &self.columns[*column]).collect();
        let mut columns = Vec::new();
        for ((column, form), cells) in wanted.iter().zip(values_of(&objects, &of_wanted)) {
            let array = self.array(input, *column, *form, &cells, &mut invalid)?;
            columns.push(Column::Plain(array));
        }
        columns.truncate(request.columns.len());

        let position =
            |row: usize| if self.rows_are_lines { records[row].line } else { first + row as u64 };
        let Some((row, problem)) = invalid.first_key_value() else {
            let mut batch = Batch::new(columns, records.len());
            batch.positions =
                (0..records.len()).filter(|_| request.positions).map(position).collect();
            return Ok(batch);
        };
        if checked.is_empty() {
            return Err(error_at_line(
                input,
                records[*row].line,
                problem.clone() + "; fix it or `types`",
            ));
        }
        let keep = (0..records.len()).map(|row| !invalid.contains_key(&row)).collect();
        let mut batch = Batch::new(
            columns.iter().map(|column| column.filter(&keep)).collect::<Result<_>>()?,
            records.len() - invalid.len(),
        );
        batch.positions = keep.set_indices().filter(|_| request.positions).map(position).collect();
        let all: Vec<_> = self.columns.iter().collect();
        for (row, reason) in invalid {
            let fields = values_of(&objects[row..=row], &all)
                .into_iter()
                .map(|cells| cells[0].and_then(Json::text).map(String::from));
            batch.rejected.push(Rejected::new(position(row), fields.collect(), reason.in_full()));
        }
        Ok(batch)
    }

    /// The `cells` of one column in the `form` that is wanted.
    fn array(
        &self,
        input: &InputFile,
        column: usize,
        form: Form,
        cells: &Values,
        invalid: &mut InvalidRows,
    ) -> Result<ArrayRef> {
        let text = || texts(cells, |_| true);
        if form == Form::Verbatim {
            return Ok(text());
        }
        let typed = self.parse(input, column, cells, invalid)?;
        if form != Form::Written {
            return Ok(typed);
        }
        Ok(match typed.logical_nulls() {
            Some(nulls) => nullif(&text(), &BooleanArray::new(!nulls.inner(), None))?,
            None => text(),
        })
    }

    /// Parses the `cells` of one column, and adds the rows that do not fit its type to `invalid`.
    fn parse(
        &self,
        input: &InputFile,
        column: usize,
        cells: &Values,
        invalid: &mut InvalidRows,
    ) -> Result<ArrayRef> {
        let field = self.schema.field(column);
        let (array, rows) = self.columns[column].array(cells, &self.options).map_err(|error| {
            let column = Message::from(format!("in column `{}`, ", field.name()));
            Error::data_at(&input.name, column + error.message())
        })?;
        for row in rows {
            let text = cells[row].and_then(Json::text).unwrap_or_default();
            let problem = Message::from(format!("column `{}` holds ", field.name()))
                + self.options.quote(text.as_bytes())
                + format!(", which does not fit {}", describe(field.data_type()));
            invalid.entry(row).or_insert(problem);
        }
        Ok(array)
    }
}

impl Source for JsonTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn parts(&self) -> usize {
        self.parts.len()
    }

    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>> {
        /// A smaller batch than usual, since every row is parsed whole.
        const ROWS: usize = 4096;
        /// Limits rows times columns, since short rows that each have their own key make many null
        /// cells.
        const CELLS: usize = 4 << 20;
        let max_rows = ROWS.min(CELLS.div_ceil(self.schema.fields().len()));
        let (file, chunk) = &self.parts[part];
        let (input, _) = &self.files[*file];
        let mut rows = chunk.read(input)?;
        let request = request.clone();
        let mut next = move || {
            let first = rows.next_number();
            let records = rows.take(max_rows)?;
            (!records.is_empty()).then(|| self.batch(input, &records, first, &request)).transpose()
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    fn is_text(&self) -> bool {
        true
    }

    fn rows_are_lines(&self) -> bool {
        self.rows_are_lines
    }

    fn file(&self, part: usize) -> Option<&str> {
        Some(&self.files[self.parts[part].0].0.name)
    }

    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        self.files.iter().map(|(input, schema)| (input.name.clone(), schema.clone())).collect()
    }

    fn inputs(&self) -> Result<Vec<TableInput>> {
        let files = self.parts.iter().map(|(file, _)| *file);
        // Another file can change how this one's dates and keys are read.
        let fingerprints: Vec<_> = self.columns.iter().map(JsonColumn::fingerprint).collect();
        let fingerprint = format!("{} {fingerprints:?}", self.options.fingerprint());
        describe_all(self.files.par_iter().map(|(input, _)| input), files, &fingerprint)
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
