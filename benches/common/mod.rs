//! What the benchmarks share. They link no SQL engine, so that a kernel can be tuned without building one.

use std::sync::Arc;
use std::time::Duration;

use arrow::array::{ArrayRef, Date32Array, Float64Array, Int64Array, RecordBatch, StringArray};
use criterion::Criterion;
use dq_analyzers::{Measurement, MetricSpec, Plan, Settings, Table};
use dq_core::{Result, Source};
use rand::prelude::*;

/// The allocator of the `dq` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The rows of every table here.
pub(crate) const ROWS: usize = 1_000_000;

/// Short runs: there are many benchmarks, and each iteration is long enough to be steady.
pub(crate) fn criterion() -> Criterion {
    Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500))
}

/// A seeded table in which about the share `nulls` of each column is null.
///
/// `id` and `amount` are all but distinct; `qty`, `day` and `code` have a thousand values each; `comment`
/// is free text.
pub(crate) fn table(nulls: f64) -> Result<RecordBatch> {
    fn cells<T>(
        seed: u64,
        nulls: f64,
        value: impl Fn(&mut StdRng) -> T,
    ) -> impl Iterator<Item = Option<T>> {
        let mut random = StdRng::seed_from_u64(seed);
        (0..ROWS).map(move |_| (!random.random_bool(nulls)).then(|| value(&mut random)))
    }
    let words = ["fragile", "left at the door", "gift", "call first", "second attempt", "paid"];
    let comment = |random: &mut StdRng| {
        format!("{} {}", words[random.random_range(0..words.len())], random.random::<u32>())
    };
    let columns: [(&str, ArrayRef); 6] = [
        (
            "id",
            Arc::new(
                cells(1, nulls, |random| random.random_range(0..1 << 40)).collect::<Int64Array>(),
            ),
        ),
        (
            "amount",
            Arc::new(
                cells(2, nulls, |random| f64::from(random.random_range(0..99_999_999)) / 100.0)
                    .collect::<Float64Array>(),
            ),
        ),
        (
            "qty",
            Arc::new(
                cells(3, nulls, |random| random.random_range(0..1000)).collect::<Int64Array>(),
            ),
        ),
        (
            "day",
            Arc::new(
                cells(4, nulls, |random| random.random_range(19_000..20_000))
                    .collect::<Date32Array>(),
            ),
        ),
        (
            "code",
            Arc::new(
                cells(5, nulls, |random| format!("C{:03}", random.random_range(0..1000)))
                    .collect::<StringArray>(),
            ),
        ),
        ("comment", Arc::new(cells(6, nulls, comment).collect::<StringArray>())),
    ];
    Ok(RecordBatch::try_from_iter(columns)?)
}

/// Binds `specs`, scans `source` without help from footers, and reads the values.
pub(crate) fn measure(
    source: Arc<dyn Source>,
    specs: &[MetricSpec],
) -> Result<Vec<Vec<Measurement>>> {
    let mut settings = Settings::default();
    settings.read_all = true;
    let mut plan = Plan::new(Table::new(source, None, &settings)?, settings);
    let metrics = specs.iter().map(|spec| plan.add(spec)).collect::<Result<Vec<_>>>()?;
    let states = plan.scan()?;
    metrics.into_iter().map(|metric| plan.measure(metric, &states)).collect()
}
