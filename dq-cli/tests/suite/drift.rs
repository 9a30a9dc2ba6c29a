//! `dq diff` on files and on saved profiles.

use dq_testing::tables::trips;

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
fn a_saved_profile_gives_the_findings_of_its_table() {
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
    assert!(findings.contains(&"depot came".to_owned()), "{findings:?}");

    scratch.dq(&["profile", "a.csv", "--output", "a.json"]).says(0, &[]);
    scratch.dq(&["diff", "a.json", "a.csv"]).says(0, &["no drift"]);
    assert_eq!(found(&scratch, "a.json", "b.csv"), findings);
    let saved = scratch.read("a.json");
    scratch.write("a.json", saved.replace("\"format_version\": 1", "\"format_version\": 2"));
    scratch.dq(&["diff", "a.json", "b.csv"]).says(2, &["upgrade dq"]);
    scratch.write("a.json", &saved[..saved.len() / 2]);
    scratch.dq(&["diff", "a.json", "b.csv"]).says(2, &["damaged"]);
}

#[test]
fn a_distance_refuses_numbers_that_an_invalid_value_has_made_text() {
    Scratch::with(&[("now.csv", "n\n1\n2\n"), ("then.csv", "n\n1\n2\nx\n")])
        .rules(&["now.csv", "--dataset", "then=then.csv"], &["psi(n) < 0.2"])
        .says(2, &["compared as text"]);
}
