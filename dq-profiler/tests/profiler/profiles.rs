//! Profiles agree with the metrics, however the table is split.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use dq_analyzers::{MetricSpec, Plan, Table};
use dq_core::Value;
use dq_profiler::{ColumnProfile, ColumnType, KllOptions, Profile, Profiler};
use dq_testing::tables::{oddities, orders};
use dq_testing::{agree, in_memory, in_parts, seeded, settings};
use proptest::prelude::*;

fn profile_with(profiler: Profiler, batch: &RecordBatch, rows_at_once: usize) -> Profile {
    profiler.run(in_parts(batch, rows_at_once)).unwrap().into_profile()
}

fn of_text(values: &[&str], rows_at_once: usize) -> ColumnProfile {
    let batch = RecordBatch::try_from_iter([(
        "x",
        Arc::new(StringArray::from(values.to_vec())) as ArrayRef,
    )])
    .unwrap();
    profile_with(Profiler::new(settings()), &batch, rows_at_once).columns.remove(0)
}

proptest! {
    #![proptest_config(seeded(27))]

    #[test]
    fn a_profile_has_the_values_of_the_metrics_however_the_table_is_split(seed in 0..900u64, rows in 0..200usize) {
        for batch in [orders(seed, rows), oddities(seed, rows)] {
            let [whole, split] = [1000, 7].map(|rows_at_once| profile_with(Profiler::new(settings()), &batch, rows_at_once));
            for (a, b) in whole.columns.iter().zip(&split.columns) {
                let exact = |of: &ColumnProfile| format!("{:?}", (of.data_type, &of.histogram, &of.type_counts, &of.shape, &of.min));
                prop_assert_eq!(exact(a), exact(b));
                prop_assert!(agree(&a.mean, &b.mean) && a.quartiles == b.quartiles && a.zeros == b.zeros, "{a:?} {b:?}");
            }

            let mut plan = Plan::new(Table::new(in_memory(&batch), None, &settings()).unwrap(), settings());
            for column in split.columns.iter().filter(|column| column.data_type.is_number() && column.stored_type != "string" && column.values > 0) {
                let own = [
                    ("min", column.min.clone()),
                    ("max", column.max.clone()),
                    ("sum", column.sum.clone()),
                    ("stddev", column.stddev.into()),
                    ("completeness", column.completeness().into()),
                    ("zeros_count", column.zeros.into()),
                    ("count_distinct", column.approx_count_distinct.into()),
                ];
                for (metric, value) in own {
                    let id = plan.add(&MetricSpec::new(metric).column(&column.name)).unwrap();
                    let measured = plan.measure(id, &plan.scan().unwrap()).unwrap().remove(0).metric.value;
                    prop_assert!(agree(&measured, &value) || (measured.is_nan() && value.is_nan()), "{metric} of {column:?}: {measured}");
                }
            }
        }
    }
}

#[test]
fn text_is_typed_from_all_its_values_whichever_part_has_the_odd_one() {
    for rows_at_once in [1, 2, 9] {
        let of = |values: &[&str]| of_text(values, rows_at_once);
        let whole = of(&["9007199254740993", " 1", "-2"]);
        assert_eq!(
            (whole.data_type, whole.sum, whole.min),
            (ColumnType::Integral, Value::Integer(9_007_199_254_740_992), Value::Integer(-2))
        );
        let mixed = of(&["1", "2", "4.5"]);
        assert_eq!(
            (mixed.data_type, mixed.sum, mixed.quartiles),
            (ColumnType::Fractional, Value::number("7.5").unwrap(), vec![1.0, 2.0, 4.5])
        );
        let dates = of(&["01/02/2024", "13/01/2024"]);
        assert_eq!(
            (dates.data_type, dates.min.to_string(), dates.max.to_string()),
            (ColumnType::Date, "2024-01-13".into(), "2024-02-01".into())
        );
        let ambiguous = of(&["01/02/2024", "03/01/2024"]);
        assert!(
            ambiguous.min.is_null() && ambiguous.note.unwrap().contains("day or with the month")
        );

        let nearly = of(&["1", "2", "3", "4.5", "5", "6", "n/a", "n/a"]);
        let near = nearly.mostly.unwrap();
        assert_eq!((nearly.data_type, nearly.mean), (ColumnType::String, Value::Null));
        assert_eq!(
            (near.data_type, near.misfit_count, near.misfits),
            (ColumnType::Fractional, 2, vec!["n/a".to_owned()])
        );
    }
}

#[test]
fn a_predefined_type_skips_detection() {
    let batch = RecordBatch::try_from_iter([(
        "x",
        Arc::new(StringArray::from(vec!["1", "2", "x"])) as ArrayRef,
    )])
    .unwrap();
    let column =
        profile_with(Profiler::new(settings()).predefined("X", ColumnType::Integral), &batch, 2)
            .columns
            .remove(0);
    assert_eq!(
        (column.sum, column.mostly.unwrap().misfits),
        (Value::Integer(3), vec!["x".to_owned()])
    );
}

#[test]
fn past_the_threshold_the_estimates_are_close() {
    // Every tenth row is 7, and the others count up.
    let values = (0..200_000).map(|row| if row % 10 == 0 { 7 } else { row });
    let batch = RecordBatch::try_from_iter([(
        "x",
        Arc::new(Int64Array::from_iter_values(values)) as ArrayRef,
    )])
    .unwrap();
    let mut kll = KllOptions::default();
    kll.buckets = 4;
    let column = profile_with(Profiler::new(settings()).kll(kll), &batch, 30_000).columns.remove(0);
    let near = |got: f64, wanted: f64, error: f64| {
        assert!((got - wanted).abs() <= error, "{got} is not {wanted}");
    };
    near(column.approx_count_distinct.unwrap() as f64, 180_000.0, 5400.0);
    near(column.quartiles[1], 200_000.0 * 0.4 / 0.9, 2000.0);
    near(column.percentiles[54], 100_000.0, 2000.0);
    near(column.buckets[0].count as f64, 65_000.0, 2000.0);
    let [(value, count)] = &column.commonest[..] else { panic!("{:?}", column.commonest) };
    near(*count as f64, 20_000.0, 200.0);
    assert_eq!((value, &column.histogram), (&Value::Integer(7), &None));
    assert_eq!(column.distribution.iter().map(|bin| bin.count).sum::<u64>(), 200_000);
}
