//! Views of a profile.

mod terminal;

use dq_checks::percentage;
use dq_core::Value;
use dq_core::names::{counted, grouped};
use dq_profiler::{ColumnProfile, Profile};

pub use self::terminal::profile_terminal;

/// `profile` as JSON, which `dq diff` reads back.
pub fn profile_json(profile: &Profile) -> String {
    crate::json::text(&profile.to_value().json())
}

/// A number in at most about eight characters, and a time to the minute, or as its day if it is midnight.
pub(crate) fn abbreviate(value: &Value) -> String {
    match (value, value.to_float()) {
        (_, Some(number))
            if number.is_finite() && number != 0.0 && !(1e-3..1e8).contains(&number.abs()) =>
        {
            format!("{number:.2e}")
        }
        (_, Some(number)) if number.is_finite() => {
            let places = (3.0 - number.abs().log10().floor()).clamp(0.0, 6.0) as usize;
            let text = format!("{number:.places$}");
            if places > 0 {
                text.trim_end_matches('0').trim_end_matches('.').to_owned()
            } else {
                text
            }
        }
        (Value::Timestamp(_), _) => value
            .to_string()
            .chars()
            .take(16)
            .collect::<String>()
            .trim_end_matches("T00:00")
            .replace('T', " "),
        (Value::Text(text), _) if text.is_empty() || text.trim() != text => format!("\"{text}\""),
        _ => value.to_string(),
    }
}

pub(crate) fn null_share(column: &ColumnProfile) -> String {
    column.completeness().map(|complete| percentage(1.0 - complete)).unwrap_or_default()
}

pub(crate) fn distinct(column: &ColumnProfile) -> String {
    let mark = if column.histogram.is_some() { "" } else { "≈" };
    column
        .approx_count_distinct
        .map(|count| format!("{mark}{}", grouped(count)))
        .unwrap_or_default()
}

/// What a user should look at in a column.
pub(crate) fn remarks(column: &ColumnProfile) -> Vec<String> {
    let invalid = column.mostly.iter().map(|mostly| {
        let examples: Vec<_> = mostly.misfits.iter().map(|value| format!("\"{value}\"")).collect();
        format!(
            "{} but for {}: {}",
            mostly.data_type,
            counted(mostly.misfit_count, "value"),
            examples.join(", ")
        )
    });
    let non_finite = column
        .non_finite
        .filter(|rows| *rows > 0)
        .map(|rows| format!("{} NaN or infinite", counted(rows, "value")));
    invalid
        .chain(non_finite)
        .chain(column.note.clone().filter(|_| column.mostly.is_none()))
        .collect()
}

/// The share of the values in each of `bins` equal bins from `low` to `high`.
pub(crate) fn binned(column: &ColumnProfile, [low, high]: [f64; 2], bins: usize) -> Vec<f64> {
    let Some(ranks) = &column.ranks else { return Vec::new() };
    let below = |bin: usize| match bin {
        0 => 0.0,
        _ if bin == bins => 1.0,
        _ => ranks.shares_at(low + (high / bins as f64 - low / bins as f64) * bin as f64)[0],
    };
    (0..bins).map(|bin| below(bin + 1) - below(bin)).collect()
}

/// The least and the greatest finite number, or time in seconds.
pub(crate) fn ends(column: &ColumnProfile) -> Option<[f64; 2]> {
    let points = column.ranks.as_ref()?.points();
    Some([points.first()?[0], points.last()?[0]])
}
