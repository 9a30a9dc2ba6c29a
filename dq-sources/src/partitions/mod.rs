//! Files in Hive-style `key=value` folders, as a table with a column for each key.
//!
//! A file that stores a column of a key's name keeps its own values, since its folder's name may be
//! wrong. So a filter on a key skips files only if none of the table's files stores that key.

mod fill;
mod keys;
mod ruled_out;
mod table;

use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{DataType, Schema};
use dq_core::names::{counted, grouped};
use dq_core::{ColumnStatistics, Environment, PruningStatistics, Result, Source, SqlEngine};

use self::fill::Plan;
use self::keys::Key;
use self::ruled_out::RuledOut;
use self::table::Partitioned;
use crate::locate::{Listed, Listing};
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
                .then(|| ColumnStatistics::Constant(values[column].clone()))
        };
        let statistics = PruningStatistics { parts: files, of_column: &of_column };
        let narrow = |all, sql: &String| {
            &all & &self.engine.may_match(sql, schema, &statistics, &self.environment)
        };
        self.filters.iter().fold(BooleanBuffer::new_set(files), narrow)
    }
}

pub(crate) fn open(listing: Listing, options: &TableOptions) -> Result<Arc<dyn Source>> {
    let keys = keys::of(&listing.files, options)?;
    if keys.is_empty() {
        return files::open(&listing.files, listing.notes, options);
    }
    // These are the keys that no file is known to store. Each turn that finds one starts again.
    let mut in_folders_only: Vec<&Key> = keys.iter().collect();
    let mut ruled_out = RuledOut::new(&listing.files, &keys, options);
    loop {
        let is_kept = kept_by_filters(&listing.files, &in_folders_only, options);
        let kept = listing.files.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept);
        let kept: Vec<Listed> = kept.map(|(file, _)| file.clone()).collect();
        let mut of_files = options.clone();
        of_files.types.retain(|(name, _)| !in_folders_only.iter().any(|key| key.is_called(name)));
        let table = files::open(&kept, Vec::new(), &of_files)?;

        let (before, schema) = (in_folders_only.len(), table.schema());
        let skipped = listing.files.len() - kept.len();
        in_folders_only.retain(|key| key.column_in(&schema).is_none());
        if in_folders_only.len() == before {
            ruled_out.look_into(&is_kept)?;
            in_folders_only.retain(|key| !ruled_out.stores(key));
        }
        let relied_on_folders = skipped > 0 || of_files.types.len() < options.types.len();
        if in_folders_only.len() < before && relied_on_folders {
            continue;
        }

        let mut notes = listing.notes.clone();
        if skipped > 0 {
            let all = counted(listing.files.len() as u64, "file");
            let skipped = grouped(skipped as u64);
            notes.push(format!("skipped {skipped} of {all}, in folders that the filter rules out"));
            notes.extend(ruled_out.note());
        }
        let reopen = |as_text: &[String]| {
            as_text.iter().try_for_each(|column| of_files.declare(column, "string"))?;
            files::open(&kept, Vec::new(), &of_files)
        };
        let (table, plan) = Plan::of(table, &listing.files, &keys, options, reopen)?;
        return Ok(Arc::new(Partitioned::new(table, Arc::new(plan), notes, options.quote_cells)));
    }
}

/// For each file, whether the filters could match its rows, going by `keys` alone.
fn kept_by_filters(files: &[Listed], keys: &[&Key], options: &TableOptions) -> Vec<bool> {
    let typed = keys.iter().filter(|key| key.misfits.is_empty());
    let (fields, values): (Vec<_>, Vec<_>) =
        typed.map(|key| (key.field.clone(), key.values.clone())).unzip();
    let Some(sieve) = options.sieve.as_ref().filter(|_| !fields.is_empty()) else {
        return vec![true; files.len()];
    };
    let mut is_kept: Vec<bool> =
        sieve.may_match(&Schema::new(fields), &values, files.len()).iter().collect();
    // One file tells the columns of the empty table.
    if !files.iter().zip(&is_kept).any(|(file, is_kept)| *is_kept && files::may_be_table(file))
        && let Some(last) = files.iter().rposition(files::may_be_table)
    {
        is_kept[last] = true;
    }
    is_kept
}
