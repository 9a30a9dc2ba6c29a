//! What a user should know about how a table was read.

use std::sync::atomic::Ordering::Relaxed;

use dq_core::ColumnRef;
use dq_core::names::counted;

use super::CsvTable;

/// The most columns with a stray value that get a note.
const MOST_STRAYS: usize = 3;

pub(super) fn of(table: &CsvTable) -> Vec<String> {
    let totals = table.files.iter().find(|file| file.ends_with_totals()).map(|file| {
        let name = &file.input.name;
        format!("the last row of {name} looks like totals, and is counted as data; delete it or filter it out with `where`")
    });
    let quoted = table.files.iter().find(|file| file.layout.quotes_nulls && table.options.null_values.is_none()).map(|file| {
        let name = &file.input.name;
        format!("{name} quotes every field, and \"\" is empty text; to read it as null, set `null_values` to ['']")
    });
    let doubtful = table.files.iter().find(|file| file.layout.is_header_doubtful).map(|file| {
        let name = &file.input.name;
        format!("some column names in {name} look like values; if its first line is a row, set `header` to false")
    });
    let strays =
        (0..table.types.len()).map(|index| ColumnRef::at(&table.schema, index)).filter_map(
            |column| Some(format!("`{}` is read as text: {}", column.name(), column.misfit()?)),
        );
    let of_files = table.found_notes.iter().chain(&table.columns_note).cloned();
    let of_layout = [passed_over(table), doubtful, totals, quoted].into_iter().flatten();
    of_files.chain(of_layout).chain(strays.take(MOST_STRAYS)).collect()
}

fn passed_over(table: &CsvTable) -> Option<String> {
    let titles = table.files.iter().map(|file| file.layout.title_lines as u64).sum();
    let blanks = table.parts.iter().map(|part| part.blanks.load(Relaxed));
    let blanks = blanks.chain(table.files.iter().map(|file| file.blanks_at_end)).sum();
    let counts =
        [(titles, "title line"), (blanks, "blank row")].into_iter().filter(|(count, _)| *count > 0);
    let counts: Vec<_> = counts.map(|(count, noun)| counted(count, noun)).collect();
    let place = match &*table.files {
        [only] => only.input.name.clone(),
        files => counted(files.len() as u64, "file"),
    };
    (!counts.is_empty()).then(|| format!("passed over {} in {place}", counts.join(" and ")))
}
