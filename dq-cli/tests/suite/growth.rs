//! Inputs that are large in one way: a dominant key, or many failing columns.

use dq_testing::tables::with_dominant_key;

use crate::support::Scratch;

const TIGHT: &[&str] = &["a.csv", "--dataset", "b=b.csv", "--memory-limit", "1MB"];

#[test]
fn the_rows_of_a_dominant_key_are_shown_and_quarantined() {
    let scratch =
        Scratch::with(&[("a.csv", &with_dominant_key(0)), ("b.csv", &with_dominant_key(4000))]);
    let mut args = TIGHT.to_vec();
    args.extend(["--failed-rows", "failed.csv"]);
    let run = scratch.rules(&args, &["unmatched_row_count(b, v >= v) = 0"]);
    let lines: Vec<_> = (0..5).map(|index| run.each("examples")[0][index]["row"].clone()).collect();
    assert_eq!(lines, [2, 3, 4, 5, 6]);
    let failed = scratch.read("failed.csv");
    let values =
        failed.lines().skip(1).map(|line| line.split(',').nth(1).unwrap().parse().unwrap());
    assert_eq!(values.collect::<Vec<usize>>(), (0..4000).collect::<Vec<_>>());
}

#[test]
fn each_failing_column_shows_its_own_cell() {
    const COLUMNS: usize = 40;
    let line = |cell: &dyn Fn(usize) -> String| {
        (0..COLUMNS).map(cell).collect::<Vec<_>>().join(",") + "\n"
    };
    // Two columns fail in each row.
    let rows = (0..COLUMNS / 2).map(|row| {
        line(&|column| if column / 2 == row { format!("-{}", column + 1) } else { "0".into() })
    });
    let table = line(&|column| format!("c{column}")) + &rows.collect::<String>();
    let rules: Vec<_> = (0..COLUMNS).map(|column| format!("min(c{column}) >= 0")).collect();
    let rules: Vec<_> = rules.iter().map(String::as_str).collect();
    let examples = Scratch::with(&[("a.csv", &table)]).rules(&["a.csv"], &rules).each("examples");
    for column in 0..COLUMNS {
        let example = &examples[column][0];
        assert_eq!(example["row"], column / 2 + 2);
        assert_eq!(example["values"][format!("c{column}")], format!("-{}", column + 1));
        assert_eq!(example["values"].as_object().unwrap().len(), 20 + usize::from(column >= 20));
    }
}
