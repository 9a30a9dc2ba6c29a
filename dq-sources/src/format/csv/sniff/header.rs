//! Telling a file's header from the title and the comments above it.

use std::collections::HashSet;

use super::sample::{Line, Sample, SampleCell, ValueKind, looks_like_comment};
use crate::typing::is_null_word;

/// How far down a header is looked for below a title that is as wide as the table.
const MAX_FULL_TITLE_LINES: usize = 10;

/// Which of a sample's lines is the header.
#[derive(Clone, Copy)]
pub(super) struct HeaderChoice {
    pub(super) line: usize,
    /// A later line that could as well be the header, or the end of it.
    pub(super) alternative: Option<usize>,
}

impl HeaderChoice {
    pub(super) const FIRST: Self = Self { line: 0, alternative: None };
}

/// Chooses the first line, unless there is good evidence that it is a title. Mistaking a short
/// header for a title would turn a row into column names.
pub(super) fn find(sample: &Sample) -> HeaderChoice {
    let full = sample.lines.iter().filter(|line| sample.is_full(line));
    let fullest = full.map(|line| line.filled().count()).max().unwrap_or(0);
    // One name may be empty, because pandas does not name its index.
    let is_complete = |line: &Line| {
        let names = line.filled().count() + usize::from(line.cells[0].text.is_empty());
        sample.is_full(line) && names >= fullest
    };
    let mut choice = match sample.lines.iter().position(is_complete) {
        None => HeaderChoice::FIRST,
        Some(_) if has_unnamed_index(sample) => HeaderChoice::FIRST,
        Some(0) => below_full_title(&sample.lines, is_complete),
        Some(line) => below_short_title(sample, line, fullest),
    };
    let next = choice.line + 1;
    if sample.lines.get(next).is_some_and(Line::is_rule) {
        return HeaderChoice { alternative: None, ..choice };
    }
    if choice.alternative.is_none() && sample.lines.get(next..).is_some_and(starts_with_units) {
        choice.alternative = Some(next);
    }
    if sample.lines.get(next..).is_some_and(starts_with_second_level) {
        choice.alternative = Some(next + 1);
    }
    choice
}

/// Whether the first line names only the last columns, as pandas does with an index of several levels.
fn has_unnamed_index(sample: &Sample) -> bool {
    let [first, second, ..] = sample.lines.as_slice() else { return false };
    first.cells[0].text.is_empty()
        && first.empty_at_end() == 0
        && sample.is_full(first)
        && periods(second) == 0
        && !typed_columns(&sample.lines).is_empty()
}

/// Whether `lines` continue a two-level pandas header: the second level's names, and then a line
/// with only the index's name.
fn starts_with_second_level(lines: &[Line]) -> bool {
    let [names, index, rows @ ..] = lines else { return false };
    let is_above_values = |field: usize| {
        names.cells[field].value_kind() == ValueKind::Text && kind_of_column(rows, field).is_some()
    };
    names.width() > 1
        && index.width() == names.width()
        && index.empty_at_end() + 1 == index.width()
        && index.cells[0].value_kind() == ValueKind::Text
        && (1..names.width()).all(is_above_values)
}

/// Whether the first of `lines` holds units, such as `kg`: it has words, and no values, in the
/// typed columns. The same word in all of them is more likely a marker for missing values.
fn starts_with_units(lines: &[Line]) -> bool {
    let [first, rows @ ..] = lines else { return false };
    if first.typed().count() > 0 || first.starts_with_hash {
        return false;
    }
    let typed = (0..first.width()).filter(|field| kind_of_column(rows, *field).is_some());
    let texts: HashSet<_> = typed.map(|field| first.cells[field].text.as_str()).collect();
    texts.len() > 1 && texts.iter().any(|text| !is_null_word(text.as_bytes()))
}

/// Chooses between the first line and `line`, which is the first with all its fields filled in.
fn below_short_title(sample: &Sample, line: usize, fullest: usize) -> HeaderChoice {
    let title = &sample.lines[..line];
    let header = &sample.lines[line];
    let has_single_cells = title.iter().all(|line| line.filled().count() == 1);
    let is_set_apart = header.follows_blank
        || title.iter().all(|line| line.cells[0].text.starts_with('#'))
        || (fullest > 2 && has_single_cells);
    let typed = header.typed().count();
    let filled = header.filled().count();
    let has_some_names = typed == 0 || (typed < filled && has_single_cells);
    let has_periods = periods(header) >= if is_set_apart { 1 } else { 2 }
        && sample.lines.get(line + 1).is_none_or(|row| periods(row) == 0);
    let has_names = !typed_columns(&sample.lines[line..]).is_empty();
    if has_names || has_periods || (is_set_apart && has_some_names) {
        return HeaderChoice { line, alternative: None };
    }
    let lacks_names = sample.is_full(&title[0]) && title[0].filled().count() + 2 <= fullest;
    HeaderChoice { line: 0, alternative: (lacks_names && typed == 0).then_some(line) }
}

/// Chooses the header when the first line is full, since a title such as `Exported by,Ann` may be.
fn below_full_title(lines: &[Line], is_complete: impl Fn(&Line) -> bool) -> HeaderChoice {
    if !typed_columns(lines).is_empty() {
        return HeaderChoice::FIRST;
    }
    let later = (1..lines.len().min(MAX_FULL_TITLE_LINES + 1))
        .filter(|line| is_complete(&lines[*line]) && has_distinct_names(&lines[*line]))
        .map(|line| (line, typed_columns(&lines[line..])))
        .find(|(_, columns)| !columns.is_empty());
    let Some((line, columns)) = later else { return HeaderChoice::FIRST };

    // Each of these suggests that the line is a header, and not a row of invalid values.
    let is_set_apart = lines[line].follows_blank && !lines[line + 1].follows_blank;
    let names_several_columns = columns.len() > 1;
    let has_label = lines[0].cells.iter().any(|cell| cell.text.ends_with(':'))
        || (lines[0].typed().count() > 0 && periods(&lines[0]) == 0);
    let reasons = [is_set_apart, names_several_columns, has_label].map(usize::from).iter().sum();

    let is_like_a_row = |above: &Line| {
        let has_kind = |(field, value_kind): &(usize, ValueKind)| {
            above.cells.get(*field).is_some_and(|cell| cell.value_kind() == *value_kind)
        };
        columns.iter().all(has_kind)
    };
    let has_rows_above = lines[1..line].iter().any(is_like_a_row);
    match (reasons, has_rows_above) {
        (0usize, _) | (1, true) => HeaderChoice::FIRST,
        (2.., false) => HeaderChoice { line, alternative: None },
        _ if line == 1 && is_set_apart => HeaderChoice { line, alternative: None },
        _ => HeaderChoice { line: 0, alternative: Some(line) },
    }
}

/// The columns that have a name in the first of `lines` and only typed values below it. It is empty
/// if that line has a typed value.
fn typed_columns(lines: &[Line]) -> Vec<(usize, ValueKind)> {
    let [names, rows @ ..] = lines else { return Vec::new() };
    if names.typed().count() > 0 {
        return Vec::new();
    }
    let named =
        (0..names.width()).filter(|field| !is_null_word(names.cells[*field].text.as_bytes()));
    named.filter_map(|field| Some((field, kind_of_column(rows, field)?))).collect()
}

/// The kind of the first value in column `field`, if all its values in `rows` are typed.
fn kind_of_column(rows: &[Line], field: usize) -> Option<ValueKind> {
    // A note below the table has a single field.
    let rows = rows.iter().filter(|row| !row.starts_with_hash && row.width() * 2 > rows[0].width());
    let cells = rows.filter_map(|row| row.cells.get(field));
    let mut kinds =
        cells.filter(|it| !is_null_word(it.text.as_bytes())).map(SampleCell::value_kind);
    let first = kinds.next().filter(|value_kind| value_kind.is_typed())?;
    kinds.all(ValueKind::is_typed).then_some(first)
}

fn has_distinct_names(line: &Line) -> bool {
    let mut seen = HashSet::new();
    !line.is_rule() && line.filled().all(|cell| seen.insert(&cell.text))
}

/// How many fields are years or dates that head columns, as in `Country,1990,1991`. It is 0 if the
/// line has any other typed value.
fn periods(line: &Line) -> usize {
    let is_year = |text: &str| text.parse().is_ok_and(|year: u32| (1800..2200).contains(&year));
    let are_periods =
        line.typed().all(|cell| is_year(&cell.text) || cell.value_kind() == ValueKind::Date);
    let has_name_first = !line.cells[0].value_kind().is_typed();
    if are_periods && has_name_first && has_distinct_names(line) { line.typed().count() } else { 0 }
}

/// What the last of the lines that start with `#` at the top of a file is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HashLine {
    Comment,
    /// As in `#id,name`.
    Header,
    Either,
}

/// Classifies the last of the `above` lines, which start with `#`. `sample` starts after them, and
/// `header` is the index of its header.
pub(super) fn last_hash_line(
    bytes: &[u8],
    above: &[Line],
    sample: &Sample,
    header: usize,
) -> HashLine {
    let looks_like_comment = |line: &Line| looks_like_comment(&bytes[line.bytes.clone()]);
    let could_be_rows =
        above.iter().filter(|line| sample.is_full(line) && !looks_like_comment(line));
    if sample.width > 1 && could_be_rows.count() > 1 {
        return HashLine::Either;
    }
    let (Some(last), Some(next)) = (above.last(), sample.lines.first()) else {
        return HashLine::Comment;
    };
    let is_next_a_header =
        !typed_columns(&sample.lines).is_empty() || (looks_like_comment(last) && periods(next) > 1);
    if header > 0 || !sample.is_full(last) || next.follows_blank || is_next_a_header {
        HashLine::Comment
    } else if next.typed().count() > 0 || !looks_like_comment(last) {
        HashLine::Header
    } else if sample.width == 1 {
        HashLine::Comment
    } else {
        HashLine::Either
    }
}
