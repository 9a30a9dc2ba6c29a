//! What differs between two profiles.

use dq_profiler::{Profiler, diff};
use dq_testing::tables::trips;
use dq_testing::{in_memory, settings, table};

/// Each column and kind of drift, by rank.
fn drift(old: &str, new: &str) -> Vec<String> {
    let profile =
        |text| Profiler::new(settings()).run(in_memory(&table(text))).unwrap().into_profile();
    let findings = diff(profile(old), profile(new)).findings;
    let drift = findings.iter().filter(|finding| finding.is_drift);
    drift.map(|finding| format!("{} {}", finding.column, finding.kind)).collect()
}

#[test]
fn two_samples_of_one_source_show_no_drift() {
    for seed in 0..5 {
        let findings = drift(&trips(1, seed, |_, _| {}), &trips(1, seed + 99, |_, _| {}));
        assert!(findings.is_empty(), "{findings:?}");
    }
}

#[test]
fn each_kind_of_change_is_found_and_ranked() {
    let changed = trips(1, 2, |row, cells| {
        cells[2] += ".5";
        cells[3] = if row % 50 == 0 { "west".into() } else { cells[3].clone() };
        cells[5] = (cells[5].parse::<u32>().unwrap() * 2).to_string();
        cells[6].truncate(row % 5 * 99);
    });
    let findings = drift(&trips(1, 1, |_, _| {}), &changed.replacen("remark", "comment", 1));
    let position = |finding: &str| {
        findings
            .iter()
            .position(|known| known == finding)
            .unwrap_or_else(|| panic!("no {finding} in {findings:?}"))
    };
    assert!(
        [
            "month retyped",
            "comment added",
            "remark removed",
            "distance distribution",
            "delay nulls",
            "depot came"
        ]
        .map(position)
        .is_sorted(),
        "{findings:?}"
    );
    assert!(
        !findings.iter().any(|finding| finding.starts_with("stop") || finding.starts_with("day")),
        "{findings:?}"
    );
}
