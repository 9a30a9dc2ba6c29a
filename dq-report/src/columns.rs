//! Rows of text lined up in columns, and sparklines.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::text::{padding, printable};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(Clone, Default)]
pub(crate) struct Cell {
    text: String,
    style: Style,
    is_right: bool,
}

impl Cell {
    pub(crate) fn left(text: impl AsRef<str>) -> Self {
        Self { text: printable(text.as_ref()), ..Self::default() }
    }

    pub(crate) fn right(text: impl AsRef<str>) -> Self {
        Self { is_right: true, ..Self::left(text) }
    }

    pub(crate) fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }
}

/// A line for each row. The last cell of a row may be of any length, and does not widen its column.
pub(crate) fn align_columns(rows: &[Vec<Cell>], in_colour: bool) -> Vec<String> {
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| {
            row.get(column).filter(|cell| cell.is_right || column + 1 < row.len())
        });
        cells.map(|cell| cell.text.width()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<Cell>| {
        let cells = row
            .iter()
            .zip(&widths)
            .filter(|(cell, width)| **width > 0 || !cell.text.is_empty())
            .map(|(cell, width)| {
                let (text, padding) = (&cell.text, padding(&cell.text, *width));
                let style = if in_colour && !text.is_empty() { cell.style } else { Style::new() };
                if cell.is_right {
                    format!("{padding}{style}{text}{style:#}")
                } else {
                    format!("{style}{text}{style:#}{padding}")
                }
            });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// A bar for each value, the lowest at `floor`. A missing value is a gap.
pub(crate) fn sparkline(values: &[Option<f64>], floor: f64) -> String {
    let ceiling = values.iter().flatten().copied().fold(floor, f64::max);
    let height = |value: f64| {
        if ceiling > floor {
            (value / 2.0 - floor / 2.0) / (ceiling / 2.0 - floor / 2.0)
        } else {
            0.5
        }
    };
    values
        .iter()
        .map(|value| {
            value.map_or(' ', |value| BARS[((height(value) * 7.0).round() as usize).min(7)])
        })
        .collect()
}
