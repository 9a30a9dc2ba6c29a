use anstyle::{AnsiColor, Style};
use dq_checks::percentage;
use dq_core::names::counted;
use dq_profiler::{ColumnProfile, ColumnType, Profile};
use unicode_width::UnicodeWidthStr;

use super::{abbreviate, binned, distinct, ends, null_share, remarks};
use crate::columns::{Cell, align_columns, sparkline};
use crate::text::{printable, truncate, wrapped};

const SCREEN_WIDTH: usize = 100;
const NAME_WIDTH: usize = 22;
const BARS: usize = 10;

fn distribution_sparkline(column: &ColumnProfile) -> String {
    let counts: Vec<f64> = match (ends(column), column.categories()) {
        (Some(_), Some(all)) if all.clone().count() <= BARS => {
            let mut all: Vec<_> = all.collect();
            all.sort_by(|a, b| a.0.compare(&b.0).unwrap_or(std::cmp::Ordering::Equal));
            all.into_iter().map(|(_, count)| *count as f64).collect()
        }
        (Some(ends), _) => binned(column, ends, BARS),
        (None, Some(all)) => all.take(BARS).map(|(_, count)| *count as f64).collect(),
        (None, None) => Vec::new(),
    };
    sparkline(
        &counts.into_iter().map(|count| (count > 0.0).then_some(count)).collect::<Vec<_>>(),
        0.0,
    )
}

/// Phrases about the values, the most informative first.
fn phrases(column: &ColumnProfile) -> Vec<String> {
    let range =
        |low: String, high: String| if low == high { low } else { format!("{low} to {high}") };
    let share = |(value, count): &(_, u64)| {
        format!(
            "{} {}",
            truncate(&abbreviate(value), 20),
            percentage(*count as f64 / column.values as f64)
        )
    };
    let lengths = column
        .min_length
        .zip(column.max_length)
        .map(|(least, most)| format!("length {}", range(least.to_string(), most.to_string())));
    match column.categories() {
        _ if !column.min.is_null() => {
            let mean = (!column.mean.is_null() && column.min != column.max)
                .then(|| format!("mean {}", abbreviate(&column.mean)));
            let median = column
                .quartiles
                .get(1)
                .filter(|_| mean.is_some())
                .map(|median| format!("median ≈{}", abbreviate(&(*median).into())));
            [range(abbreviate(&column.min), abbreviate(&column.max))]
                .into_iter()
                .chain(mean)
                .chain(median)
                .collect()
        }
        Some(all) if column.approx_count_distinct < Some(column.values) || column.values == 1 => {
            all.take(BARS).map(share).collect()
        }
        _ => lengths
            .into_iter()
            .chain(column.shape.clone())
            .chain(column.commonest.iter().map(share))
            .collect(),
    }
}

/// `profile` as a table that fits 100 columns of screen, with colour codes if `in_colour`.
pub fn profile_terminal(profile: &Profile, in_colour: bool) -> String {
    let dim = Style::new().dimmed();
    let heading = vec![
        Cell::left("column"),
        Cell::left("type"),
        Cell::right("null"),
        Cell::right("distinct"),
        Cell::left("shape"),
        Cell::left("values"),
    ];
    let mut rows = vec![heading.into_iter().map(|cell| cell.styled(dim)).collect::<Vec<_>>()];
    rows.extend(profile.columns.iter().map(|column| {
        let kind = match column.data_type {
            ColumnType::Unknown if column.stored_type != "string" => {
                truncate(&column.stored_type, 10)
            }
            known => known.to_string(),
        };
        vec![
            Cell::left(truncate(&printable(&column.name), NAME_WIDTH)).styled(Style::new().bold()),
            Cell::left(kind),
            Cell::right(null_share(column)).styled(if column.nulls > 0 {
                AnsiColor::Yellow.on_default()
            } else {
                dim
            }),
            Cell::right(distinct(column)),
            Cell::left(distribution_sparkline(column)).styled(AnsiColor::Cyan.on_default()),
            Cell::left(""),
        ]
    }));
    let room = SCREEN_WIDTH.saturating_sub(align_columns(&rows, false)[0].width() - "values".len());
    for (row, column) in rows[1..].iter_mut().zip(&profile.columns) {
        let phrases: Vec<_> = phrases(column).iter().map(|phrase| printable(phrase)).collect();
        let fitting = (1..=phrases.len())
            .map(|count| phrases[..count].join(", "))
            .take_while(|text| text.width() <= room)
            .last();
        row[5] = Cell::left(
            fitting.unwrap_or_else(|| truncate(phrases.first().map_or("", String::as_str), room)),
        );
    }
    let mut lines = align_columns(&rows, in_colour);
    let remarks = profile.columns.iter().flat_map(|column| {
        remarks(column).into_iter().map(|remark| format!("{}: {remark}", column.name))
    });
    let remarks: Vec<_> = remarks.flat_map(|remark| wrapped(&remark, SCREEN_WIDTH)).collect();
    lines.extend((!remarks.is_empty()).then(String::new).into_iter().chain(remarks));
    lines.push(format!(
        "\n{}, {}\n",
        counted(profile.rows, "row"),
        counted(profile.columns.len() as u64, "column")
    ));
    lines.join("\n")
}
