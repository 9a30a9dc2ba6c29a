//! Making a table of JSON files, from all their rows.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema};
use dq_core::{ColumnRef, Error, Result, names};

use super::records::{Cut, Layout, fault};
use super::shape::{MOST_KEYS, Shape};
use super::{JsonTable, members};
use crate::TableOptions;
use crate::columns::Columns;
use crate::csv::in_utf8;
use crate::input::{Input, try_each};

/// Files, or parts of one, to survey at a time. It bounds the shapes that are held.
const WAVE: usize = 64;

/// The most columns with a stray value that get a note.
const MOST_STRAYS: usize = 3;

fn of_cut(input: &Input, cut: &Cut, options: &TableOptions) -> Result<Shape> {
    let (mut rows, mut shape) = (cut.read(input)?, Shape::default());
    for record in &rows.take(usize::MAX)? {
        let place = || format!("{}, line {}", input.name, record.line);
        shape
            .observe_members(&members(input, record)?, &place, options)
            .map_err(|problem| fault(input, record.line, problem))?;
    }
    Ok(shape)
}

fn of_file(input: &Input, options: &TableOptions) -> Result<(Input, Layout, Shape)> {
    let input = in_utf8(input.clone(), options)?;
    let (layout, mut shape) = (Layout::of(&input)?, Shape::default());
    for cuts in layout.cuts.chunks(WAVE) {
        try_each(cuts, |cut| of_cut(&input, cut, options))?
            .into_iter()
            .for_each(|later| shape.merge(later));
    }
    let is_named_lines =
        [".jsonl", ".ndjson"].iter().any(|ending| input.name.to_lowercase().contains(ending));
    if layout.is_one_object && !is_named_lines && shape.wraps_a_table() {
        return Err(input.error(
            "holds one object, not a list of rows; save the rows alone (in pandas, with orient='records'), or, if it is one row, put it in [ ] or name the file .jsonl",
        ));
    }
    Ok((input, layout, shape))
}

impl JsonTable {
    pub(crate) fn open(
        inputs: Vec<Input>,
        mut notes: Vec<String>,
        options: &TableOptions,
    ) -> Result<Self> {
        let (mut files, mut parts, mut all, mut rows_are_lines) =
            (Vec::new(), Vec::new(), Shape::default(), true);
        for inputs in inputs.chunks(WAVE) {
            for (input, layout, shape) in try_each(inputs, |input| of_file(input, options))? {
                rows_are_lines &= layout.has_line_for_each;
                parts.extend(layout.cuts.into_iter().map(|cut| (files.len(), cut)));
                files.push((
                    input,
                    shape.members.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>(),
                ));
                all.merge(shape);
            }
        }
        if all.members.len() > MOST_KEYS {
            return Err(Error::Limit(format!(
                "the rows of {} have more keys than the limit of {}",
                files[0].0.name,
                names::grouped(MOST_KEYS as u64)
            )));
        }
        if all.members.is_empty() {
            return Err(files[0]
                .0
                .error("the file has no rows, and so no columns; check the job that writes it"));
        }

        let keys: Vec<&str> = all.members.iter().map(|(name, _)| name.as_str()).collect();
        let positions: HashMap<&str, usize> = keys.iter().copied().zip(0..).collect();
        if let Some((nested, _)) = options.types.iter().find(|(name, _)| {
            !positions.contains_key(name.as_str())
                && name.split_once('.').is_some_and(|(top, _)| positions.contains_key(top))
        }) {
            return Err(Error::Invalid(format!(
                "in `types`, `{nested}` is inside another column; only whole columns take a type"
            )));
        }
        let declared = Columns::of(std::slice::from_ref(&keys)).declared(options)?;
        let field = |((name, shape), declared): (&(String, Shape), &Option<dq_core::TypeName>)| {
            Ok(match declared.as_ref().map(|declared| declared.data_type()).transpose()? {
                Some(DataType::Timestamp(..)) => Field::new(name, shape.timestamp(), true),
                Some(declared) => Field::new(name, declared, true),
                None => shape.field(name, options),
            })
        };
        let schema = Arc::new(Schema::new(
            all.members.iter().zip(&declared).map(field).collect::<Result<Vec<_>>>()?,
        ));

        let mut spellings = HashSet::new();
        if let Some(other) = keys.iter().find(|key| !spellings.insert(key.trim().to_lowercase())) {
            notes.push(format!("the key `{other}` differs from another only in case or spaces, and is a column of its own"));
        }
        let strays = (0..keys.len()).map(|index| ColumnRef::at(&schema, index));
        notes.extend(
            strays
                .filter_map(|column| {
                    Some(format!("`{}` is read as text: {}", column.name(), column.misfit()?))
                })
                .take(MOST_STRAYS),
        );

        // A file with no rows says nothing against any column.
        let own = |(input, keys): (Input, Vec<String>)| {
            let columns: Vec<_> = keys.iter().map(|key| positions[key.as_str()]).collect();
            Ok((
                input,
                if keys.is_empty() { schema.clone() } else { Arc::new(schema.project(&columns)?) },
            ))
        };
        let files = files.into_iter().map(own).collect::<Result<Vec<_>>>()?;
        if let Some((input, _)) = files.iter().find(|(_, own)| own.fields().len() < keys.len()) {
            notes.push(format!(
                "columns are missing from some files, such as {}, and read as null there",
                input.name
            ));
        }
        let declared = (0..declared.len()).filter(|column| declared[*column].is_some()).collect();
        // A number in JSON has a decimal point, whatever the language of its writer.
        let mut options = options.clone();
        options.decimal = None;
        Ok(Self { files, parts, schema, declared, rows_are_lines, notes, options })
    }
}
