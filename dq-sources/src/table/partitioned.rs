//! A table of files with their partition columns filled in. A partition column that no file stores
//! comes after the files' own columns.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, UInt32Array, new_null_array};
use arrow::compute::take;
use arrow::datatypes::{Schema, SchemaRef};
use dq_core::unify::widen;
use dq_core::{
    Batch, Batches, Coded, Column, ColumnStatistics, Dictionary, Form, Request, Result, Source,
    TableInput,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::fill::{Fill, FillPlan};
use crate::schema::MergedColumns;

/// How the readers' notes about absent columns start.
const MISSING_COLUMNS: &str = "columns are missing from";

pub(super) struct Partitioned {
    files: Arc<dyn Source>,
    plan: Arc<FillPlan>,
    /// For each of the plan's fills, the index of its column in the table.
    filled: Vec<usize>,
    /// How many of the columns are stored in some file.
    width: usize,
    schema: SchemaRef,
    notes: Vec<String>,
    quote_cells: bool,
}

/// Where one of the columns of a request comes from.
enum Origin {
    Folder(Arc<Dictionary>),
    File,
    /// The file, in a type that is too narrow for the folders' values.
    Widened(usize),
}

impl Partitioned {
    pub(super) fn new(
        files: Arc<dyn Source>,
        plan: Arc<FillPlan>,
        notes: Vec<String>,
        quote_cells: bool,
    ) -> Self {
        let stored = files.schema();
        let mut fields = stored.fields().to_vec();
        let mut filled = Vec::new();
        for Fill { key, .. } in &plan.fills {
            let field = Arc::new(key.field.clone());
            let column = key.column_in(&stored);
            filled.push(column.unwrap_or(fields.len()));
            match column {
                Some(column) => fields[column] = field,
                None => fields.push(field),
            }
        }
        let schema = Arc::new(Schema::new(fields));
        Self { files, plan, filled, width: stored.fields().len(), schema, notes, quote_cells }
    }

    fn entry(&self, file: Option<&str>) -> usize {
        file.and_then(|name| self.plan.entries.get(name)).copied().unwrap_or_default()
    }

    fn fill(&self, column: usize) -> Option<&Fill> {
        Some(&self.plan.fills[self.filled.iter().position(|filled| *filled == column)?])
    }

    /// The columns that a file takes from its folders, each with its text.
    fn texts(&self, entry: usize) -> impl Iterator<Item = (usize, Option<String>)> {
        let needed = self.plan.fills.iter().zip(&self.filled);
        needed.filter(move |(fill, _)| fill.is_needed[entry]).map(move |(fill, column)| {
            let texts = &fill.key.texts;
            (*column, texts.is_valid(entry).then(|| texts.value(entry).to_owned()))
        })
    }

    fn origin(&self, column: usize, form: Form, entry: usize) -> Result<Origin> {
        let Some(Fill { key, is_needed }) = self.fill(column) else { return Ok(Origin::File) };
        if column < self.width && !is_needed[entry] {
            let is_typed = !matches!(form, Form::Written | Form::Verbatim);
            return Ok(if is_typed { Origin::Widened(column) } else { Origin::File });
        }
        let value: ArrayRef = match form {
            Form::Written if key.values.is_null(entry) => new_null_array(key.texts.data_type(), 1),
            Form::Written | Form::Verbatim => Arc::new(key.texts.slice(entry, 1)),
            _ => key.values.slice(entry, 1),
        };
        // Code 0 means the dictionary's one value, or null if the dictionary is empty.
        Ok(Origin::Folder(Dictionary::new(value.slice(0, 1 - value.logical_null_count()))?))
    }

    fn filled_in(&self, mut batch: Batch, origins: &[Origin], entry: usize) -> Result<Batch> {
        let mut own = std::mem::take(&mut batch.columns).into_iter();
        for origin in origins {
            let column = match origin {
                Origin::Folder(value) => {
                    Some(Column::Coded(Coded::new(value.clone(), vec![0; batch.rows].into())))
                }
                Origin::File => own.next(),
                Origin::Widened(column) => {
                    own.next().map(|stored| self.widened(stored, *column)).transpose()?
                }
            };
            batch.columns.extend(column);
        }
        for row in &mut batch.rejected {
            row.fields.resize(self.schema.fields().len(), None);
            self.texts(entry).for_each(|(column, text)| row.fields[column] = text);
        }
        Ok(batch)
    }

    fn widened(&self, stored: Column, column: usize) -> Result<Column> {
        let wanted = self.schema.field(column).data_type();
        if stored.data_type() == wanted {
            return Ok(stored);
        }
        stored.map_values("partitioned", |values| widen(values, wanted))
    }
}

impl Source for Partitioned {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn parts(&self) -> usize {
        self.files.parts()
    }

    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>> {
        let entry = self.entry(self.file(part));
        let mut origins = Vec::new();
        let mut of_files = request.clone();
        of_files.columns.clear();
        for (column, form) in request.columns.iter().copied() {
            let origin = self.origin(column, form, entry)?;
            if !matches!(origin, Origin::Folder(_)) {
                of_files.columns.push((column, form));
            }
            origins.push(origin);
        }
        let batches = self.files.read(part, &of_files)?;
        Ok(Box::new(batches.map(move |batch| self.filled_in(batch?, &origins, entry))))
    }

    fn wrapped(&self) -> Option<&dyn Source> {
        Some(self.files.as_ref())
    }

    fn row_count(&self) -> Option<u64> {
        self.files.row_count()
    }

    fn null_count(&self, column: usize) -> Option<u64> {
        self.fill(column).is_none().then(|| self.files.null_count(column))?
    }

    fn column_statistics(&self, column: usize) -> Option<ColumnStatistics> {
        let Some(fill) = self.fill(column) else { return self.files.column_statistics(column) };
        if column < self.width {
            return None;
        }
        let entries = UInt32Array::from_iter_values(
            (0..self.parts()).map(|part| self.entry(self.file(part)) as u32),
        );
        take(&fill.key.values, &entries, None).ok().map(ColumnStatistics::Constant)
    }

    fn settled(&self) -> Result<Option<Arc<dyn Source>>> {
        Ok(self.files.settled()?.map(|files| {
            Arc::new(Self::new(files, self.plan.clone(), self.notes.clone(), self.quote_cells)) as _
        }))
    }

    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        let with_keys = |(name, own): (String, SchemaRef)| {
            let mut fields = own.fields().to_vec();
            for (Fill { key, .. }, column) in self.plan.fills.iter().zip(&self.filled) {
                let field = self.schema.fields()[*column].clone();
                match key.column_in(&own) {
                    // A column of text files has one type in all of them.
                    Some(at) if self.is_text() => {
                        fields[at] = Arc::new(key.field.clone().with_name(own.field(at).name()));
                    }
                    Some(_) => {}
                    None => fields.insert(fields.len().min(*column), field),
                }
            }
            (name, Arc::new(Schema::new(fields)))
        };
        self.files.file_schemas().into_iter().map(with_keys).collect()
    }

    fn inputs(&self) -> Result<Vec<TableInput>> {
        let mut inputs = self.files.inputs()?;
        // The folders' values are part of the digest, since the same file elsewhere gives different
        // rows.
        for input in &mut inputs {
            let texts = self.texts(self.entry(Some(&input.name)));
            let texts: Vec<_> = texts.map(|(_, text)| text).collect();
            if texts.is_empty() {
                continue;
            }
            let values = format!("{texts:?}");
            input.digest = input.digest.map(|digest| xxh3_64_with_seed(values.as_bytes(), digest));
            input.version = input.version.take().map(|version| format!("{version} {values}"));
        }
        Ok(inputs)
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = [self.notes.clone(), self.files.notes()].concat();
        // The reader's note on missing columns is rebuilt, since it does not know which are filled
        // in.
        if self.filled.iter().any(|column| *column < self.width) {
            notes.retain(|note| !note.starts_with(MISSING_COLUMNS));
            let files = self.file_schemas();
            let names = files.iter().map(|(_, schema)| {
                schema.fields().iter().map(|field| field.name().as_str()).collect::<Vec<_>>()
            });
            notes.extend(
                MergedColumns::of(&names.collect::<Vec<_>>())
                    .note(self.quote_cells, |file| files[file].0.clone()),
            );
        }
        notes
    }
}
