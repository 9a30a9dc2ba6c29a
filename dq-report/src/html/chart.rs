//! A metric over time with its expected range, as SVG paths.
//!
//! Points are whole numbers and steps are relative, which keeps a thousand charts small.

use dq_checks::{TrendPoint, percentage, rounded};
use dq_core::Value;
use serde_json::{Value as Json, json};

use crate::marks::moment;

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
        let (across, down) = (to.0 - self.at.0, to.1 - self.at.1);
        // A command holds until the next, and a minus sign parts two numbers as a space does.
        let before = if command == 'l' && self.command == 'l' { ' ' } else { command };
        self.text += &format!("{before}{across} {down}").replace(" -", "-");
        (self.at, self.command) = (to, command);
    }

    /// A line through `points`, without those in the middle of a level stretch.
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

fn height(value: &Value) -> Option<f64> {
    value.to_float().filter(|number| number.is_finite())
}

/// `None` with fewer than two numbers to draw.
pub(super) fn chart(points: &[TrendPoint], is_share: bool) -> Option<Json> {
    let values: Vec<f64> = points.iter().filter_map(|point| height(&point.value)).collect();
    let (first, last) = (points.first()?, points.last().filter(|_| values.len() > 1)?);
    let (least, most) =
        (values.iter().copied().reduce(f64::min)?, values.iter().copied().reduce(f64::max)?);
    // A bound that is far from every value would flatten the line, so it is left off the chart.
    let reach = (3.0 * (most - least))
        .max(0.25 * most.abs().max(least.abs()))
        .max(f64::from(most == 0.0 && least == 0.0));
    let near = points
        .iter()
        .flat_map(|point| point.range)
        .flatten()
        .filter(|end| (least - reach..=most + reach).contains(end));
    let (low, high) = near.fold((least, most), |(low, high), end| (low.min(end), high.max(end)));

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
    let (mut line, mut band, mut failures) = (Path::default(), Path::default(), Path::default());
    for stretch in
        points.split(|point| height(&point.value).is_none()).filter(|stretch| !stretch.is_empty())
    {
        let stretch: Vec<_> =
            stretch.iter().filter_map(|point| Some((x(point), y(height(&point.value)?)))).collect();
        if let [only] = stretch[..] { line.dot(only) } else { line.line(&stretch) }
    }
    for stretch in points.split(|point| point.range == [None; 2]) {
        let top = stretch.iter().map(|point| (x(point), point.range[1].map_or(0, y)));
        let bottom =
            stretch.iter().rev().map(|point| (x(point), point.range[0].map_or(HEIGHT as i32, y)));
        band.line(&top.chain(bottom).collect::<Vec<_>>());
    }
    let failed = points.iter().filter(|point| point.has_failed);
    failed
        .clone()
        .for_each(|point| failures.dot((x(point), height(&point.value).map_or(HEIGHT as i32, y))));

    let shown = |number: f64| match last.value {
        Value::Duration(_) => rounded(&Value::Duration((number * 1e9) as i128)),
        _ if is_share => percentage(number),
        _ => rounded(&number.into()),
    };
    Some(json!({
        "line": line.text, "band": band.text, "failures": failures.text,
        "low": shown(low), "high": shown(high), "from": moment(first.at), "to": moment(last.at),
        "runs": points.len(), "failed": failed.count(),
    }))
}
