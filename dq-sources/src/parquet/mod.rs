//! Parquet files as a table whose parts are row groups.

mod arrow_pages;
mod chunk;
mod cursor;
mod file;
mod hybrid;
mod unpack;

use crate::input::describe_all;
use dq_core::TableInput;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, new_null_array};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use dq_core::schema::{UNREADABLE, describe};
use dq_core::unify::{common_type, widen};
use dq_core::{BATCH_ROWS, Batch, Batches, Column, Error, Request, Result, Source, TypeName};
use rayon::prelude::*;

use self::cursor::Cursor;
use self::file::ParquetFile;
use crate::TableOptions;
use crate::columns::Columns;
use crate::input::Input;

pub(crate) struct ParquetTable {
    files: Vec<ParquetFile>,
    columns: Columns,
    schema: SchemaRef,
    parts: Vec<Part>,
    notes: Vec<String>,
    options: TableOptions,
}

struct Part {
    file: usize,
    row_group: usize,
    rows: u64,
    /// The rows of the file that come before.
    before: u64,
}

impl ParquetTable {
    pub(crate) fn open(
        inputs: Vec<Input>,
        mut notes: Vec<String>,
        options: &TableOptions,
    ) -> Result<Self> {
        let files: Vec<_> = inputs.into_par_iter().map(ParquetFile::open).collect();
        let files = files.into_iter().collect::<Result<Vec<_>>>()?;
        let names: Vec<Vec<&str>> = files
            .iter()
            .map(|file| file.schema.fields().iter().map(|field| field.name().as_str()).collect())
            .collect();
        let columns = Columns::of(&names);
        notes.extend(columns.note(|file| files[file].input.name.clone()));
        let declared = columns.declared(options)?.into_iter().enumerate();
        let fields = declared
            .map(|(column, declared)| field(&files, &columns, column, declared))
            .collect::<Result<Vec<_>>>()?;

        let mut parts = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let mut before: u64 = 0;
            for (row_group, rows) in
                file.row_counts.iter().copied().enumerate().filter(|(_, rows)| *rows > 0)
            {
                parts.push(Part { file: index, row_group, rows, before });
                before += rows;
            }
        }
        Ok(Self {
            files,
            columns,
            schema: Arc::new(Schema::new(fields)),
            parts,
            notes,
            options: options.clone(),
        })
    }

    /// `column` of `file` in the table's type.
    fn conformed(&self, file: &ParquetFile, field: &Field, column: Column) -> Result<Column> {
        let wanted = field.data_type();
        if column.data_type() == wanted {
            return Ok(column);
        }
        let convert = |array: &ArrayRef| {
            let converted = widen(array, wanted)?;
            // A declared type may be narrower than the stored one, and a cast rounds in silence.
            let may_round = *array.data_type() != DataType::Utf8
                && *wanted != DataType::Utf8
                && !wanted.is_floating()
                && common_type(array.data_type(), wanted).as_ref() != Some(wanted);
            if may_round && &widen(&converted, array.data_type())? != array {
                return Err(Error::Invalid("a value would be changed".into()));
            }
            Ok(converted)
        };
        column.map_values("conformed", convert).map_err(|error| {
            let cause =
                if self.options.quote_cells { format!(" ({error})") } else { String::new() };
            file.input.error(format!(
                "column `{}` does not fit {}{cause}; mend the data or `types`",
                field.name(),
                describe(wanted)
            ))
        })
    }
}

/// A column in the type that holds the values of all the files.
fn field(
    files: &[ParquetFile],
    columns: &Columns,
    column: usize,
    declared: Option<TypeName>,
) -> Result<Field> {
    let stored = files.iter().zip(&columns.positions).filter_map(|(file, positions)| {
        Some((file, file.schema.field(positions[column]?).data_type()))
    });
    let (mut common, mut conflict) = (DataType::Null, None);
    for (file, data_type) in stored {
        match common_type(&common, data_type) {
            Some(wider) => common = wider,
            None => {
                let (here, elsewhere) = (describe(data_type), describe(&common));
                conflict.get_or_insert(format!("is {here} in {} but {elsewhere} in earlier files; declare its type under `types`", file.input.name));
            }
        }
    }
    let field = |data_type| Field::new(&columns.names[column], data_type, true);
    Ok(match (declared, conflict) {
        (Some(declared), None) if declared.matches(&common) => field(common),
        (Some(declared), _) => field(declared.data_type()?),
        (None, Some(conflict)) => field(common).with_metadata([(UNREADABLE.to_owned(), conflict)]),
        (None, None) => field(common),
    })
}

impl Source for ParquetTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn parts(&self) -> usize {
        self.parts.len()
    }

    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>> {
        let (part, request) = (&self.parts[part], request.clone());
        let file = &self.files[part.file];
        let handle = Arc::new(std::sync::Mutex::new(file.input.open()?));
        let cursor = |(column, _): &(usize, _)| {
            let position = self.columns.positions[part.file][*column];
            position
                .map(|position| {
                    file.guarded(|| {
                        Cursor::new(
                            file,
                            &handle,
                            part.row_group,
                            position,
                            self.options.plain_parquet,
                        )
                    })
                })
                .transpose()
        };
        let mut cursors =
            request.columns.iter().map(cursor).collect::<Result<Vec<Option<Cursor>>>>()?;

        let mut done = 0;
        let mut next = move || {
            if done == part.rows {
                file.guarded(|| cursors.iter_mut().flatten().try_for_each(Cursor::finish))?;
                return file.input.verify().map(|()| None);
            }
            // A batch ends where any column's page does, so each of its columns has one encoding.
            let mut rows = (part.rows - done).min(BATCH_ROWS as u64) as usize;
            for cursor in cursors.iter_mut().flatten() {
                rows = rows.min(file.guarded(|| cursor.available())?);
            }
            let columns = cursors.iter_mut().zip(&request.columns).map(|(cursor, (column, _))| {
                match (cursor, self.schema.field(*column)) {
                    (Some(cursor), field) => {
                        self.conformed(file, field, file.guarded(|| cursor.take(rows))?)
                    }
                    (None, field) => Ok(Column::Plain(new_null_array(field.data_type(), rows))),
                }
            });
            let batch = Batch::new(columns.collect::<Result<_>>()?, rows)
                .numbered_from(part.before + done + 1, &request);
            done += rows as u64;
            Ok(Some(batch))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    fn column_sets(&self) -> usize {
        usize::MAX
    }

    fn row_count(&self) -> Option<u64> {
        self.parts.iter().try_fold(0u64, |sum, part| sum.checked_add(part.rows))
    }

    fn null_count(&self, column: usize) -> Option<u64> {
        let of_part = |part: &Part| match self.columns.positions[part.file][column] {
            Some(position) => self.files[part.file]
                .null_count(part.row_group, position)
                .filter(|nulls| *nulls <= part.rows),
            None => Some(part.rows),
        };
        self.parts.iter().map(of_part).sum()
    }

    fn file(&self, part: usize) -> Option<&str> {
        Some(&self.files[self.parts[part].file].input.name)
    }

    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        self.files.iter().map(|file| (file.input.name.clone(), file.schema.clone())).collect()
    }

    fn inputs(&self) -> Result<Vec<TableInput>> {
        let files: Vec<_> = self.parts.iter().map(|part| part.file).collect();
        describe_all(self.files.par_iter().map(|file| &file.input), &files, &self.options.reading())
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
