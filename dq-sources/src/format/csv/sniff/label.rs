//! Whether a line is labelled as a row of totals.

use super::sample::{Line, SampleCell};
use crate::typing::is_null_word;

/// What spreadsheets and reports call a row of totals.
const TOTALS: &str = "total, totals, grand total, grandtotal, overall total, subtotal, sum, \
    summe, gesamt, gesamtsumme, gesamtergebnis, insgesamt, total général, totaux, somme, \
    total general, totales, total geral, totale, totaal, eindtotaal, totalt, suma, summa, razem, \
    celkem, toplam, итого, всего, общий итог, 合计, 总计, 合計, 総計, 總計, 합계";

/// How clearly a line is labelled as totals, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Label {
    /// Such as `Total:`.
    Total,
    /// Such as `Total sales`, which could also be a name.
    MentionsTotal,
    /// No label, a null as SQL's ROLLUP gives, or one such as `All regions`.
    Neutral,
    Other,
}

impl Label {
    pub(crate) fn of(line: &Line) -> Self {
        label_cell(line).map_or(Self::Other, Self::of_cell)
    }

    pub(crate) fn of_cell(cell: &SampleCell) -> Self {
        let is_total = |text: &str| TOTALS.split(", ").any(|total| total == text);
        let text = cell.text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        let mut words = text.split(|c: char| !c.is_alphanumeric());
        let starts_with_all = matches!(words.clone().next(), Some("all" | "overall" | "σ"));
        if is_total(&text) {
            Self::Total
        } else if words.any(is_total) {
            Self::MentionsTotal
        } else if starts_with_all || is_null_word(cell.text.as_bytes()) {
            Self::Neutral
        } else {
            Self::Other
        }
    }
}

/// A field that says `Total`, or else the first.
pub(crate) fn label_cell(line: &Line) -> Option<&SampleCell> {
    /// A longer text is not a label.
    const MAX_BYTES: usize = 60;
    let short = line.filled().filter(|cell| cell.text.len() <= MAX_BYTES);
    let says_total = short.filter(|cell| Label::of_cell(cell) < Label::Neutral);
    says_total.min_by_key(|cell| Label::of_cell(cell)).or(line.cells.first())
}
