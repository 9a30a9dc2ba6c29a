//! Merging the columns of several files by name.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use arrow::datatypes::{DataType, Field, Schema};
use dq_core::{ColumnRef, Result, TypeName, names};

use crate::options::TableOptions;

/// The columns of a table, in the order that its files first have them.
pub(crate) struct MergedColumns {
    pub(crate) names: Vec<String>,
    /// For each file, the position of each of the table's columns in it.
    pub(crate) positions: Vec<Vec<Option<usize>>>,
}

impl MergedColumns {
    /// Names match exactly if they can, and otherwise ignoring case.
    pub(crate) fn of(files: &[Vec<&str>]) -> Self {
        let mut names: Vec<String> = Vec::new();
        let mut by_lower_case: HashMap<String, Vec<usize>> = HashMap::new();
        let mut positions: Vec<Vec<Option<usize>>> = Vec::new();
        for file in files {
            let mut here = vec![None; names.len()];
            let spelt_here = LazyCell::new(|| file.iter().copied().collect::<HashSet<_>>());
            for (position, name) in file.iter().enumerate() {
                let alike = by_lower_case.entry(name.to_lowercase()).or_default();
                let free = || alike.iter().copied().filter(|column| here[*column].is_none());
                let exact = free().find(|column| names[*column] == *name);
                match exact
                    .or_else(|| free().find(|column| !spelt_here.contains(names[*column].as_str())))
                {
                    Some(column) => here[column] = Some(position),
                    None => {
                        alike.push(names.len());
                        names.push((*name).to_owned());
                        here.push(Some(position));
                    }
                }
            }
            positions.push(here);
        }
        positions.iter_mut().for_each(|here| here.resize(names.len(), None));
        Self { names, positions }
    }

    /// A note on the columns that some files lack.
    pub(crate) fn note(
        &self,
        quote_cells: bool,
        file_name: impl Fn(usize) -> String,
    ) -> Option<String> {
        let lacks = |file: &Vec<Option<usize>>| file.contains(&None);
        let first = self.positions.iter().position(lacks)?;
        let missing: Vec<_> = self
            .names
            .iter()
            .zip(&self.positions[first])
            .filter(|(_, at)| at.is_none())
            .map(|(name, _)| name)
            .collect();
        let files =
            names::counted(self.positions.iter().filter(|file| lacks(file)).count() as u64, "file");
        // In a file with no header, the column names are really cells, so they are redacted too.
        let missing = if quote_cells {
            names::list(&missing)
        } else {
            names::counted(missing.len() as u64, "column")
        };
        Some(format!(
            "columns are missing from {files} and read as null there; {} lacks {missing}",
            file_name(first),
        ))
    }

    /// The type that `options` declare for each column.
    pub(crate) fn declared(&self, options: &TableOptions) -> Result<Vec<Option<TypeName>>> {
        let schema = Schema::new(
            self.names
                .iter()
                .map(|name| Field::new(name, DataType::Null, true))
                .collect::<Vec<_>>(),
        );
        // A search for each name would be quadratic where a wide table declares all its types.
        let mut only_one_named = HashMap::new();
        for (column, name) in self.names.iter().enumerate() {
            only_one_named.entry(name).and_modify(|only| *only = None).or_insert(Some(column));
        }
        let mut declared = vec![None; self.names.len()];
        for (name, type_name) in &options.types {
            let column = match only_one_named.get(name) {
                Some(Some(column)) => *column,
                _ => {
                    let found = ColumnRef::find(&schema, name);
                    found.map_err(|error| error.within("in `types`".into()))?.stored_in().0
                }
            };
            declared[column] = Some(type_name.clone());
        }
        Ok(declared)
    }
}
