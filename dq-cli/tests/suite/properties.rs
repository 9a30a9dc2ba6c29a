//! Properties of groups and of the rows that are set aside, over every metric's example.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_record_batch};
use arrow::datatypes::Int64Type;
use dq_analyzers::{Kind, Registry, quote_text};
use dq_checks::{Check, Constraint, Outcome, Suite, Verification};
use dq_cli::CheckJob;
use dq_core::{MemorySource, Value};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::properties::WriterProperties;
use proptest::prelude::*;

use crate::laws::agree;
use crate::support::{Scratch, seeded, settings, write_parquet};
use crate::tables::{customers, orders};

/// The examples that take `where` and `by`, and use no dataset but `customers`.
fn rules() -> Vec<String> {
    let registry = Registry::default();
    let examples = registry.definitions().iter().filter(|d| {
        !matches!(d.kind, Kind::Schema | Kind::Query) && !d.example.contains("replica")
    });
    let more = [
        "uniqueness(customer_id, nulls=pass) < 10%",
        "referential_integrity(customer_id, customers.id) = 0",
        "min(total, nulls=fail) > 0.5",
    ];
    examples.map(|definition| definition.example).chain(more).map(str::to_owned).collect()
}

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
    fn by_equals_one_where_for_each_group(seed in 0..1000u64, rows in 1..80usize) {
        let verify = |lines: Vec<String>| {
            let check = lines.iter().fold(Check::error("all"), |check, line| check.constraint(Constraint::parse(line, &Registry::default()).unwrap()));
            let source = |batch| Arc::new(MemorySource::of(batch).unwrap());
            let verification = Verification::new(&Suite::new("groups").check(check), settings()).dataset("customers", source(customers(seed, 30)));
            verification.run(source(orders(seed, rows))).unwrap().into_report().checks.remove(0).constraints
        };
        let grouped = verify(rules().iter().map(|rule| format!("{rule} by country")).collect());
        let mut offenders = vec![0; grouped.len()];
        for (position, group) in grouped[0].groups.iter().enumerate() {
            let test = if let Value::Text(country) = &group.key[0] { format!("= {}", quote_text(country)) } else { "is null".into() };
            let alone = verify(rules().iter().map(|rule| format!("{rule} where country {test}")).collect());
            for ((grouped, alone), offenders) in grouped.iter().zip(alone).zip(&mut offenders).filter(|((grouped, _), _)| grouped.outcome != Outcome::Error) {
                let group = &grouped.groups[position];
                prop_assert!(agree(&group.value, &alone.value), "{}: {:?} and {:?}", alone.rule, group.value, alone.value);
                prop_assert_eq!((group.outcome, Some(group.rows)), (alone.outcome, alone.rows), "{}", alone.rule);
                *offenders += alone.failing_rows.unwrap_or(0);
            }
        }
        prop_assert_eq!(grouped[0].groups.iter().map(|group| group.rows).sum::<u64>(), rows as u64);
        prop_assert_eq!(grouped.iter().map(|result| result.failing_rows.unwrap_or(0)).collect::<Vec<_>>(), offenders);
    }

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
