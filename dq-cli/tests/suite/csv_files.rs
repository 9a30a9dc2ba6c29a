//! What rules make of CSV, and the flags that settle how it is read. dq-sources tests the reading itself.

use serde_json::json;

use crate::support::Scratch;

fn checked(content: impl AsRef<[u8]>, options: &[&str], rules: &[&str]) -> crate::support::Run {
    let scratch = Scratch::new();
    scratch.write("t.csv", content);
    scratch.rules(&[&["t.csv"], options].concat(), rules)
}

#[test]
fn what_is_ambiguous_names_the_option_that_settles_it() {
    let dates = "id,day\n1,01/02/2024\n2,03/02/2024\n3,04/03/2024\n";
    let run =
        checked(dates, &[], &["min(day)", "size where day > '2024-01-01'", "is_complete(day)"]);
    assert_eq!(
        run.says(2, &["line 2 holds `01/02/2024`", "date_format"]).each("status"),
        json!(["error", "error", "success"])
    );
    assert_eq!(
        checked(dates, &["--date-format", "MM/dd/yyyy"], &["min(day)"]).each("value"),
        json!(["2024-01-02"])
    );
    assert_eq!(
        checked("a,b\n01/02/2024,13/02/2024\n", &[], &["min(a)"]).each("value"),
        json!(["2024-02-01"])
    );

    checked("a\n03/04/2024\n01/31/2024\n", &["--date-format", "dd/MM/yyyy"], &["max(a)"])
        .says(2, &["line 3 holds `01/31/2024`"]);

    checked("a;b\n1.234;x\n", &[], &["sum(a)"]).says(2, &["`1.234`", "decimal"]);
    checked("a,b\n\"1,234\",x\n", &[], &["sum(a)"]).says(2, &["`1,234`", "decimal"]);
    assert_eq!(
        checked("a;b\n1.234;x\n", &["--decimal", "comma"], &["sum(a)"]).each("value"),
        json!([1234])
    );
    assert_eq!(checked("a;b\n1.234;0,5\n", &[], &["sum(a)"]).each("value"), json!([1234]));
    assert_eq!(
        checked("a,ip\n1.234,10.100.100.100\n", &[], &["sum(a)", "max(ip)"]).each("value"),
        json!([1.234, "10.100.100.100"])
    );

    checked("1,Ann\n2,Bob\n", &[], &["size"]).says(0, &["set `header` to false"]);
    checked("1,2\n3,4\n", &[], &["size"]).says(2, &["line 1", "`header`"]);
    assert_eq!(
        checked("1,2\n3,4\n", &["--header", "false"], &["sum(column_2)"]).each("value"),
        json!([6])
    );
    assert_eq!(
        checked("x,y\nz,w\na,b\n1,2\n", &["--header", "3"], &["sum(b)"]).each("value"),
        json!([2])
    );
    assert_eq!(
        checked("price\n1,5\n2,5\n", &["--decimal", "comma"], &["sum(price)"]).each("value"),
        json!([4.0])
    );
}

#[test]
fn nulls_codes_and_text_are_told_apart() {
    let content = "n,code,word,price\n1,007,NA,1.50\nNULL,7,\"\",2\n\"\",42,,\\N\nNA,7,a,NA\n";
    let rules = [
        "completeness(n)",
        "count_distinct(code)",
        "completeness(word)",
        "min_length(word)",
        "max_length(price)",
        "has_data_type(price, integral)",
    ];
    assert_eq!(checked(content, &[], &rules).each("value"), json!([0.25, 3, 0.5, 0, 4, 0.5]));
    assert_eq!(
        checked(
            "n,word\n-999,?\n1,a\n",
            &["--null-values", "-999,?"],
            &["min(n)", "completeness(word)"]
        )
        .each("value"),
        json!([1, 0.5])
    );
    assert_eq!(
        checked("n\n1\n\n3\n\n\n", &[], &["size", "completeness(n)"]).each("value"),
        json!([3, 2.0 / 3.0])
    );
    checked("n\n9\n10\nn/a\n", &[], &["size where n < 0"]).says(2, &["`n` is read as text"]);
    let all_quoted = "\"a\",\"b\"\n\"x\",\"\"\n\"y\",\"z\"\n";
    checked(all_quoted, &[], &["is_complete(b)"]).says(1, &[]);
    checked("n\n9\n10\nn/a\n", &[], &["max(n) <= '9'"]).says(2, &["line 4 holds `n/a`"]);
}

#[test]
fn text_that_looks_like_numbers_stays_text_in_valid_rows() {
    let scratch = Scratch::with(&[("t.csv", "k,part,n\n1,\"2.10\",5\n2,\"2.1\",few\n")]);
    scratch.rules(&["t.csv", "--valid-rows", "v.csv"], &["size"]).says(0, &[]);
    assert_eq!(scratch.read("v.csv"), "k,part,n\n1,\"2.10\",5\n2,\"2.1\",few\n");
}

#[test]
fn a_repeated_name_has_a_profile_for_each_of_its_columns() {
    let scratch = Scratch::with(&[("t.csv", "n,n,n\n1,20,300\n")]);
    let kept = ["--format", "json", "--repository", "h.db", "--at", "2024-05-06", "--name", "t"];
    for args in [&["t.csv", "--save-state", "s"][..], &["--state", "s"], &["--reuse=required"]] {
        let profile = scratch.dq(&[&["profile"], args, &kept].concat()).json();
        let columns = profile["columns"].as_array().unwrap().iter();
        let found: Vec<_> = columns.map(|column| json!([column["name"], column["max"]])).collect();
        assert_eq!(json!(found), json!([["n", 1], ["n", 20], ["n", 300]]), "{args:?}");
    }
}

/// Several parts, with line breaks in quotes at nearly every place where it could be cut.
fn large(tail: &str, quoted: &str) -> String {
    let rows = (0..12_000).map(|row| format!("{row},\"{}\",{}\n", quoted.repeat(100), row % 7));
    format!("id,text,n\n{}{tail}", rows.collect::<String>())
}

#[test]
fn a_large_file_is_cut_only_between_records() {
    // The second looks like whole rows from inside the quotes.
    for quoted in ["a b c d\n", "1,two,3\n"] {
        let run = checked(
            large("12000,last,-1\n", quoted),
            &[],
            &["size", "sum(id)", "is_non_negative(n)"],
        );
        assert_eq!(run.each("value"), json!([12_001, 72_006_000, 12_000.0 / 12_001.0]));
        assert_eq!(run.each("examples")[2][0]["row"], 2 + 12_000 * 101);
    }
}

#[test]
fn a_late_invalid_value_widens_the_whole_column() {
    let late = |cell: &str, rules: &[&str]| {
        checked(large(&format!("12000,last,{cell}\n"), "x"), &[], rules)
    };
    assert_eq!(late("6.5", &["max(n)"]).each("value"), json!([6.5]));
    late("99999999999999999999", &["max(n)"]).says(0, &["99999999999999999999"]);
    late("abc", &["mean(n) > 0"]).says(2, &["line 12002 holds `abc`"]);
    late("abc", &["has_schema({n=integer}, extra_columns=true)"]).says(1, &["`n` is string"]);
    late("1,2", &["size > 0"]).says(2, &["line 12002", "4 fields"]);
    assert_eq!(late("6.5", &["custom_sql('select max(n) from data')"]).each("value"), json!([6.5]));
}

#[test]
fn several_files_are_one_table_joined_by_name() {
    let scratch = Scratch::with(&[
        ("t/a.csv", "x,y\n1,a\n"),
        ("t/sub/b.CSV", "Y;X\nb;2,5\n"),
        ("t/c.tsv", "x\n4\n"),
        ("t/_SUCCESS", ""),
        ("t/README", "hello"),
    ]);
    let run = scratch.rules(&["t"], &["sum(x)", "completeness(y)"]);
    assert_eq!(run.says(0, &["c.tsv lacks `y`", "README"]).each("value"), json!([7.5, 2.0 / 3.0]));
    assert_eq!(scratch.rules(&["t/*.?sv"], &["sum(x)"]).each("value"), json!([5]));
    scratch.rules(&["t", "t/a.csv"], &["size"]).says(2, &["named twice"]);
    scratch.rules(&["t/*.parquet"], &["size"]).says(2, &["holds no"]);
    scratch.rules(&["t/a.cvs"], &["size"]).says(2, &["no such file", "did you mean"]);
}

#[test]
fn a_footer_an_encoding_and_damage_reach_the_command() {
    let run = checked(
        b"a,b\n3,caf\xE9\nSum,9\n",
        &["--encoding", "latin-1", "--footer", "1"],
        &["max(b)"],
    );
    assert_eq!(run.says(0, &["1 footer line"]).values(), json!(["café"]));
    checked("a,b\n1,2\n3\n4,5\n", &[], &["size > 0"]).says(2, &["t.csv, line 3", "ragged"]);
}
