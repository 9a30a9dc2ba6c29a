//! Which numbers rise from row to row, as ids and counters do. A profile knows nothing of order.

use std::collections::HashSet;

use arrow::array::Array;
use dq_core::{ColumnFinder, ColumnRef, Numbers, Request, Result, Source};

use crate::profile::Profile;

/// The share of the steps between different values that must go one way.
const MIN_SHARE_ONE_WAY: f64 = 0.9;

/// The steps between consecutive values in one direction.
#[derive(Clone, Copy, Default)]
struct Steps {
    count: f64,
    distance: f64,
}

#[derive(Clone, Default)]
struct Trend {
    last: Option<f64>,
    up: Steps,
    down: Steps,
}

impl Trend {
    fn add(&mut self, value: f64) {
        if let Some(last) = self.last.replace(value)
            && last != value
        {
            let steps = if value > last { &mut self.up } else { &mut self.down };
            steps.count += 1.0;
            steps.distance += (value - last).abs();
        }
    }

    /// Distance counts too, because a time of day rises in most steps but falls back as far.
    fn goes_one_way(&self) -> bool {
        let dominates = |one: Steps, other: Steps| {
            one.count >= MIN_SHARE_ONE_WAY * (one.count + other.count)
                && one.distance > 2.0 * other.distance
        };
        dominates(self.up, self.down) || dominates(self.down, self.up)
    }
}

/// Judged by the first rows of the first and of the last part. A table that has its newest rows
/// first counts too.
pub(super) fn rising_columns(source: &dyn Source, profile: &Profile) -> Result<HashSet<String>> {
    let finder = ColumnFinder::new(source.schema());
    let columns = profile
        .columns
        .iter()
        .filter_map(|column| finder.find(&column.name).and_then(ColumnRef::readable).ok());
    let columns: Vec<_> = columns.filter(|column| column.data_type().is_numeric()).collect();
    let request = Request::new(columns.iter().map(ColumnRef::stored_in).collect());
    let mut trends = vec![Trend::default(); columns.len()];
    for part in (0..source.parts()).filter(|part| *part == 0 || part + 1 == source.parts()) {
        let Some(batch) = source.read(part, &request)?.next().transpose()? else { continue };
        for ((column, top), trend) in columns.iter().zip(&batch.columns).zip(&mut trends) {
            let array = column.extract(top)?.to_array()?;
            for (row, value) in Numbers::of(&array)?.to_floats(0).iter().enumerate() {
                if array.is_valid(row) {
                    trend.add(*value);
                }
            }
        }
    }
    let rising = columns.iter().zip(trends).filter(|(_, trend)| trend.goes_one_way());
    Ok(rising.map(|(column, _)| column.name().to_owned()).collect())
}
