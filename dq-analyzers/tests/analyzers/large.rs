//! What only shows on many rows: the bounds of sketches, and exact tables of many partitions.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use dq_analyzers::{MetricSpec, Plan, Settings, Table};
use dq_testing::in_parts;
use rand::prelude::*;

/// The values of `specs` on a column `x` that comes in parts of `part_rows`.
fn measured(column: ArrayRef, part_rows: usize, specs: &[MetricSpec]) -> Vec<f64> {
    let batch = RecordBatch::try_from_iter([("x", column)]).unwrap();
    let (source, settings) = (in_parts(&batch, part_rows), Settings::default());
    let mut plan = Plan::new(Table::new(source, None, &settings).unwrap(), settings);
    let metrics: Vec<_> =
        specs.iter().map(|spec| plan.add(&spec.clone().column("x")).unwrap()).collect();
    let states = plan.scan().unwrap();
    metrics
        .iter()
        .map(|metric| plan.measure(*metric, &states).unwrap()[0].metric.value.to_float().unwrap())
        .collect()
}

#[test]
fn quantile_ranks_are_within_one_percent() {
    let shares = [0.01, 0.25, 0.5, 0.9, 0.99];
    for (seed, part_rows) in [100_000, 7_000, 300, 20_000, 1_000, 5_000].into_iter().enumerate() {
        let mut random = StdRng::seed_from_u64(seed as u64);
        // Skewed, with the most frequent values repeated thousands of times.
        let mut values: Vec<f64> =
            (0..100_000).map(|_| (random.random::<f64>().powi(3) * 3000.0).floor()).collect();
        if seed % 3 == 2 {
            values.sort_by(f64::total_cmp);
        }
        let mut column: ArrayRef = Arc::new(Float64Array::from(values.clone()));
        if seed % 2 == 1 {
            column = cast(
                &column,
                &DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::Float64)),
            )
            .unwrap();
        }
        for (share, estimate) in shares.iter().zip(measured(
            column,
            part_rows,
            &shares.map(|share| MetricSpec::new("approx_quantile").arg("quantile", share)),
        )) {
            let rank = |test: &dyn Fn(f64) -> bool| {
                values.iter().filter(|value| test(**value)).count() as f64 / values.len() as f64
            };
            assert!(
                rank(&|value| value < estimate) <= share + 0.01
                    && rank(&|value| value <= estimate) >= share - 0.01,
                "{share}: {estimate}"
            );
        }
    }
}

#[test]
fn distinct_counts_are_within_three_percent() {
    for (seed, distinct) in
        [1, 1_000, 1_100, 9_000, 40_000, 90_000, 300_000].into_iter().enumerate()
    {
        let integers: ArrayRef = Arc::new(Int64Array::from_iter_values(
            (0..distinct * 3 / 2).map(|row| (row % distinct) << (seed * 4)),
        ));
        for column in [cast(&integers, &DataType::Utf8).unwrap(), integers] {
            let [whole, split] = [usize::MAX / 2, 777].map(|rows| {
                measured(column.clone(), rows, &[MetricSpec::new("approx_count_distinct")])[0]
            });
            assert!(
                whole == split && (whole / distinct as f64 - 1.0).abs() <= 0.03,
                "{whole} and {split} for {distinct}"
            );
        }
    }
}

#[test]
fn exact_quantiles_equal_those_of_sorting() {
    let mut random = StdRng::seed_from_u64(1);
    let mut values: Vec<f64> = (0..300_001)
        .map(|row| if row % 5 == 0 { 0.25 } else { (random.random::<f64>() - 0.3).powi(5) })
        .collect();
    let shares = [0.0, 0.1, 0.5, 0.9, 1.0];
    let got = measured(
        Arc::new(Float64Array::from(values.clone())),
        50_000,
        &shares.map(|share| MetricSpec::new("quantile").arg("quantile", share)),
    );
    values.sort_by(f64::total_cmp);
    assert_eq!(got, shares.map(|share| values[(share * 300_000.0) as usize]));
}

#[test]
fn keys_are_counted_as_a_hash_map_counts_them() {
    let mut random = StdRng::seed_from_u64(2);
    for distinct in [50, 20_000, 1_000_000] {
        // Short and long keys, and one that a third of the rows have.
        let key = |number: u32| {
            if number.is_multiple_of(3) {
                "common".to_owned()
            } else {
                number.to_string().repeat(number as usize % 5 + 1)
            }
        };
        let keys: Vec<String> =
            (0..150_000).map(|_| key(random.random_range(0..distinct))).collect();
        let mut counts: HashMap<&str, f64> = HashMap::new();
        keys.iter().for_each(|key| *counts.entry(key).or_default() += 1.0);
        let repeated: f64 = counts.values().filter(|count| **count > 1.0).sum();
        let got = measured(
            Arc::new(StringArray::from(keys.clone())),
            40_000,
            &["count_distinct", "duplicate_row_count"].map(MetricSpec::new),
        );
        assert_eq!(got, [counts.len() as f64, repeated]);
    }
}
