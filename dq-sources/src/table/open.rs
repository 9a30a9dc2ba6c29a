//! Opening a snapshot as a table, with a column for each key of its Hive-style `key=value` folders.
//!
//! A file that stores a column with a key's name keeps its own values, since its folder's name may
//! be wrong. So a filter on a key prunes files only if none of the table's files stores that key.

use std::sync::Arc;

use arrow::datatypes::Schema;
use dq_core::names::{counted, grouped};
use dq_core::{Result, Source};

use super::fill::FillPlan;
use super::partitioned::Partitioned;
use super::pruned::PrunedFiles;
use crate::format;
use crate::options::TableOptions;
use crate::snapshot::{DataFile, PartitionColumn, Snapshot, partition_columns};

pub(crate) fn open(snapshot: Snapshot, options: &TableOptions) -> Result<Arc<dyn Source>> {
    let keys = partition_columns(&snapshot.files, options)?;
    if keys.is_empty() {
        return format::open(&snapshot.files, snapshot.notes, options);
    }
    // The keys that no file is known to store. If one turns out to, the loop runs again.
    let mut in_folders_only: Vec<&PartitionColumn> = keys.iter().collect();
    let mut pruned = PrunedFiles::new(&snapshot.files, &keys, options);
    loop {
        let is_kept = kept_by_filters(&snapshot.files, &in_folders_only, options);
        let kept = snapshot.files.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept);
        let kept: Vec<DataFile> = kept.map(|(file, _)| file.clone()).collect();
        let mut of_files = options.clone();
        of_files.types.retain(|(name, _)| !in_folders_only.iter().any(|key| key.has_name(name)));
        let table = format::open(&kept, Vec::new(), &of_files)?;

        let before = in_folders_only.len();
        let schema = table.schema();
        let skipped = snapshot.files.len() - kept.len();
        in_folders_only.retain(|key| key.column_in(&schema).is_none());
        if in_folders_only.len() == before {
            pruned.inspect(&is_kept)?;
            in_folders_only.retain(|key| !pruned.stores(key));
        }
        let relied_on_folders = skipped > 0 || of_files.types.len() < options.types.len();
        if in_folders_only.len() < before && relied_on_folders {
            continue;
        }

        let mut notes = snapshot.notes.clone();
        if skipped > 0 {
            let all = counted(snapshot.files.len() as u64, "file");
            let skipped = grouped(skipped as u64);
            notes.push(format!("skipped {skipped} of {all}, in folders that the filter rules out"));
            notes.extend(pruned.note());
        }
        let reopen = |as_text: &[String]| {
            as_text.iter().try_for_each(|column| of_files.declare(column, "string"))?;
            format::open(&kept, Vec::new(), &of_files)
        };
        let (table, plan) = FillPlan::of(table, &snapshot.files, &keys, options, reopen)?;
        return Ok(Arc::new(Partitioned::new(table, Arc::new(plan), notes, options.quote_cells)));
    }
}

/// For each file, whether the filters could match its rows, going by `keys` alone.
fn kept_by_filters(
    files: &[DataFile],
    keys: &[&PartitionColumn],
    options: &TableOptions,
) -> Vec<bool> {
    let typed = keys.iter().filter(|key| key.invalid_files.is_empty());
    let (fields, values): (Vec<_>, Vec<_>) =
        typed.map(|key| (key.field.clone(), key.values.clone())).unzip();
    let Some(partition_filter) = options.partition_filter.as_ref().filter(|_| !fields.is_empty())
    else {
        return vec![true; files.len()];
    };
    let mut is_kept: Vec<bool> =
        partition_filter.may_match(&Schema::new(fields), &values, files.len()).iter().collect();
    // If every file is pruned, one is still opened for its schema.
    if !files.iter().zip(&is_kept).any(|(file, is_kept)| *is_kept && file.may_be_table())
        && let Some(last) = files.iter().rposition(DataFile::may_be_table)
    {
        is_kept[last] = true;
    }
    is_kept
}
