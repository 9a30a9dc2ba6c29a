//! The strategy that needs no tuning.
//!
//! It fits a trend and a season to the last two, four and eight weeks, to the values and to their
//! logarithms, and goes by the fit with the tightest range. docs/history.md has its error rates.

use std::sync::Arc;

use chrono::{Datelike, TimeDelta, Timelike};

use super::seasonal_fit::{Forecast, Point, forecast, median};
use super::strategy::{Entry, Expectation, Sample, Strategy};

pub(super) const AUTO: Entry =
    Entry { name: "auto", parameters: &[], make: |_| Ok(Arc::new(Auto)) };

/// The history needed: with daily runs, each weekday twice.
const MIN_RUNS: usize = 14;
/// The history needed if every run gave the same value.
const MIN_CONSTANT_RUNS: usize = 7;
/// Eight weeks of hourly runs.
const MAX_RUNS: usize = 8 * 7 * 24;
/// Real series have heavier tails than the normal distribution, so no range is narrower than this.
const MIN_STANDARD_ERRORS: f64 = 4.0;
/// The relative deviation allowed to a series that has always followed its pattern exactly.
const EXACT_TOLERANCE: f64 = 0.01;
/// Cycles to fit, each with what its range is multiplied by when fits are compared. A short one
/// wins only if it is much tighter, as after a change of level or of trend.
const SPANS: [(usize, f64); 3] = [(8, 1.0), (4, 1.5), (2, 3.0)];

struct Auto;

#[derive(Clone, Copy)]
enum Season {
    HourOfWeek,
    Weekday,
    HourOfDay,
    None,
}

impl Season {
    fn slot(self, sample: &Sample) -> u32 {
        let weekday = sample.at.weekday().num_days_from_monday();
        match self {
            Self::HourOfWeek => weekday * 24 + sample.at.hour(),
            Self::Weekday => weekday,
            Self::HourOfDay => sample.at.hour(),
            Self::None => 0,
        }
    }

    /// The last `cycles` of `past`, if there have been two and they have seen the slot of `now`.
    fn recent<'a>(self, past: &'a [Sample], now: &Sample, cycles: usize) -> Option<&'a [Sample]> {
        let cycle = match self {
            Self::None => return Some(&past[past.len().saturating_sub(7 * cycles)..]),
            Self::HourOfDay => TimeDelta::days(1),
            _ => TimeDelta::weeks(1),
        };
        // Runs do not start on the minute, and a stretch may end with days that have none.
        let (newest, slack) = (past.last()?.at, cycle / 14);
        let recent = &past
            [past.partition_point(|sample| newest - sample.at > cycle * cycles as i32 - slack)..];
        let is_earlier_alike = |sample: &&Sample| {
            self.slot(sample) == self.slot(now) && now.at - sample.at > cycle / 2
        };
        let is_known = recent.iter().filter(is_earlier_alike).count() >= 2
            && now.at - recent.first()?.at > cycle * 3 / 2;
        is_known.then_some(recent)
    }
}

/// An expected range, and the score by which fits are compared.
struct Candidate {
    low: f64,
    high: f64,
    width: f64,
    outliers: f64,
}

/// Student's t at three normal deviations, by the Cornish-Fisher series.
fn t_quantile(freedom: f64) -> f64 {
    (3.0 + 7.5 / freedom + 17.2 / freedom.powi(2) + 31.0 / freedom.powi(3)).max(MIN_STANDARD_ERRORS)
}

fn candidate(
    recent: &[Sample],
    now: &Sample,
    season: Season,
    in_logarithms: bool,
) -> Option<Candidate> {
    let point = |(index, sample): (usize, &Sample)| Point {
        time: match season {
            Season::None => index as f64 - recent.len() as f64,
            _ => (sample.at - now.at).as_seconds_f64() / 86_400.0,
        },
        slot: season.slot(sample),
        value: if in_logarithms { sample.value.abs().ln() } else { sample.value },
    };
    let points: Vec<_> = recent.iter().enumerate().map(point).collect();
    let finite: Vec<_> =
        points.iter().map(|point| point.value).filter(|value| value.is_finite()).collect();
    // Zeros may be incidents, but not where they are the rule, as on days off.
    let of_slot = || points.iter().filter(|point| point.slot == season.slot(now));
    let has_no_logarithm = recent.iter().any(|sample| sample.value < 0.0)
        && recent.iter().any(|sample| sample.value > 0.0)
        || of_slot().filter(|point| point.value.is_finite()).count() * 2 <= of_slot().count();
    if in_logarithms && has_no_logarithm {
        return None;
    }
    let size =
        if in_logarithms { 1.0 } else { median(finite.iter().map(|value| value.abs()).collect())? };
    let Forecast { value, error, freedom, outliers } =
        forecast(points, season.slot(now), size * EXACT_TOLERANCE)?;
    let width = t_quantile(freedom) * error;
    // An error in logarithms is weighed at the size of a typical value.
    let (unit, sign) = (
        (finite.iter().sum::<f64>() / finite.len() as f64).exp(),
        recent.iter().map(|sample| sample.value).sum::<f64>().signum(),
    );
    let ([a, b], width) = match in_logarithms {
        true => ([value - width, value + width].map(|end| sign * end.exp()), width * unit),
        // Noise mostly grows with the level, so a close call goes to the logarithms.
        false => ([value - width, value + width], width * 1.15),
    };
    Some(Candidate { low: a.min(b), high: a.max(b), width, outliers })
}

impl Strategy for Auto {
    fn lookback(&self) -> usize {
        MAX_RUNS
    }

    fn expect(&self, past: &[Sample], now: Sample) -> Expectation {
        let round = |value: f64| {
            Expectation::between(
                value - value.abs() * EXACT_TOLERANCE,
                value + value.abs() * EXACT_TOLERANCE,
                now.value,
            )
        };
        if past.len() >= MIN_CONSTANT_RUNS
            && past.iter().all(|sample| sample.value == past[0].value)
        {
            return round(past[0].value);
        }
        if past.len() < MIN_RUNS {
            return Expectation::Needs(MIN_RUNS);
        }
        let gaps = past[past.len() - MIN_RUNS..]
            .windows(2)
            .map(|pair| (pair[1].at - pair[0].at).as_seconds_f64() / 3600.0);
        let seasons: &[_] = match median(gaps.collect()).unwrap_or(0.0) {
            ..18.0 => &[Season::HourOfWeek, Season::HourOfDay, Season::None],
            _ => &[Season::Weekday, Season::None],
        };
        let best = seasons.iter().find_map(|season| {
            let of_span = |(cycles, handicap): (usize, f64)| {
                let recent = season.recent(past, &now, cycles);
                let fits = [false, true].into_iter().filter_map(move |in_logarithms| {
                    candidate(recent?, &now, *season, in_logarithms)
                });
                // A short span fits any data once a few outliers are dropped.
                fits.map(move |fit| {
                    (fit.width * handicap * (3.0 * fit.outliers * handicap * handicap).exp(), fit)
                })
            };
            SPANS
                .into_iter()
                .flat_map(of_span)
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(_, fit)| fit)
        });
        match best {
            Some(Candidate { low, high, .. })
                if high - low <= 1e-7 * high.abs().max(past[past.len() - 1].value.abs()) =>
            {
                // Rounding must not move a forecast of zero off it.
                let middle = low.midpoint(high);
                round(if middle.abs() < 1e-7 * past[past.len() - 1].value.abs() {
                    0.0
                } else {
                    middle
                })
            }
            Some(Candidate { low, high, .. }) => Expectation::between(low, high, now.value),
            None => Expectation::Needs(past.len() + 1),
        }
    }
}
