//! Saved states and the cache give the answer of one scan, or a clear error.

use dq_repository::StateFile;
use serde_json::json;

use crate::support::Scratch;

const RULES: &[&str] = &[
    "size",
    "mean(x)",
    "stddev(x)",
    "approx_quantile(x, 0.3)",
    "approx_count_distinct(id)",
    "count_distinct(id, name)",
    "uniqueness(name)",
    "quantile(x, 0.5)",
    "max_length(x)",
    "sum(x) by g",
    "compliance(x > 3) >= 0 where g = 'a'",
    "has_column(g)",
    "referential_integrity(id, target.id) >= 0",
];

fn rows(ids: std::ops::Range<u32>) -> String {
    ids.fold("id,x,g,name\n".to_owned(), |text, id| {
        format!(
            "{text}{id},{}.5,{},a rather long name {}\n",
            id * 7919 % 1000,
            ["a", "b"][id as usize % 2],
            id % 4500
        )
    })
}

fn lake() -> Scratch {
    Scratch::with(&[
        ("lake/1.csv", &rows(0..3000)),
        ("lake/2.csv", &rows(2000..7000)),
        ("lake/3.csv", &rows(7000..7100)),
        ("t.csv", &rows(0..50)),
    ])
}

fn results(scratch: &Scratch, args: &[&str], notes: &[&str]) -> [serde_json::Value; 2] {
    let run = scratch.rules(&[args, &["--dataset", "target=t.csv"]].concat(), RULES);
    [run.says(0, notes).each("value"), run.each("groups")]
}

#[test]
fn merged_states_give_the_answer_of_one_scan() {
    let scratch = lake();
    let whole = results(&scratch, &["lake"], &[]);
    results(&scratch, &["lake/1.csv", "--save-state", "total"], &[]);
    results(&scratch, &["lake/2.csv", "--state", "total", "--save-state", "total"], &[]);
    assert_eq!(results(&scratch, &["lake/3.csv", "--state", "total"], &[]), whole);
    scratch.write("none.csv", "id,x,g,name\n");
    scratch.rules(&["none.csv", "--save-state", "none"], &["size"]).says(0, &[]);
    results(&scratch, &["lake/3.csv", "--save-state", "third"], &[]);
    assert_eq!(
        results(&scratch, &["--state", "none", "--state", "total", "--state", "third"], &[]),
        whole
    );
    assert_eq!(
        StateFile::open(&scratch.path("total")).unwrap().inputs().collect::<Vec<_>>(),
        ["lake/1.csv", "lake/2.csv"]
    );
}

#[test]
fn a_state_that_does_not_fit_is_an_error() {
    let scratch = lake();
    scratch.write("copy.csv", rows(0..3000));
    scratch.write("whole.csv", "id,x\n1,2\n");
    scratch.write("days.csv", "id,x\n1,2024-01-31\n");
    let saved = ["count_distinct(x)", "size where now() > '2000-01-01'", "custom_sql('select 1')"];
    scratch.rules(&["lake/1.csv", "--save-state", "s"], &saved).says(0, &[]);
    let before = std::fs::read(scratch.path("s")).unwrap();
    for (args, rule, phrase) in [
        (&["--state", "s"][..], "size", "counted twice"),
        (&["./lake"], "size", "counted twice"),
        (&["copy.csv"], "size", "has the content of lake/1.csv"),
        (&["days.csv"], "count_distinct(x)", "but here it is date"),
        (&["lake/2.csv"], "max(x)", "lacks the state"),
        (&["lake/2.csv"], "sum(x) where g = 'a'", "lacks the state"),
        (&["lake/2.csv"], saved[1], "reads the clock"),
        (&["lake/2.csv"], saved[2], "does not merge"),
        (&["lake/2.csv", "--where", "x > 1"], "size", "was saved with no `where`"),
        (&["lake/2.csv", "--timezone", "Asia/Tokyo"], "size", "the zone UTC"),
    ] {
        scratch
            .rules(&[args, &["--state", "s", "--save-state", "s"]].concat(), &[rule])
            .says(2, &[phrase]);
    }
    assert!(std::fs::read(scratch.path("s")).unwrap() == before);
    scratch.rules(&["whole.csv", "--save-state", "narrow"], &["size"]);
    scratch
        .rules(&["lake/2.csv", "--state", "narrow"], &["has_column(g)"])
        .says(1, &["in whole.csv, `g` is missing"]);
    let counted =
        scratch.rules(&["lake/2.csv", "--save-state", "m"], &["min(x) > 5"]).each("failing_rows");
    assert_eq!(
        (
            counted,
            scratch.rules(&["lake/3.csv", "--state", "m"], &["min(x) > 5"]).each("failing_rows")
        ),
        (json!([25]), json!([null]))
    );
}

#[test]
fn the_cache_reads_only_what_changed_and_gives_the_same_result() {
    let scratch = lake();
    let same = |extra: &[&str], note: &str| {
        let cached = results(&scratch, &[&["lake", "--cache", "c"], extra].concat(), &[note]);
        assert_eq!(cached, results(&scratch, &[&["lake"], extra].concat(), &[]));
    };
    let entries = || {
        scratch
            .path("c")
            .read_dir()
            .unwrap()
            .flat_map(|owner| owner.unwrap().path().read_dir().unwrap())
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    same(&[], "read 3 files, and took 0");
    same(&[], "read 0 files, and took 3");
    scratch.write("lake/4.csv", rows(8000..8010));
    std::fs::remove_file(scratch.path("lake/3.csv")).unwrap();
    same(&[], "read 1 file, and took 2");
    assert_eq!(entries().len(), 3);

    // The same size and time of modification, and the same bytes at both ends.
    let (path, edited) =
        (scratch.path("lake/2.csv"), rows(2000..7000).replace("\n4500,", "\n4501,"));
    let modified = path.metadata().unwrap().modified().unwrap();
    scratch.write("lake/2.csv", edited);
    std::fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    same(&[], "read 1 file, and took 2");

    std::fs::write(&entries()[0], "dq-state").unwrap();
    same(&[], "damaged for 1 file");
    for other_reading in [["--null-values", "b"], ["--type", "id=int32"], ["--where", "x > 5"]] {
        same(&other_reading, "read 3 files");
    }
}

#[test]
fn nothing_that_rests_on_the_clock_or_on_other_files_is_taken_from_the_cache() {
    let scratch = Scratch::with(&[
        ("lake/1.csv", "day,n\n01/02/2024,1\n"),
        ("lake/2.csv", "day,n\n13/02/2024,2\n"),
        ("t.csv", "n\n1\n"),
    ]);
    let values = |at: &str| {
        let rules = [
            "min(day)",
            "size where day < current_date",
            "unmatched_row_count(n = n)",
            "custom_sql('select count(*) from target')",
        ];
        scratch
            .rules(&["lake", "--cache", "c", "--dataset", "target=t.csv", "--at", at], &rules)
            .each("value")
    };
    assert_eq!(values("2024-02-05"), json!(["2024-02-01", 1, 1, 1]));
    scratch.write("t.csv", "n\n1\n2\n");
    assert_eq!(values("2024-02-20"), json!(["2024-02-01", 2, 0, 2]));
    scratch.write("lake/2.csv", "day,n\n02/13/2024,2\n");
    assert_eq!(values("2024-02-20")[0], json!("2024-01-02"));
}
