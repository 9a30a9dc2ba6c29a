//! Files in Hive-style `key=value` folders, as a table with a column for each key.

mod keys;
mod table;

use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{DataType, Schema};
use dq_core::names::{counted, grouped};
use dq_core::{Environment, Result, Source, SqlEngine, Zone, Zones};

use self::table::Partitioned;
use crate::locate::Listed;
use crate::{TableOptions, files};

/// The filters that the rows will have to pass.
#[derive(Clone)]
pub(crate) struct Sieve {
    pub(crate) filters: Vec<String>,
    pub(crate) engine: Arc<dyn SqlEngine>,
    pub(crate) environment: Environment,
}

impl fmt::Debug for Sieve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.filters.fmt(f)
    }
}

impl Sieve {
    /// `values` has those of each column of `schema`, for each of `files`.
    pub(crate) fn may_match(
        &self,
        schema: &Schema,
        values: &[ArrayRef],
        files: usize,
    ) -> BooleanBuffer {
        // A time means nothing until it is put in the run's zone.
        let of_column = |column: usize| {
            (!matches!(values[column].data_type(), DataType::Timestamp(..)))
                .then(|| Zone::Exact(values[column].clone()))
        };
        let zones = Zones { parts: files, of_column: &of_column };
        let narrow = |all, sql: &String| {
            &all & &self.engine.may_match(sql, schema, &zones, &self.environment)
        };
        self.filters.iter().fold(BooleanBuffer::new_set(files), narrow)
    }
}

pub(crate) fn open(listed: Vec<Listed>, options: &TableOptions) -> Result<Arc<dyn Source>> {
    let mut keys = keys::of(&listed, options)?;
    loop {
        let mut kept: Vec<Listed> = match options.sieve.as_ref().filter(|_| !keys.is_empty()) {
            Some(sieve) => {
                let (fields, values): (Vec<_>, Vec<_>) =
                    keys.iter().map(|key| (key.field.clone(), key.values.clone())).unzip();
                sieve
                    .may_match(&Schema::new(fields), &values, listed.len())
                    .set_indices()
                    .map(|file| listed[file].clone())
                    .collect()
            }
            None => listed.clone(),
        };
        // One file tells the columns of the empty table.
        if !kept.iter().any(files::may_be_table) {
            kept.extend(listed.iter().rfind(|file| files::may_be_table(file)).cloned());
        }
        let skipped = listed.len() - kept.len();
        let note = || {
            format!(
                "skipped {} of {}, in folders that the filter rules out",
                grouped(skipped as u64),
                counted(listed.len() as u64, "file")
            )
        };
        let mut of_files = options.clone();
        of_files.types.retain(|(column, _)| !keys.iter().any(|key| key.is_called(column)));
        let table = files::open(&kept, Vec::from_iter((skipped > 0).then(note)), &of_files)?;

        // A column that the files hold is read from them, since the folders' names may be wrong.
        let (before, schema) = (keys.len(), table.schema());
        keys.retain(|key| !schema.fields().iter().any(|field| key.is_called(field.name())));
        if keys.len() == before || (skipped == 0 && of_files.types.len() == options.types.len()) {
            let names = listed.into_iter().map(|file| file.input.name);
            return Ok(if keys.is_empty() {
                table
            } else {
                Arc::new(Partitioned::new(table, keys.into(), Arc::new(names.zip(0..).collect())))
            });
        }
    }
}
