//! A query whose result rows are the failures.

use serde_json::json;

use crate::support::Scratch;

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.csv", "shop,qty\na,2\nb,1\na,4\nc,9\n");
    scratch
}

const LARGE: &str = "unexpected_rows('select shop, sum(qty) as total from data group by shop \
                     having sum(qty) > 5 order by shop')";

#[test]
fn the_rows_are_counted_and_shown() {
    let run = scratch().rules(&["t.csv", "--examples", "1"], &[LARGE]);
    run.says(1, &[]);
    assert_eq!(run.values(), json!([2]));
    let first = json!({"file": null, "row": 1, "values": {"shop": "a", "total": 6}});
    assert_eq!(run.each("examples"), json!([[first]]));
}

#[test]
fn a_bound_or_a_filter_can_let_it_pass() {
    let rules = [format!("{LARGE} <= 2"), format!("{LARGE} where qty < 4")];
    let run = scratch().rules(&["t.csv"], &[&rules[0], &rules[1]]);
    run.says(0, &[]);
    assert_eq!((run.values(), run.each("examples")), (json!([2, 0]), json!([[], []])));
}

#[test]
fn a_name_that_a_join_repeats_keeps_its_table() {
    let rule = "unexpected_rows('select x.qty, y.qty from data x join data y \
                on x.shop = y.shop and x.qty < y.qty')";
    let examples = scratch().rules(&["t.csv"], &[rule]).each("examples");
    assert_eq!(examples[0][0]["values"], json!({"x.qty": 2, "y.qty": 4}));
}

#[test]
fn no_row_is_vouched_for_or_quoted_against_the_users_wish() {
    let scratch = scratch();
    let run = scratch.rules(&["t.csv", "--examples", "0", "--valid-rows", "good.csv"], &[LARGE]);
    assert_eq!(run.each("examples"), json!([[]]));
    assert!(!scratch.path("good.csv").exists());
}
