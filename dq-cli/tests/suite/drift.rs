//! `dq diff`, and the distances as rules.

use serde_json::json;

use crate::suggestions::trips;
use crate::support::Scratch;

fn found(scratch: &Scratch, old: &str, new: &str) -> Vec<String> {
    let diff = scratch.dq(&["diff", old, new, "--format", "json"]).says(0, &[]).json();
    diff["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| format!("{} {}", finding["column"], finding["kind"]).replace('"', ""))
        .collect()
}

#[test]
fn two_samples_of_one_source_show_no_drift() {
    for seed in 0..5 {
        let scratch = Scratch::with(&[
            ("a.csv", &trips(1, seed, |_, _| {})),
            ("b.csv", &trips(1, seed + 99, |_, _| {})),
        ]);
        scratch.dq(&["diff", "a.csv", "b.csv"]).says(0, &["no drift"]);
    }
}

#[test]
fn each_kind_of_change_is_found_and_ranked_from_tables_and_from_saved_profiles() {
    let changed = trips(1, 2, |row, cells| {
        cells[2] += ".5";
        cells[3] = if row % 50 == 0 { "west".into() } else { cells[3].clone() };
        cells[5] = (cells[5].parse::<u32>().unwrap() * 2).to_string();
        cells[6].truncate(row % 5 * 99);
    });
    let scratch = Scratch::with(&[
        ("a.csv", &trips(1, 1, |_, _| {})),
        ("b.csv", &changed.replacen("remark", "comment", 1)),
    ]);
    let findings = found(&scratch, "a.csv", "b.csv");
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

    scratch.dq(&["profile", "a.csv", "--output", "a.json"]).says(0, &[]);
    assert_eq!(found(&scratch, "a.json", "b.csv"), findings);
    let saved = scratch.read("a.json");
    scratch.write("a.json", saved.replace("\"format_version\": 1", "\"format_version\": 2"));
    scratch.dq(&["diff", "a.json", "b.csv"]).says(2, &["upgrade dq"]);
    scratch.write("a.json", &saved[..saved.len() / 2]);
    scratch.dq(&["diff", "a.json", "b.csv"]).says(2, &["damaged"]);
}

#[test]
fn the_distances_are_rules_against_another_dataset() {
    let table = |counts: [usize; 3]| {
        [
            "kind,n\n,\n".to_owned(),
            "a,1\n".repeat(counts[0]),
            "b,2\n".repeat(counts[1]),
            "c,3\n".repeat(counts[2]),
            ",9\n".into(),
        ]
        .concat()
    };
    let scratch = Scratch::with(&[
        ("now.csv", &table([50, 50, 0])),
        ("then.csv", &table([25, 25, 50])),
        ("word.csv", "n\n1\n2\nx\n"),
    ]);
    let rules = [
        "l_infinity(kind, then.kind)",
        "chi_square(kind)",
        "l_infinity(n, then.n) where n < 9",
        "psi(kind) < 0.2",
    ];
    let run = scratch.rules(&["now.csv", "--dataset", "then=then.csv"], &rules);
    let expected = [0.5, 200.0 / 3.0, 51.0 / 101.0, 0.5 * 2f64.ln() + 0.4999 * 5000f64.ln()];
    for (value, expected) in run.each("value").as_array().unwrap().iter().zip(expected) {
        assert!((value.as_f64().unwrap() - expected).abs() < 1e-9, "{value} is not {expected}");
    }
    assert_eq!(run.says(1, &[]).each("exact"), json!([true, true, false, true]));
    scratch
        .rules(&["now.csv", "--dataset", "then=word.csv"], &["psi(n) < 0.2"])
        .says(2, &["compared as text"]);
}
