//! Bounds with a margin for values that have not been seen yet.

use crate::profile::{ColumnProfile, ColumnType};

/// An extreme that this many rows share is taken for a hard limit of the data, not an outlier.
const MIN_ROWS_AT_LIMIT: u64 = 3;

/// `value` moved by at least `margin`, to a number that is easy to read.
pub(super) fn widen(value: f64, margin: f64, is_whole: bool) -> Option<f64> {
    let exponent =
        ((margin.abs() / 5.0).log10().floor() as i32).max(if is_whole { 0 } else { -300 });
    let steps = (value + margin) / 10f64.powi(exponent);
    // Parsing gives the float nearest to 0.3, which 3.0 * 0.1 does not.
    let bound: f64 =
        format!("{}e{exponent}", if margin < 0.0 { steps.floor() } else { steps.ceil() })
            .parse()
            .ok()?;
    // Adding zero turns -0 into 0.
    bound.is_finite().then_some(bound + 0.0)
}

/// A lower and an upper bound for a column of finite numbers that are not all the same.
pub(super) fn bounds(column: &ColumnProfile) -> Option<[f64; 2]> {
    let min = column.min.to_float()?;
    let max = column.max.to_float()?;
    let ranks = column.ranks.as_ref()?;
    let margin = |end: usize, tail: f64| match column.rows_at_ends[end] >= MIN_ROWS_AT_LIMIT {
        true => (max - min) / 4.0,
        // The longer the tail that was seen, the further the next extreme may be.
        false => ((max - min) / 2.0).max(3.0 * tail),
    };
    let below = margin(0, ranks.quantile(0.02)? - min);
    let above = margin(1, max - ranks.quantile(0.98)?);
    let is_whole = column.data_type == ColumnType::Integral;
    // A minimum well above zero keeps a bound above zero, so that a change of unit fails in either direction.
    let below = if min > max / 100.0 && min > 0.0 && column.rows_at_ends[0] >= MIN_ROWS_AT_LIMIT {
        below.min(0.3 * min)
    } else {
        below
    };
    let low = widen(min, -below, is_whole)?;
    Some([if min >= 0.0 { low.max(0.0) } else { low }, widen(max, above, is_whole)?])
}

/// The lower end of Wilson's 95% interval for a share, cut to a whole percentage.
pub(super) fn wilson_lower_bound(hits: u64, rows: u64) -> u64 {
    const Z: f64 = 1.959_964;
    let (n, share) = (rows as f64, hits as f64 / rows as f64);
    let half_width = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
    (100.0 * (share + Z * Z / (2.0 * n) - half_width) / (1.0 + Z * Z / n)) as u64
}
