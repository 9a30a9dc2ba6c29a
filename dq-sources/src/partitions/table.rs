//! A table of files with the keys of their folders after its own columns.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, UInt32Array, new_null_array};
use arrow::compute::take;
use arrow::datatypes::{Schema, SchemaRef};
use dq_core::{
    Batch, Batches, Coded, Column, Dictionary, Form, Request, Result, Source, TableInput, Zone,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::keys::Key;

pub(super) struct Partitioned {
    files: Arc<dyn Source>,
    /// How many of the columns are the files' own.
    width: usize,
    keys: Arc<[Key]>,
    /// By a file's name, its entry in the keys.
    entries: Arc<HashMap<String, usize>>,
    schema: SchemaRef,
}

fn with_keys(schema: &Schema, keys: &[Key]) -> SchemaRef {
    let fields =
        schema.fields().iter().cloned().chain(keys.iter().map(|key| Arc::new(key.field.clone())));
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

impl Partitioned {
    pub(super) fn new(
        files: Arc<dyn Source>,
        keys: Arc<[Key]>,
        entries: Arc<HashMap<String, usize>>,
    ) -> Self {
        Self {
            width: files.schema().fields().len(),
            schema: with_keys(&files.schema(), &keys),
            files,
            keys,
            entries,
        }
    }

    fn entry(&self, file: Option<&str>) -> usize {
        file.and_then(|name| self.entries.get(name)).copied().unwrap_or_default()
    }

    fn texts(&self, entry: usize) -> impl Iterator<Item = Option<String>> {
        self.keys
            .iter()
            .map(move |key| key.texts.is_valid(entry).then(|| key.texts.value(entry).to_owned()))
    }

    fn value(&self, column: usize, form: Form, entry: usize) -> Option<ArrayRef> {
        let key = &self.keys[column.checked_sub(self.width)?];
        Some(match form {
            Form::Written if key.values.is_null(entry) => new_null_array(key.texts.data_type(), 1),
            Form::Written | Form::Verbatim => Arc::new(key.texts.slice(entry, 1)),
            _ => key.values.slice(entry, 1),
        })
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
        let (entry, mut of_files) = (self.entry(self.file(part)), request.clone());
        of_files.columns.retain(|(column, _)| *column < self.width);
        // Code 0 is the one value or, in an empty dictionary, null.
        let dictionary = |value: ArrayRef| Dictionary::new(value.slice(0, 1 - value.null_count()));
        let constants = request
            .columns
            .iter()
            .map(|(column, form)| self.value(*column, *form, entry).map(dictionary).transpose());
        let constants = constants.collect::<Result<Vec<_>>>()?;
        let widen = move |mut batch: Batch| {
            let mut own = std::mem::take(&mut batch.columns).into_iter();
            let column = |constant: &Option<Arc<Dictionary>>| match constant {
                Some(value) => {
                    Some(Column::Coded(Coded::new(value.clone(), vec![0; batch.rows].into())))
                }
                None => own.next(),
            };
            batch.columns = constants.iter().filter_map(column).collect();
            batch.rejected.iter_mut().for_each(|row| row.fields.extend(self.texts(entry)));
            batch
        };
        Ok(Box::new(self.files.read(part, &of_files)?.map(move |batch| batch.map(&widen))))
    }

    fn column_sets(&self) -> usize {
        self.files.column_sets()
    }

    fn row_count(&self) -> Option<u64> {
        self.files.row_count()
    }

    fn null_count(&self, column: usize) -> Option<u64> {
        (column < self.width).then(|| self.files.null_count(column))?
    }

    fn zone(&self, column: usize) -> Option<Zone> {
        let Some(key) = column.checked_sub(self.width) else { return self.files.zone(column) };
        let entries = UInt32Array::from_iter_values(
            (0..self.parts()).map(|part| self.entry(self.file(part)) as u32),
        );
        take(&self.keys[key].values, &entries, None).ok().map(Zone::Exact)
    }

    fn is_text(&self) -> bool {
        self.files.is_text()
    }

    fn rows_are_lines(&self) -> bool {
        self.files.rows_are_lines()
    }

    fn is_provisional(&self) -> bool {
        self.files.is_provisional()
    }

    fn settled(&self) -> Result<Option<Arc<dyn Source>>> {
        Ok(self
            .files
            .settled()?
            .map(|files| Arc::new(Self::new(files, self.keys.clone(), self.entries.clone())) as _))
    }

    fn file(&self, part: usize) -> Option<&str> {
        self.files.file(part)
    }

    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        self.files
            .file_schemas()
            .into_iter()
            .map(|(name, schema)| (name, with_keys(&schema, &self.keys)))
            .collect()
    }

    fn inputs(&self) -> Result<Vec<TableInput>> {
        let mut inputs = self.files.inputs()?;
        // The same bytes in another folder are other rows.
        for input in &mut inputs {
            let values =
                format!("{:?}", self.texts(self.entry(Some(&input.name))).collect::<Vec<_>>());
            input.digest = input.digest.map(|digest| xxh3_64_with_seed(values.as_bytes(), digest));
            input.version = input.version.take().map(|version| format!("{version} {values}"));
        }
        Ok(inputs)
    }

    fn notes(&self) -> Vec<String> {
        self.files.notes()
    }
}
