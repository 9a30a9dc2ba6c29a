//! The rows that are quarantined, over every metric's example.

use std::collections::HashMap;

use arrow::array::{AsArray, RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_record_batch};
use arrow::datatypes::Int64Type;
use dq_cli::CheckJob;
use dq_testing::examples::rules;
use dq_testing::seeded;
use dq_testing::tables::{customers, orders};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::properties::WriterProperties;
use proptest::prelude::*;

use crate::support::{Scratch, write_parquet};

fn read_parquet(path: &std::path::Path) -> RecordBatch {
    let reader =
        ParquetRecordBatchReaderBuilder::try_new(std::fs::File::open(path).unwrap()).unwrap();
    let schema = reader.schema().clone();
    concat_batches(&schema, &reader.build().unwrap().map(Result::unwrap).collect::<Vec<_>>())
        .unwrap()
}

proptest! {
    #![proptest_config(seeded(18))]

    #[test]
    fn every_row_goes_to_one_file_and_names_the_rules_that_count_it(seed in 0..1000u64, size in 0..9usize, scope in 0..3usize, pick: u64) {
        // The largest tables have key tables of many partitions, and too little memory for their offenders.
        let (rows, memory_limit) = if size == 8 { (5000, Some(400_000)) } else { (size * 20, None) };
        let (scratch, table) = (Scratch::new(), orders(seed, rows));
        write_parquet(&scratch.path("orders.parquet"), &table, WriterProperties::builder().set_max_row_group_row_count(Some(rows / 2 + 1)).build());
        write_parquet(&scratch.path("customers.parquet"), &customers(seed, rows / 2), WriterProperties::default());
        let mut job = CheckJob::default();
        job.suite = Some(scratch.path("suite.yaml"));
        (job.failed_rows, job.valid_rows, job.engine.memory_limit) = (Some(scratch.path("failed.parquet")), Some(scratch.path("valid.parquet")), memory_limit);
        let run = |constraints: Vec<serde_json::Value>| {
            let checks = serde_json::json!([{"level": "warning", "constraints": constraints}]);
            scratch.write("suite.yaml", format!("data: orders.parquet\ndatasets: {{customers: customers.parquet}}\nchecks: {checks}"));
            job.run().unwrap().report.checks.remove(0).constraints
        };

        let rules: Vec<_> = rules().iter().map(|rule| format!("{rule}{}", ["", " where customer_id % 3 > 0", " by status"][scope])).collect();
        let of_rows = run(rules.iter().map(|rule| rule.as_str().into()).collect()).into_iter().filter(|result| result.failing_rows.is_some());
        // With all of them no row would be valid, so most runs take a few.
        let chosen = of_rows.enumerate().filter(|(index, _)| pick % 3 == 0 || (index + pick as usize % 8).is_multiple_of(8)).map(|(_, result)| result.rule);
        let results = run(chosen.map(|rule| serde_json::json!({"rule": rule, "quarantine": true})).chain(["size >= 0".into()]).collect());
        let (failed, valid) = (read_parquet(&scratch.path("failed.parquet")), read_parquet(&scratch.path("valid.parquet")));

        let mut naming: HashMap<&str, u64> = HashMap::new();
        failed["dq_failed_rules"].as_string::<i32>().iter().flatten().flat_map(|rules| rules.split("; ")).for_each(|rule| *naming.entry(rule).or_default() += 1);
        for result in &results {
            prop_assert_eq!(naming.get(result.rule.as_str()).copied().unwrap_or(0), result.failing_rows.unwrap_or(0), "{}", result.rule);
        }

        // The id is the row's number.
        let numbers = |batch: &RecordBatch, column| batch[column].as_primitive::<Int64Type>().values().to_vec();
        prop_assert_eq!(numbers(&failed, "dq_row"), numbers(&failed, "id"));
        let mut all = [numbers(&failed, "id"), numbers(&valid, "id")].concat();
        all.sort_unstable();
        prop_assert_eq!(all, numbers(&table, "id"));
        for written in [&failed, &valid] {
            prop_assert!(numbers(written, "id").is_sorted());
            let original = take_record_batch(&table, &UInt32Array::from_iter_values(numbers(written, "id").iter().map(|id| *id as u32 - 1))).unwrap();
            prop_assert_eq!(&written.columns()[..table.num_columns()], original.columns());
        }
    }
}
