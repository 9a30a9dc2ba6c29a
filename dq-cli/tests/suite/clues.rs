//! Messages that point to the source of a problem.

use crate::support::Scratch;

fn message(scratch: &Scratch, args: &[&str], rule: &str) -> String {
    scratch.rules(args, &[rule]).each("message")[0].as_str().unwrap().to_owned()
}

#[test]
fn duplicates_name_each_file_that_holds_some() {
    let files = [("t/a.csv", "id\n1\n2\n"), ("t/b.csv", "id\n3\n"), ("t/c.csv", "id\n1\n1\n4\n")];
    let scratch = Scratch::with(&files);
    let of_folder = message(&scratch, &["t"], "is_unique(id)");
    assert!(of_folder.ends_with("; the rows are in t/a.csv (1), t/c.csv (2)"), "{of_folder}");
    assert!(!message(&scratch, &["t/c.csv"], "is_unique(id)").contains("c.csv"));
}

#[test]
fn a_filter_that_matches_no_row_offers_the_nearest_value() {
    let scratch = Scratch::with(&[("t.csv", "status,n\nshipped,1\nnew,2\n")]);
    for rule in ["mean(n) > 0 where status = 'Shiped'", "size > 0 where status in ('Shiped', 'x')"]
    {
        let message = message(&scratch, &["t.csv"], rule);
        assert!(message.ends_with("no row has 'Shiped'; did you mean 'shipped'?"), "{message}");
    }
    let unhelped = [
        ("5", "mean(n) > 0 where status = 'new' and n > 5"),
        ("5", "mean(n) > 0 where status = 'cancelled'"),
        ("0", "mean(n) > 0 where status = 'Shiped'"),
    ];
    for (examples, rule) in unhelped {
        let message = message(&scratch, &["t.csv", "--examples", examples], rule);
        assert!(!message.contains("did you mean"), "{rule}: {message}");
    }
}
