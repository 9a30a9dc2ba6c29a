//! Each kernel on one thread, over plain arrays in memory, with no nulls and with half.

mod common;

use std::sync::Arc;

use criterion::Throughput;
use dq_analyzers::MetricSpec;
use dq_core::MemorySource;

use crate::common::{ROWS, criterion, measure, table};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let on = |metric: &str, column: &str| MetricSpec::new(metric).column(column);
    let kernels = [
        ("extremes of integers", on("max", "id")),
        ("extremes of floats", on("max", "amount")),
        ("sum of integers", on("sum", "id")),
        ("sum of floats", on("sum", "amount")),
        ("moments", on("stddev", "amount")),
        ("correlation", MetricSpec::new("correlation").arg("columns", ["qty", "amount"])),
        ("bounds", on("is_between", "qty").arg("min", 1).arg("max", 900)),
        ("lengths", on("max_length", "comment")),
        ("anchored pattern", on("pattern_match", "code").arg("pattern", r"^C\d+$")),
        ("rare pattern", on("contains_url", "comment")),
        ("types of text", on("data_type", "comment")),
        ("distinct sketch", on("approx_count_distinct", "id")),
        ("quantile sketch", on("approx_quantile", "amount").arg("quantile", 0.5)),
        ("exact quantile", on("quantile", "amount").arg("quantile", 0.5)),
        ("integer keys", MetricSpec::new("uniqueness").arg("columns", ["id", "qty"])),
        ("text keys", on("count_distinct", "comment")),
        ("sum in 1,000 groups", on("sum", "amount").by("code")),
    ];
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let mut criterion = criterion().configure_from_args();
    for (name, nulls) in [("no nulls", 0.0), ("half nulls", 0.5)] {
        let source = Arc::new(MemorySource::of(table(nulls)?)?);
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(ROWS as u64));
        for (kernel, spec) in &kernels {
            group.bench_function(*kernel, |bencher| {
                bencher.iter(|| {
                    measure(source.clone(), std::slice::from_ref(spec)).expect("the kernel runs")
                })
            });
        }
    }
    Ok(())
}
