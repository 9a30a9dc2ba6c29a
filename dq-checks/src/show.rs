//! Values rounded for reading, but never so far that they seem to be on the other side of a bound.

use bigdecimal::{BigDecimal, RoundingMode};
use dq_core::names::{counted, excerpt};
use dq_core::{Metric, RowEvidence, Value};

/// The significant digits that are shown unless more are needed.
const DIGITS: i64 = 5;
/// A decimal with up to this many places is shown whole.
const PLACES: i64 = 6;
/// The bins of a histogram that are shown.
const BINS: usize = 5;

/// A metric's value as it is shown to people: rounded, a share as a percentage, an estimate with `≈`.
pub fn shown(metric: &Metric) -> String {
    let is_share = matches!(metric.evidence, RowEvidence::Share { .. });
    format!(
        "{}{}",
        if metric.exact { "" } else { "≈" },
        Shown::new(&metric.value, is_share).beside(&[])
    )
}

/// A value as it is shown to people.
pub fn rounded(value: &Value) -> String {
    Shown::plain(value).beside(&[])
}

/// A share as a percentage with one decimal place or more, which is never 0% or 100% unless the share is.
pub fn percentage(share: f64) -> String {
    let is_faithful = |text: &String| {
        text.parse()
            .is_ok_and(|shown: f64| (shown == 0.0, shown == 100.0) == (share == 0.0, share == 1.0))
    };
    let text = (1..16)
        .map(|places| format!("{:.places$}", share * 100.0))
        .find(is_faithful)
        .unwrap_or_default();
    format!("{}%", text.strip_suffix(".0").unwrap_or(&text))
}

#[derive(Clone, Copy)]
pub(crate) struct Shown<'a> {
    value: &'a Value,
    is_share: bool,
}

impl<'a> Shown<'a> {
    pub(crate) fn plain(value: &'a Value) -> Self {
        Self { value, is_share: false }
    }

    /// A share is shown as a percentage.
    pub(crate) fn new(value: &'a Value, is_share: bool) -> Self {
        Self { value, is_share }
    }

    /// The text, with digits enough to tell it from each of `bounds`, from 0 and from 1.
    pub(crate) fn beside(self, bounds: &[&Value]) -> String {
        let Some(exact) =
            self.value.to_decimal().filter(|_| !matches!(self.value, Value::Duration(_)))
        else {
            return self.other(bounds);
        };
        let marks: Vec<BigDecimal> = bounds
            .iter()
            .filter_map(|bound| bound.to_decimal())
            .chain([0.into(), 1.into()])
            .collect();
        let places = exact.fractional_digit_count();
        let fewest = match self.value {
            Value::Decimal(_) if places <= PLACES => places,
            _ => (DIGITS - (exact.digits() as i64 - places)).max(2),
        };
        let rounded = (fewest..places)
            .map(|places| exact.with_scale_round(places, RoundingMode::HalfEven).normalized());
        let faithful = rounded
            .into_iter()
            .find(|rounded| marks.iter().all(|mark| rounded.cmp(mark) == exact.cmp(mark)))
            .unwrap_or(exact);
        match faithful.order_of_magnitude() {
            _ if self.is_share => {
                format!("{}%", (faithful * BigDecimal::from(100)).normalized().to_plain_string())
            }
            ..-9 | 40.. => faithful.normalized().to_scientific_notation(),
            _ => faithful.to_plain_string(),
        }
    }

    fn other(self, bounds: &[&Value]) -> String {
        match self.value {
            Value::Text(text) => dq_analyzers::internal::quote_text(&excerpt(text)),
            Value::Duration(nanoseconds) => {
                let seconds = Value::Duration(nanoseconds - nanoseconds % dq_core::text::SECOND);
                if bounds.contains(&&seconds) { self.value } else { &seconds }.to_string()
            }
            Value::List(bins) => {
                let bin = |bin: &Value| match (bin.field("value"), bin.field("count")) {
                    (Some(Value::List(edges)), Some(count)) => {
                        format!(
                            "{}: {count}",
                            edges
                                .iter()
                                .map(|edge| Shown::plain(edge).beside(&[]))
                                .collect::<Vec<_>>()
                                .join("…")
                        )
                    }
                    (Some(value), Some(count)) => {
                        format!("{}: {count}", Shown::plain(value).beside(&[]))
                    }
                    _ => bin.to_string(),
                };
                let more =
                    (bins.len() > BINS).then(|| counted((bins.len() - BINS) as u64, "more bin"));
                format!(
                    "{{{}}}",
                    bins.iter().take(BINS).map(bin).chain(more).collect::<Vec<_>>().join(", ")
                )
            }
            Value::Record(counts) => Value::Record(
                counts.iter().filter(|(_, count)| *count != Value::Integer(0)).cloned().collect(),
            )
            .to_string(),
            other => other.to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_shown_as_all_or_nothing_only_if_it_is() {
        let shown = |share: f64| Shown::new(&Value::Float(share), true).beside(&[]);
        assert_eq!(
            [1.0, 0.0, 0.8, 2.0 / 3.0, 0.9999999, 1e-9].map(shown),
            ["100%", "0%", "80%", "66.667%", "99.99999%", "0.0000001%"]
        );
    }

    #[test]
    fn a_value_is_not_rounded_onto_its_bound() {
        assert_eq!(Shown::plain(&Value::Float(500.0000012)).beside(&[]), "500");
        assert_eq!(
            Shown::plain(&Value::Float(500.0000012)).beside(&[&Value::Integer(500)]),
            "500.000001"
        );
        assert_eq!(
            Shown::plain(&Value::number("229577310901.20").unwrap()).beside(&[]),
            "229577310901.20"
        );
    }
}
