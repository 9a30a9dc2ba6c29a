//! Blank text, formats, values that must occur, and the keys that a reference lacks.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use dq_checks::Status;
use dq_testing::{Case, table};
use serde_json::json;

fn of_texts(texts: &[&str]) -> Case {
    let texts: ArrayRef = Arc::new(StringArray::from(texts.to_vec()));
    Case::of(RecordBatch::try_from_iter([("s", texts)]).unwrap()).examples(20)
}

#[test]
fn each_format_takes_its_own_values_and_no_others() {
    let cases: [(&str, &[&str], &[&str]); 9] = [
        (
            "uuid",
            &["f81d4fae-7dec-11d0-a765-00a0c91e6bf6", "F81D4FAE-7DEC-11D0-A765-00A0C91E6BF6"],
            &["f81d4fae7dec11d0a76500a0c91e6bf6", "f81d4fae-7dec-11d0-a765-00a0c91e6bfg"],
        ),
        (
            "email",
            &["a.b+c@example.org", "a@mail.example.com"],
            &[
                "a@example",
                "a b@example.org",
                "A <a@example.org>",
                "a@@example.org",
                "a..b@example.org",
            ],
        ),
        (
            "url",
            &["https://example.org/a?b=c#d", "s3://bucket/key", "HTTP://example.org:8080"],
            &[
                "example.org",
                "http:example.org",
                "http:///a",
                "https://example.org/a b",
                "mailto:a@example.org",
            ],
        ),
        ("hostname", &["example.org", "db-1"], &["-a.example", "a..example", "a_b.example"]),
        ("ipv4", &["192.0.2.1", "0.0.0.0"], &["192.0.2.256", "192.0.2", "192.0.02.1", "::1"]),
        ("ipv6", &["2001:db8::1", "::ffff:192.0.2.1"], &["2001:db8:::1", "192.0.2.1"]),
        (
            "iban",
            &["DE89370400440532013000", "GB82 WEST 1234 5698 7654 32"],
            &["DE88370400440532013000", "DE8937040044053201300"],
        ),
        ("JSON", &["{\"a\": [1, null]}", "1.5"], &["{", "{'a': 1}", "{} {}", "NaN"]),
        ("'dd/MM/yyyy'", &["29/02/2024"], &["29/02/2023", "2024-02-29", "29/02/2024 10:00"]),
    ];
    for (format, good, bad) in cases {
        let run =
            of_texts(&[good, bad, &[""]].concat()).rules(&[format!("has_format(s, {format})")]);
        let bad_rows = good.len() as u64 + 1..=(good.len() + bad.len() + 1) as u64;
        assert_eq!(run.example_rows(0), Vec::from_iter(bad_rows), "{format}: {}", run.text());
    }
    let run = of_texts(&["a"]).rules(&["has_format(s, emial)"]);
    run.says(Status::Error, &["did you mean `email`?"]);
}

#[test]
fn white_space_of_any_kind_is_blank() {
    let run = of_texts(&["a", "", " \t\r\n", "\u{a0}\u{3000}", "\u{200b}", " 0 "])
        .rules(&["is_not_blank(s)"]);
    assert_eq!(run.example_rows(0), [2, 3, 4, 5]);
}

#[test]
fn values_that_do_not_occur_are_named() {
    let run =
        of_texts(&["a", "b", "a"]).rules(&["has_values(s, [a, b])", "has_values(s, [A, b, c, b])"]);
    assert_eq!(run.values(), json!([1.0, 0.5]));
    run.says(Status::Failure, &["missing: 'A', 'c'"]);
}

/// History finds a series by this text.
#[test]
fn two_bounds_are_written_by_position_and_one_by_name() {
    let rules = ["is_between(n, min=1, max=2)", "is_between(n, min=1)", "is_between(n, max=2)"];
    let case = Case::new("n\n1\n");
    let series = case.rules(&rules).each(|result| json!(result.series));
    assert_eq!(series, json!(["is_between(n, 1, 2)", rules[1], rules[2]]));
    assert!(case.rules(&["is_between(n, 1)"]).text().contains("needs `max`"));
}

#[test]
fn a_range_needs_a_bound() {
    let case = Case::new("n\n1\n");
    case.rules(&["is_between(n)"]).says(Status::Error, &["needs `min` or `max`"]);
    case.rules(&["is_between(n, min=0, include_max=false)"])
        .says(Status::Error, &["`include_max` needs `max`"]);
}

#[test]
fn a_broken_reference_names_its_most_frequent_missing_keys() {
    let case =
        Case::new("k,g\na,1\nd,1\nd,1\nc,1\nb,1\ne,1\ne,2\n").dataset("known", table("k\na\n"));
    let rules = ["referential_integrity(k, known.k)", "referential_integrity(k, known.k) by g"];
    let phrases =
        ["`known` lacks 4 keys, most frequent d ×2, e ×2, b ×1", "`known` lacks 1 key: e ×1"];
    case.rules(&rules).says(Status::Failure, &phrases);
    assert!(!case.examples(0).rules(&rules).text().contains('×'));
}
