//! Text that holds numbers, dates or durations is judged by what it holds, in its table's spelling.

use serde_json::{Value as Json, json};

use crate::support::{Run, Scratch};

fn check(table: &str, flags: &[&str], rules: &[&str]) -> Run {
    Scratch::with(&[("t.csv", table)]).rules(&[&["t.csv"], flags].concat(), rules)
}

/// The rows that each filter keeps, which must be the same in a query.
#[track_caller]
fn counts(table: &str, flags: &[&str], filters: &[&str]) -> Json {
    let run = |rule: fn(&str) -> String| {
        let rules: Vec<_> = filters.iter().map(|filter| rule(filter)).collect();
        check(table, flags, &rules.iter().map(String::as_str).collect::<Vec<_>>()).values()
    };
    let counts = run(|filter| format!("size where {filter}"));
    let in_query =
        |filter: &str| format!("custom_sql(\"select count(*) from data where {filter}\")");
    assert_eq!(run(in_query), counts);
    counts
}

#[test]
fn two_text_columns_are_ordered_by_value() {
    let table = "k,a,b\n1,\"100.00\",\"20.00\"\n2,10:00,9:30\n3,pear,apple\n4,,x\n";
    let filters = [
        "a <= b",
        "a > b",
        "a between b and a",
        "a not between b and b",
        "greatest(a, b) = a",
        "least(a, b) = b",
        "cast(a as string) < b",
    ];
    assert_eq!(
        counts(table, &["--type", "a=string", "--type", "b=string"], &filters),
        json!([0, 3, 3, 3, 3, 4, 2])
    );
}

#[test]
fn a_pair_with_no_order_is_an_error_unless_it_is_guarded() {
    let table = "k,a,b\n1,\"100\",\"20\"\n2,\"5\",soon\n";
    for rule in ["compliance(a > b)", "size where greatest(a, b) = a", "size where k > 0 and a > b"]
    {
        check(table, &[], &[rule]).says(2, &["'5' and 'soon' have no order"]);
        assert!(!check(table, &["--examples", "0"], &[rule]).out.contains("soon"));
    }
    assert_eq!(counts(table, &[], &["a > b and b <> 'soon'"]), json!([1]));
    check(table, &[], &["size where (a, k) > (b, k)"]).says(2, &["in a tuple"]);
}

#[test]
fn text_is_read_with_the_decimal_comma_of_its_table() {
    let given = ("k;d\n1;\"1.200\"\n2;\"950\"\n", &["--decimal", "comma"][..]);
    let inferred = ("k;d\n1,5;\"1.200\"\n2;\"950\"\n", &["--type", "d=string"][..]);
    for (table, flags) in [given, inferred] {
        let filters = ["d > 1000", "trim(d) + 0 = 1200", "cast(d as int) = 1200"];
        assert_eq!(counts(table, flags, &filters), json!([1, 1, 1]));
        let rules = ["max(d) < 1000", "is_between(d, 0, 1000)"];
        assert_eq!(check(table, flags, &rules).values(), json!([1200, 0.5]));
    }
    check(given.0, given.1, &["custom_sql('select max(d) from data') < 1000"])
        .says(2, &["cast the column"]);
    check(given.0, &[], &["size where d > 1000"]).says(2, &["1.200", "unambiguous"]);
}

#[test]
fn text_keeps_its_spelling_through_a_subquery() {
    let table = "k;n;d\n1;\"1.200\";03/02/2024\n2;\"950\";04/01/2024\n";
    let flags = ["--decimal", "comma", "--date-format", "dd/MM/yyyy", "--type", "d=string"];
    for (subquery, expected) in [
        ("select trim(n) as n, trim(d) as d from data", 1),
        ("select distinct coalesce(n, '0') as n, lower(d) as d from data", 1),
        ("select trim(n) as n, trim(d) as d from data group by 1, 2", 1),
        ("select trim(n) as n, trim(d) as d from data union all select n, d from data", 2),
        ("select n, d from data union all select null, null", 1),
        ("select lag(trim(n)) over (order by k) as n, lag(d) over (order by k) as d from data", 1),
        ("select first_value(trim(n)) as n, first_value(d) as d from data group by k", 1),
    ] {
        let rules = ["n > 1000", "month(d) = 2"].map(|filter| {
            format!("custom_sql(\"select count(*) from ({subquery}) where {filter}\")")
        });
        let run = check(table, &flags, &[&rules[0], &rules[1]]);
        assert_eq!(run.values(), json!([expected, expected]), "{subquery}");
    }
    let mixed = "select n from data union all select '1.5'";
    check(table, &flags, &[&format!("custom_sql(\"select count(*) from ({mixed}) where n > 9\")")])
        .says(2, &["1.200", "unambiguous"]);
}

#[test]
fn text_is_a_date_only_in_the_declared_format() {
    let (table, flags) = ("k,d\n1,03/02/2024\n2,01/26/2024\n", ["--date-format", "dd/MM/yyyy"]);
    check(table, &flags, &["compliance(d >= '2024-01-01')"])
        .says(2, &["'01/26/2024'", "date_format"]);
    assert_eq!(counts(table, &flags, &["k = 1 and d > '2024-02-02' and month(d) = 2"]), json!([1]));
    let rules = ["has_data_type(d, date)", "time_range_count(d, '2024-01-01', '2024-12-31')"];
    assert_eq!(check(table, &flags, &rules).values(), json!([0.5, 1]));
}

#[test]
fn a_bound_that_looks_like_a_value_is_never_ordered_as_text() {
    for (low, high, bound) in
        [("$95.00", "$100.00", "$96"), ("3 days 00:00:00", "10 days 00:00:00", "4 days 00:00:00")]
    {
        let (table, flags) = (format!("k,v\n1,{low}\n2,{high}\n"), ["--type", "v=string"]);
        assert_eq!(counts(&table, &flags, &[&format!("k = 2 and v > '{bound}'")]), json!([1]));
        for rule in [format!("max(v) <= '{bound}'"), format!("is_between(v, '{low}', '{bound}')")] {
            check(&table, &flags, &[&rule]).says(1, &[]);
        }
    }
    for bound in ["1,000", "Jan 2020", "01/2020", "Mon, 01 Jan 2024 10:00:00 GMT"] {
        let table = format!("k,v\n1,\"{bound}\"\n");
        for rule in ["compliance(v >= '_')", "min(v) >= '_'", "is_between(v, '_', '_')"] {
            check(&table, &["--type", "v=string"], &[&rule.replace('_', bound)]).says(2, &[bound]);
        }
    }
}

#[test]
fn amounts_are_read_in_bounds_and_in_text() {
    let table = "r,m,d\n8%,$5.00,\"$1,200.50\"\n12%,$100.00,n/a\n";
    let filters = ["r = '8%'", "m > '$50'", "d <> 'n/a' and d > 1000"];
    assert_eq!(counts(table, &[], &filters), json!([1, 1, 1]));
    assert_eq!(check(table, &[], &["is_between(r, 0%, 10%)"]).values(), json!([0.5]));
    check(table, &[], &["size where m > '1,000'"]).says(2, &["unambiguous"]);
}

#[test]
fn a_quotient_that_always_ends_is_exact() {
    let table = "gross,net,rate,x\n1.21,1.10,10,0.10\n3.63,3.30,10,0.20\n";
    let filters = [
        "gross = net * (1 + rate / 100)",
        "net / 0.5 + net / -4 = net * 1.75",
        "cast(rate / 100 as string) = '0.1'",
    ];
    assert_eq!(counts(table, &[], &filters), json!([2, 2, 2]));
    check(table, &[], &["custom_sql('select median(x) from data') = 0.15"]).says(0, &[]);
}

#[test]
fn patterns_and_lengths_see_numbers_as_they_were_written() {
    let table = "m,net\n$5.00,1.10\n$100.00,3.50\n";
    let rules = [
        "size where m like '$%'",
        r"size where net rlike '\.\d\d$'",
        "size where length(m) = 5 and m < 6",
        "compliance(m like '$1%' and m > 0)",
    ];
    assert_eq!(check(table, &[], &rules).values(), json!([2, 2, 1, 0.5]));
    assert_eq!(check(table, &["--where", "m like '$5%'"], &["sum(net)"]).values(), json!([1.1]));
    check(table, &[], &["custom_sql('select max(length(m)) from data')"])
        .says(2, &["pattern_match"]);
}

#[test]
fn a_misspelt_name_in_double_quotes_is_no_constant() {
    let table = "k,email\n1,a\n2,b\n";
    for rule in [
        r#"compliance(length("emial") > 0)"#,
        r#"size where k > 0 and ("emial") <> ''"#,
        r#"custom_sql('select count("emial") from data')"#,
    ] {
        check(table, &[], &[rule]).says(2, &["backticks"]);
    }
    let rule = r#"size where email in ("a", "c") and concat(email, "x") like "%x""#;
    assert_eq!(check(table, &[], &[rule]).values(), json!([1]));
}
