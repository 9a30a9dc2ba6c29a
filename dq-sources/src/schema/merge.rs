//! One schema for a table whose files, or whose server, have types of their own.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use dq_core::schema::{UNREADABLE, UUID_TEXT, describe};
use dq_core::unify::common_type;
use dq_core::{Result, TypeName, uuids};

use super::columns::MergedColumns;
use crate::options::TableOptions;

/// The columns of all the files, each in its declared type or in one that holds all its values.
pub(crate) struct MergedSchema {
    pub(crate) schema: SchemaRef,
    /// For each file, the position of each of the table's columns in it.
    pub(crate) positions: Vec<Vec<Option<usize>>>,
    pub(crate) notes: Vec<String>,
}

impl MergedSchema {
    /// `files` has the name and the canonical schema of each file.
    pub(crate) fn of(files: &[(&str, &Schema)], options: &TableOptions) -> Result<Self> {
        let names: Vec<Vec<&str>> = files
            .iter()
            .map(|(_, schema)| schema.fields().iter().map(|field| field.name().as_str()).collect())
            .collect();
        let columns = MergedColumns::of(&names);
        let mut notes =
            Vec::from_iter(columns.note(options.quote_cells, |file| files[file].0.to_owned()));
        let mut fields = Vec::new();
        let mut widened = Vec::new();
        for (column, declared) in columns.declared(options)?.into_iter().enumerate() {
            let stored = files.iter().zip(&columns.positions);
            let stored: Vec<_> = stored
                .filter_map(|((name, schema), positions)| {
                    Some((*name, schema.field(positions[column]?)))
                })
                .collect();
            let field = field(&columns.names[column], &stored, declared.as_ref())?;
            let differs = |(_, other): &(&str, &Field)| {
                !other.data_type().is_null()
                    && describe(other.data_type()) != describe(field.data_type())
            };
            if declared.is_none()
                && !field.metadata().contains_key(UNREADABLE)
                && stored.iter().any(differs)
            {
                widened.push(field.name().clone());
            }
            fields.push(field);
        }
        if !widened.is_empty() {
            notes.push(format!(
                "the files differ in the type of {}; the widest is used",
                dq_core::names::list(&widened)
            ));
        }
        Ok(Self { schema: Arc::new(Schema::new(fields)), positions: columns.positions, notes })
    }
}

fn field(name: &str, stored: &[(&str, &Field)], declared: Option<&TypeName>) -> Result<Field> {
    let mut common = DataType::Null;
    let mut problem = None;
    for (file, field) in stored {
        problem = problem.or_else(|| field.metadata().get(UNREADABLE).cloned());
        match common_type(&common, field.data_type()) {
            Some(wider) => common = wider,
            None => {
                let here = describe(field.data_type());
                let elsewhere = describe(&common);
                problem.get_or_insert(format!("is {here} in {file} but {elsewhere} in earlier files; declare its type under `types`"));
            }
        }
    }
    let typed = stored.iter().filter(|(_, field)| !field.data_type().is_null());
    let are_uuids = common == DataType::Utf8 && typed.into_iter().all(|(_, it)| uuids::is_text(it));
    let field = |data_type: DataType| {
        let mut field = Field::new(name, data_type, true);
        if are_uuids && *field.data_type() == DataType::Utf8 {
            field.metadata_mut().insert(UUID_TEXT.to_owned(), String::new());
        }
        field
    };
    Ok(match (declared, problem) {
        (Some(declared), None) if declared.matches(&common) => field(common),
        (Some(declared), _) => field(declared.data_type()?),
        (None, Some(problem)) => field(common).with_metadata([(UNREADABLE.to_owned(), problem)]),
        (None, None) => field(common),
    })
}
