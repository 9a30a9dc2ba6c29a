//! Robust regression: a linear trend plus a level for each slot of a season.
//!
//! Medians give a first fit, which shows the outliers. Least squares on the rest gives the second,
//! whose error has a known distribution even with few points.

use std::collections::BTreeMap;

/// How many robust deviations from the first fit make an outlier.
const OUTLIER_DEVIATIONS: f64 = 5.0;
/// The median absolute deviation of a normal distribution, in standard deviations.
const NORMAL_MAD: f64 = 0.6745;
/// This many consecutive outliers are a level shift, not an incident.
const LEVEL_SHIFT_RUNS: usize = 7;
/// Past these shares, outliers are part of how the series behaves: in general, and where the other
/// values are all but exactly as expected.
const MAX_OUTLIER_SHARES: [f64; 2] = [0.25, 0.1];

#[derive(Clone, Copy)]
pub(super) struct Point {
    /// Relative to the value that is forecast.
    pub(super) time: f64,
    pub(super) slot: u32,
    /// Infinite if it cannot be transformed, as zero has no logarithm.
    pub(super) value: f64,
}

pub(super) struct Forecast {
    pub(super) value: f64,
    /// The standard error of a new value.
    pub(super) error: f64,
    /// The degrees of freedom: the points used, less the parameters.
    pub(super) freedom: f64,
    /// The share of the points that were left out.
    pub(super) outliers: f64,
}

pub(super) fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

fn by_slot<'a>(points: impl IntoIterator<Item = &'a Point>) -> BTreeMap<u32, Vec<Point>> {
    let mut slots: BTreeMap<_, Vec<_>> = BTreeMap::new();
    points
        .into_iter()
        .filter(|point| point.value.is_finite())
        .for_each(|point| slots.entry(point.slot).or_default().push(*point));
    slots
}

/// Each point's distance from the first fit, and the distance from which it is an outlier.
fn robust_residuals(points: &[Point]) -> Option<(Vec<f64>, f64)> {
    let slots = by_slot(points);
    let pairs = slots.values().flat_map(|slot| {
        (1..slot.len()).flat_map(move |later| slot[..later].iter().map(move |a| (a, &slot[later])))
    });
    let slope = median(pairs.map(|(a, b)| (b.value - a.value) / (b.time - a.time)).collect())?;
    let level = |point: &Point| point.value - slope * point.time;
    let levels: BTreeMap<_, _> = slots
        .iter()
        .map(|(slot, points)| (slot, median(points.iter().map(level).collect())))
        .collect();
    // Distances from the median of two or three values are too often zero, so steps give the scale.
    let steps = slots
        .values()
        .flat_map(|slot| slot.windows(2).map(|pair| (level(&pair[1]) - level(&pair[0])).abs()));
    let steps: Vec<_> = steps.collect();
    let doubt = 1.0 + 7.0 / steps.len() as f64;
    let deviation = median(steps)? / NORMAL_MAD / std::f64::consts::SQRT_2;
    let residual = |point: &Point| {
        levels.get(&point.slot).copied().flatten().map_or(point.value, |usual| level(point) - usual)
    };
    Some((points.iter().map(residual).collect(), OUTLIER_DEVIATIONS * doubt * deviation))
}

/// The value at time 0 in `slot`. `points` are oldest first. None is an outlier for a distance
/// of up to `slight`.
pub(super) fn forecast(mut points: Vec<Point>, slot: u32, slight: f64) -> Option<Forecast> {
    let (mut residuals, mut limit) = robust_residuals(&points)?;

    let side = residuals.last()?.signum();
    let stretch = residuals
        .iter()
        .rev()
        .take_while(|residual| *residual * side > (limit / 2.0).max(slight * 1e-6))
        .count();
    if stretch >= LEVEL_SHIFT_RUNS {
        let start = points.len() - stretch;
        let step = median(residuals[start..].to_vec())? - median(residuals[..start].to_vec())?;
        points[..start].iter_mut().for_each(|point| point.value += step);
        (residuals, limit) = robust_residuals(&points)?;
    }

    let is_usual = |residual: &f64| residual.abs() <= limit.max(slight);
    let outliers = residuals.iter().filter(|residual| !is_usual(residual)).count() as f64
        / points.len() as f64;
    let usual: Vec<_> = points
        .iter()
        .zip(&residuals)
        .filter(|(_, residual)| is_usual(residual))
        .map(|(point, _)| *point)
        .collect();
    if outliers <= MAX_OUTLIER_SHARES[usize::from(limit <= slight)]
        && let Some(forecast) = least_squares(&usual, slot)
    {
        return Some(Forecast { outliers, ..forecast });
    }
    least_squares(&points, slot).filter(|_| points.iter().all(|point| point.value.is_finite()))
}

fn least_squares(points: &[Point], slot: u32) -> Option<Forecast> {
    let slots = by_slot(points);
    let centre = |points: &[Point]| {
        let mean =
            |part: fn(&Point) -> f64| points.iter().map(part).sum::<f64>() / points.len() as f64;
        (mean(|point| point.time), mean(|point| point.value))
    };
    let centres: BTreeMap<_, _> =
        slots.iter().map(|(slot, points)| (*slot, centre(points))).collect();
    let centred = points.iter().filter_map(|point| {
        centres.get(&point.slot).map(|(time, value)| (point.time - time, point.value - value))
    });
    let centred: Vec<_> = centred.collect();
    let spread: f64 = centred.iter().map(|(time, _)| time * time).sum();
    let slope = centred.iter().map(|(time, value)| time * value).sum::<f64>() / spread;
    let residuals: Vec<_> = centred.iter().map(|(time, value)| value - slope * time).collect();
    let squares: f64 = residuals.iter().map(|residual| residual * residual).sum();
    let freedom = points.len().checked_sub(slots.len() + 1).filter(|freedom| *freedom >= 3)? as f64;

    // In a series that wanders, such as a running total, the next value stays near the last one.
    let memory = residuals.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / squares;
    let carried = if memory > 0.5 { memory * residuals.last()? } else { 0.0 };
    let (time, value) = centres.get(&slot)?;
    let leverage = 1.0 / slots[&slot].len() as f64 + time * time / spread;
    let error = (squares / freedom * (1.0 + leverage)).sqrt();
    error.is_finite().then_some(Forecast {
        value: value - slope * time + carried,
        error,
        freedom,
        outliers: 0.0,
    })
}
