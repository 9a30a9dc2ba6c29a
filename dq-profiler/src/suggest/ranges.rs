//! Bounds with room for values that have not been seen yet.

use crate::{ColumnProfile, ColumnType};

/// An extreme that this many rows share is a limit of the data, rather than the tip of a tail.
const AT_A_LIMIT: u64 = 3;

/// `value` moved by at least `room`, to a number that is easy to read.
pub(super) fn moved(value: f64, room: f64, is_whole: bool) -> Option<f64> {
    let exponent = ((room.abs() / 5.0).log10().floor() as i32).max(if is_whole { 0 } else { -300 });
    let steps = (value + room) / 10f64.powi(exponent);
    // Through text, so that three tenths are 0.3.
    let bound: f64 =
        format!("{}e{exponent}", if room < 0.0 { steps.floor() } else { steps.ceil() })
            .parse()
            .ok()?;
    bound.is_finite().then_some(bound + 0.0)
}

/// A lower and an upper bound for a column of finite numbers that are not all the same.
pub(super) fn bounds(column: &ColumnProfile) -> Option<[f64; 2]> {
    let (min, max, ranks) =
        (column.min.to_float()?, column.max.to_float()?, column.ranks.as_ref()?);
    let room = |end: usize, tail: f64| match column.rows_at_ends[end] >= AT_A_LIMIT {
        true => (max - min) / 4.0,
        // The longer the tail that was seen, the further the next extreme may be.
        false => ((max - min) / 2.0).max(3.0 * tail),
    };
    let (below, above) =
        (room(0, ranks.quantile(0.02)? - min), room(1, max - ranks.quantile(0.98)?));
    let is_whole = column.data_type == ColumnType::Integral;
    // A floor well above zero stays there, so that a larger unit is noticed as well as a smaller one.
    let below = if min > max / 100.0 && min > 0.0 && column.rows_at_ends[0] >= AT_A_LIMIT {
        below.min(0.3 * min)
    } else {
        below
    };
    let low = moved(min, -below, is_whole)?;
    Some([if min >= 0.0 { low.max(0.0) } else { low }, moved(max, above, is_whole)?])
}

/// The lower end of Wilson's 95% interval for a share, cut to a whole percentage.
pub(super) fn least_percentage(hits: u64, rows: u64) -> u64 {
    const Z: f64 = 1.959_964;
    let (n, share) = (rows as f64, hits as f64 / rows as f64);
    let spread = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
    (100.0 * (share + Z * Z / (2.0 * n) - spread) / (1.0 + Z * Z / n)) as u64
}
