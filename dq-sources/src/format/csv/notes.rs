//! What a user should know about how a table was read.

use dq_core::names::counted;

use super::blocks::Skipped;
use super::table::CsvTable;
use crate::typing::notes_on;

pub(super) fn of(table: &CsvTable) -> Vec<String> {
    let mut notes = table.listing_notes.clone();
    notes.extend(table.columns_note.clone());
    notes.extend(skipped(table));
    if let Some(file) = table.files.iter().find(|file| file.layout.is_header_ambiguous) {
        notes.push(format!(
            "some column names in {} look like values; if its first line is a row, set `header` to false",
            file.input.name
        ));
    }
    notes.extend(notes_on(table.types.iter(), &table.options));
    notes
}

fn skipped(table: &CsvTable) -> Option<String> {
    let mut titles = 0;
    let mut footers = 0;
    let mut skipped = Skipped::default();
    for file in table.files.iter() {
        titles += file.layout.title_lines as u64;
        footers += file.footer_lines as u64;
        skipped.blanks += file.blanks_at_end;
    }
    for part in &table.parts {
        skipped += part.skipped.get().copied().unwrap_or_default();
    }
    let counts = [
        (titles, "title line"),
        (table.files.iter().filter(|file| file.has_leading_totals).count() as u64, "totals row"),
        (skipped.comments, "comment line"),
        (skipped.headers, "repeated header"),
        (skipped.blanks, "blank row"),
        (footers, "footer line"),
    ];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    let counts: Vec<_> = counts.map(|(count, noun)| counted(count, noun)).collect();
    let what = match counts.split_last()? {
        (only, []) => only.clone(),
        (last, others) => format!("{} and {last}", others.join(", ")),
    };
    let place = match &*table.files {
        [only] => only.input.name.clone(),
        files => counted(files.len() as u64, "file"),
    };
    Some(format!("skipped {what} in {place}"))
}
