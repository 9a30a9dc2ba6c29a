//! A CSV table as a [`Source`].

use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use dq_core::{Batches, Request, Result, Source, TableInput};
use rayon::prelude::*;

use super::file::CsvFile;
use super::inference::{SAMPLE_BYTES, SchemaInference};
use super::open::open_file;
use super::table::CsvTable;
use super::{notes, reader};
use crate::options::TableOptions;
use crate::parallel::try_each;
use crate::store::{InputFile, describe_all};
use crate::typing::ColumnType;

impl CsvTable {
    pub(crate) fn open(
        inputs: Vec<InputFile>,
        notes: Vec<String>,
        options: &TableOptions,
    ) -> Result<Self> {
        let files: Arc<[CsvFile]> = try_each(inputs, |input| open_file(input, options))?.into();
        if files.iter().map(|file| file.input.len).sum::<u64>() > SAMPLE_BYTES
            && let Some(table) = SchemaInference::new(&files, options)?.provisional(&notes)?
        {
            return Ok(table);
        }
        SchemaInference::new(&files, options)?.settled(&notes)
    }
}

impl Source for CsvTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn parts(&self) -> usize {
        self.parts.len()
    }

    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>> {
        let mut reader = reader::Reader::new(self, &self.parts[part], request)?;
        Ok(Box::new(std::iter::from_fn(move || reader.next().transpose())))
    }

    fn is_text(&self) -> bool {
        true
    }

    fn rows_are_lines(&self) -> bool {
        !self.options.is_from_workbook
    }

    fn is_provisional(&self) -> bool {
        !self.is_settled
    }

    fn settled(&self) -> Result<Option<Arc<dyn Source>>> {
        let settle = || {
            Ok(Arc::new(
                SchemaInference::new(&self.files, &self.options)?.settled(&self.listing_notes)?,
            ) as _)
        };
        self.is_provisional().then(settle).transpose()
    }

    fn file(&self, part: usize) -> Option<&str> {
        Some(&self.files[self.parts[part].file].input.name)
    }

    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        let schema_of = |(file, positions): (&CsvFile, &Vec<Option<usize>>)| {
            let mut fields: Vec<_> = positions
                .iter()
                .zip(&self.types)
                .filter_map(|(position, column)| Some(((*position)?, column.field.clone())))
                .collect();
            fields.sort_by_key(|(position, _)| *position);
            let as_spelt =
                fields.into_iter().map(|(position, field)| match &file.layout.names[position] {
                    name if name.is_empty() => field,
                    name => field.with_name(name),
                });
            (file.input.name.clone(), Arc::new(Schema::new(as_spelt.collect::<Vec<_>>())))
        };
        self.files.iter().zip(&self.positions).map(schema_of).collect()
    }

    fn inputs(&self) -> Result<Vec<TableInput>> {
        // Other files can change how this one's decimal marks, dates and null words are read.
        let fingerprints: Vec<_> = self.types.iter().map(ColumnType::fingerprint).collect();
        let files = self.parts.iter().map(|part| part.file);
        let fingerprint = format!("{} {fingerprints:?}", self.options.fingerprint());
        describe_all(self.files.par_iter().map(|file| &file.input), files, &fingerprint)
    }

    fn notes(&self) -> Vec<String> {
        notes::of(self)
    }
}
