//! A metric over time with its expected range, as SVG paths.
//!
//! Points are whole numbers and steps are relative, which keeps a thousand charts small.

use dq_checks::{TrendPoint, percentage, rounded};
use dq_core::Value;
use serde_json::{Value as Json, json};

use crate::summary::short_time;

/// The template's `viewBox`.
const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 90.0;

#[derive(Default)]
struct Path {
    text: String,
    at: (i32, i32),
    command: char,
}

impl Path {
    /// `command` is `m` or `l`.
    fn step(&mut self, command: char, to: (i32, i32)) {
        let dx = to.0 - self.at.0;
        let dy = to.1 - self.at.1;
        // SVG repeats a command that is left out, and needs no space before a minus sign.
        let before = if command == 'l' && self.command == 'l' { ' ' } else { command };
        self.text += &format!("{before}{dx} {dy}").replace(" -", "-");
        self.at = to;
        self.command = command;
    }

    /// A line through `points`, without those in the middle of a horizontal segment.
    fn line(&mut self, points: &[(i32, i32)]) {
        for (index, point) in points.iter().enumerate() {
            let is_level = index > 0
                && points[index - 1].1 == point.1
                && points.get(index + 1).is_some_and(|next| next.1 == point.1);
            if !is_level {
                self.step(if index == 0 { 'm' } else { 'l' }, *point);
            }
        }
    }

    fn dot(&mut self, at: (i32, i32)) {
        self.step('m', at);
        self.text += "h0";
    }
}

fn finite(value: &Value) -> Option<f64> {
    value.to_float().filter(|number| number.is_finite())
}

/// The range of the vertical axis: `values`, and the bounds of `points` that are near them. A bound
/// that is far from every value would flatten the line, so it is left off the chart.
fn axis(points: &[TrendPoint], values: &[f64]) -> (f64, f64) {
    let min = values.iter().copied().fold(f64::INFINITY, f64::min);
    let max = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let magnitude = max.abs().max(min.abs());
    let margin = if magnitude == 0.0 { 1.0 } else { (3.0 * (max - min)).max(0.25 * magnitude) };
    let bounds = points.iter().flat_map(|point| point.range).flatten();
    let near = bounds.filter(|bound| (min - margin..=max + margin).contains(bound));
    near.fold((min, max), |(low, high), bound| (low.min(bound), high.max(bound)))
}

/// `None` with fewer than two numbers to draw.
pub(super) fn chart(points: &[TrendPoint], is_share: bool) -> Option<Json> {
    let values: Vec<f64> = points.iter().filter_map(|point| finite(&point.value)).collect();
    if values.len() < 2 {
        return None;
    }
    let first = points.first()?;
    let last = points.last()?;
    let (low, high) = axis(points, &values);

    let span = (last.at - first.at).as_seconds_f64().max(f64::MIN_POSITIVE);
    let x =
        |point: &TrendPoint| ((point.at - first.at).as_seconds_f64() / span * WIDTH).round() as i32;
    let y = |value: f64| {
        let share = if high > low {
            (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0)
        } else {
            0.5 + 2.0 * (value - low).clamp(-1.0, 1.0)
        };
        ((0.92 - 0.84 * share) * HEIGHT).clamp(0.0, HEIGHT).round() as i32
    };
    let [mut line, mut band, mut failures] = <[Path; 3]>::default();
    for segment in
        points.split(|point| finite(&point.value).is_none()).filter(|segment| !segment.is_empty())
    {
        let segment: Vec<_> =
            segment.iter().filter_map(|point| Some((x(point), y(finite(&point.value)?)))).collect();
        if let [only] = segment[..] { line.dot(only) } else { line.line(&segment) }
    }
    for segment in points.split(|point| point.range == [None; 2]) {
        let top = segment.iter().map(|point| (x(point), point.range[1].map_or(0, y)));
        let bottom =
            segment.iter().rev().map(|point| (x(point), point.range[0].map_or(HEIGHT as i32, y)));
        band.line(&top.chain(bottom).collect::<Vec<_>>());
    }
    let failed = points.iter().filter(|point| point.has_failed);
    failed
        .clone()
        .for_each(|point| failures.dot((x(point), finite(&point.value).map_or(HEIGHT as i32, y))));

    let shown = |number: f64| match last.value {
        Value::Duration(_) => rounded(&Value::Duration((number * 1e9) as i128)),
        _ if is_share => percentage(number),
        _ => rounded(&number.into()),
    };
    Some(json!({
        "line": line.text,
        "band": band.text,
        "failures": failures.text,
        "low": shown(low),
        "high": shown(high),
        "from": short_time(first.at),
        "to": short_time(last.at),
        "runs": points.len(),
        "failed": failed.count(),
    }))
}
