//! Counts between edges, and the `pick` of one of them. Histograms and sketches share both.

use dq_core::{Error, Result, Value};

use crate::plan::Binder;
use crate::spec::Arg;

pub(super) const MAX_BINS: usize = 1000;

/// One part of a histogram. A bin is named by a `T`, and the nulls by `None`.
#[derive(Clone, Copy)]
pub(super) enum Pick<T> {
    /// The number of bins.
    Bins,
    Count(Option<T>),
    Share(Option<T>),
}

impl Pick<String> {
    pub(super) fn read(binder: &Binder) -> Result<Option<Self>> {
        let bin = |arg: &Arg| arg.text().map(str::to_owned);
        Ok(Some(match binder.arg("pick") {
            None => return Ok(None),
            Some(Arg::Text(word)) if word == "bins" => Self::Bins,
            Some(Arg::Map(entries)) => match entries.as_slice() {
                [(part, which @ (Arg::Null | Arg::Text(_)))] if part == "count" => {
                    Self::Count(bin(which))
                }
                [(part, which @ (Arg::Null | Arg::Text(_)))] if part == "share" => {
                    Self::Share(bin(which))
                }
                _ => {
                    return Err(Error::Invalid(
                        "`pick` needs `bins`, {count: VALUE} or {share: VALUE}".into(),
                    ));
                }
            },
            Some(which) => Self::Count(bin(which)),
        }))
    }
}

/// A pick among bins that are numbered from 0.
pub(super) type PickedBin = Pick<usize>;

impl PickedBin {
    pub(super) fn of(binder: &Binder) -> Result<Option<Self>> {
        let index = |text: Option<String>| {
            let parse = |text: String| {
                text.parse().map_err(|_| {
                    Error::Invalid(format!("`pick` needs a bin's number, from 0, not `{text}`"))
                })
            };
            text.map(parse).transpose()
        };
        Ok(match Pick::read(binder)? {
            None => None,
            Some(Pick::Bins) => Some(Self::Bins),
            Some(Pick::Count(text)) => Some(Self::Count(index(text)?)),
            Some(Pick::Share(text)) => Some(Self::Share(index(text)?)),
        })
    }
}

/// Each bin holds its lower edge, and the last also its upper one.
#[derive(Clone)]
pub(super) struct Bins {
    edges: Vec<f64>,
    pub(super) counts: Vec<u64>,
}

impl Bins {
    pub(super) fn between(edges: Vec<f64>) -> Self {
        Self { counts: vec![0; edges.len().saturating_sub(1)], edges }
    }

    /// `count` bins of one width between the extremes: one if they are equal, and none without them.
    pub(super) fn equal(extremes: Option<[f64; 2]>, count: usize) -> Result<Self> {
        let Some([min, max]) = extremes else { return Ok(Self::between(Vec::new())) };
        if !(max - min).is_finite() {
            return Err(Error::Invalid("there are no equal bins where a value is NaN or infinite; filter those out or give `edges`".into()));
        }
        let count = if min == max { 1 } else { count };
        Ok(Self::between(
            (0..count)
                .map(|bin| min + (max - min) * bin as f64 / count as f64)
                .chain([max])
                .collect(),
        ))
    }

    /// A value outside the edges is in no bin.
    pub(super) fn add(&mut self, value: f64, weight: u64) {
        if let [first, .., last] = self.edges[..]
            && (first..=last).contains(&value)
        {
            let bin = self.edges.partition_point(|edge| *edge <= value).min(self.counts.len()) - 1;
            self.counts[bin] += weight;
        }
    }

    /// The bins as a list of `{value: [low, high], count}`, or the part that was picked.
    pub(super) fn value(&self, picked: Option<PickedBin>, nulls: u64, rows: u64) -> Result<Value> {
        let count = |bin: Option<usize>| match bin {
            None => Ok(nulls),
            Some(_) if self.counts.is_empty() => Ok(0),
            Some(bin) => self.counts.get(bin).copied().ok_or_else(|| {
                Error::Invalid(format!(
                    "there is no bin {bin}: they are numbered 0 to {}",
                    self.counts.len() - 1
                ))
            }),
        };
        Ok(match picked {
            Some(Pick::Bins) => (self.counts.len() as u64).into(),
            Some(Pick::Count(bin)) => count(bin)?.into(),
            Some(Pick::Share(bin)) => Value::ratio(count(bin)?, rows),
            None => {
                let edges = self
                    .edges
                    .windows(2)
                    .map(|pair| Value::List(vec![pair[0].into(), pair[1].into()]));
                let bins = edges
                    .zip(self.counts.iter().copied())
                    .chain((nulls > 0).then_some((Value::Null, nulls)));
                listed(bins)
            }
        })
    }
}

/// A histogram as it is reported.
pub(super) fn listed(bins: impl IntoIterator<Item = (Value, u64)>) -> Value {
    Value::List(
        bins.into_iter()
            .map(|(value, count)| Value::record([("value", value), ("count", count.into())]))
            .collect(),
    )
}
