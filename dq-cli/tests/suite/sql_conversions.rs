//! Text that SQL cannot convert, through filters, dictionaries and the statistics of files.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use parquet::file::properties::WriterProperties;
use serde_json::json;

use crate::support::{Scratch, write_parquet};

/// The same rows as CSV, and as Parquet with and without a dictionary.
const FILES: [&str; 3] = ["a.csv", "coded.parquet", "plain.parquet"];

fn texts(values: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(values.repeat(50)))
}

fn payments() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("a.csv", format!("kind,amt\n{}", "paid,5\nnote,owed 40\npaid,-1.50\n".repeat(50)));
    let columns =
        [("kind", texts(&["paid", "note", "paid"])), ("amt", texts(&["5", "owed 40", "-1.50"]))];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    for (name, is_coded) in [("coded.parquet", true), ("plain.parquet", false)] {
        let properties = WriterProperties::builder().set_dictionary_enabled(is_coded).build();
        write_parquet(&scratch.path(name), &batch, properties);
    }
    scratch
}

#[test]
fn an_invalid_value_is_named_unless_cells_are_hidden() {
    let scratch = payments();
    for file in FILES {
        for (flags, rule) in [
            (&[][..], "size where amt < 0"),
            (&[], "compliance(amt < 9, nulls=pass)"),
            (&[], "custom_sql('select sum(amt) from data')"),
            (&[], "size where amt < 0 by kind"),
            (&["--save-state", "a.state"], "size where amt < 0"),
            (&["--valid-rows", "valid.csv"], "is_complete(kind) where amt < 0"),
            (&["--where", "amt < 0"], "is_complete(kind)"),
        ] {
            for (examples, is_named) in [("5", true), ("0", false)] {
                let run =
                    scratch.rules(&[&[file, "--examples", examples], flags].concat(), &[rule]);
                let output = run.out + &run.err;
                assert_eq!(
                    (run.code, output.contains("owed 40")),
                    (2, is_named),
                    "{file} {rule}: {output}"
                );
            }
        }
    }
}

#[test]
fn an_invalid_value_that_is_out_of_scope_is_no_error() {
    let scratch = payments();
    for file in FILES {
        let guarded = [
            "size where amt < 0 and kind = 'paid'",
            "compliance(amt < 0) >= 0 where kind = 'paid'",
            "compliance(amt < length(kind)) >= 0 where kind = 'paid'",
            "custom_sql('select sum(amt) from data') where kind = 'paid'",
        ];
        assert_eq!(scratch.rules(&[file], &guarded).values(), json!([50, 0.5, 0.5, 175]), "{file}");
        let bare = ["size where amt < 0", "compliance(amt < 0) >= 0"];
        let run = scratch.rules(&[file, "--where", "kind = 'paid'"], &bare);
        assert_eq!(run.values(), json!([50, 0.5]), "{file}");
    }
}

#[test]
fn a_fraction_as_text_does_not_depend_on_the_other_rows() {
    let scratch = Scratch::with(&[("a.csv", "k,x\n1,1.5\n2,0.125\n3,2\n")]);
    let rules = [
        "size where cast(x as string) in ('1.5', '0.125', '2.0')",
        "size where length(x * 2) = 3",
        "size where cast(x as decimal(5, 2)) like '%.50'",
        "custom_sql('select sum(length(cast(x as string))) from data')",
    ];
    assert_eq!(scratch.rules(&["a.csv"], &rules).values(), json!([3, 2, 1, 11]));
}

#[test]
fn the_bounds_of_text_do_not_rule_out_dates_or_numbers() {
    let scratch = Scratch::new();
    let columns = [("born", texts(&["3/14/1962", "9/23/1980"])), ("code", texts(&["10", "9"]))];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    write_parquet(&scratch.path("a.parquet"), &batch, WriterProperties::default());
    for filter in
        ["born < '1970-01-01'", "code > '9'", "code between '9.5' and '99'", "code = '10'"]
    {
        let run = scratch.rules(&["a.parquet", "--where", filter], &["size"]);
        assert_eq!(run.values(), json!([50]), "{filter}");
    }
}
