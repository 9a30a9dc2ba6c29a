//! Views of a profile.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use dq_profiler::{Profile, Profiler};
use dq_report::{profile_json, profile_terminal};
use dq_testing::tables::{oddities, orders};
use dq_testing::{in_parts, seeded, settings};
use proptest::prelude::*;
use serde_json::{Value as Json, json};
use unicode_width::UnicodeWidthStr;

fn profile(batch: &RecordBatch, part_rows: usize) -> Profile {
    Profiler::new(settings()).run(in_parts(batch, part_rows)).unwrap().into_profile()
}

proptest! {
    #![proptest_config(seeded(27))]

    #[test]
    fn any_profile_reads_back_from_json_and_fits_a_terminal(seed in 0..900u64, rows in 0..200usize) {
        for batch in [orders(seed, rows), oddities(seed, rows)] {
            let (whole, split) = (profile(&batch, 1000), profile(&batch, 7));
            let reread = Profile::from_json(&profile_json(&whole), "saved").unwrap();
            prop_assert_eq!(dq_profiler::diff(reread, split).findings, []);
            prop_assert!(profile_terminal(&whole, false).lines().all(|line| line.width() <= 100 && !line.contains(char::is_control)));
        }
    }
}

#[test]
fn json_marks_estimates() {
    // Every tenth row is 7, and the others count up.
    let values = (0..200_000).map(|row| if row % 10 == 0 { 7 } else { row });
    let column: ArrayRef = Arc::new(Int64Array::from_iter_values(values));
    let profile = profile(&RecordBatch::try_from_iter([("x", column)]).unwrap(), 30_000);
    let json: Json = serde_json::from_str(&profile_json(&profile)).unwrap();
    let column = &json["columns"][0];
    assert_eq!((&column["commonest"][0]["value"], &column["histogram"]), (&json!(7), &json!(null)));
    assert!(column["estimates"].as_array().unwrap().contains(&json!("commonest")));
}
