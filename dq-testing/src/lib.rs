//! What the tests of several crates share. It links no SQL engine and no file reader, so the tests
//! that use it build quickly.

mod case;
pub mod examples;
mod literal;
#[cfg(feature = "postgres")]
pub mod postgres;
mod sql;
pub mod tables;
pub mod webhook;

use std::sync::Arc;

use arrow::array::RecordBatch;
use dq_analyzers::Settings;
use dq_core::{MemorySource, Source, Value};
use proptest::test_runner::{Config, RngSeed};

pub use self::case::{Case, Run};
pub use self::literal::table;

/// Settings with a fixed time, and an engine for the simplest SQL predicates.
pub fn settings() -> Settings {
    let mut settings = Settings::default();
    settings.sql = Some(Arc::new(sql::SimpleSql));
    settings.environment.now = "2024-03-09T00:00:00Z".parse().unwrap();
    settings
}

/// `batch` as a source.
pub fn in_memory(batch: &RecordBatch) -> Arc<dyn Source> {
    Arc::new(MemorySource::of(batch.clone()).unwrap())
}

/// `batch` as a source whose parts have `rows` rows each.
pub fn in_parts(batch: &RecordBatch, rows: usize) -> Arc<dyn Source> {
    let total = batch.num_rows();
    let parts = (0..total).step_by(rows).map(|start| batch.slice(start, rows.min(total - start)));
    Arc::new(MemorySource::new(&batch.schema(), parts).unwrap())
}

/// A property test that has the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

/// Whether two values are equal: exactly for counts, integers and decimals, and within 1e-9 for floats.
pub fn agree(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => {
            a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= 1e-9 * a.abs().max(1e-3)
        }
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b))
        }
        (Value::Record(a), Value::Record(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && agree(&a.1, &b.1))
        }
        _ => a == b || (a.is_nan() && b.is_nan()),
    }
}

/// `value` as a JSON report gives it, to compare with `json!`.
pub fn to_json(value: &Value) -> serde_json::Value {
    serde_json::from_str(&serde_json::to_string(&value.json()).unwrap()).unwrap()
}

/// Asserts that `text` has each of the `phrases`.
#[track_caller]
pub fn says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
    }
}
