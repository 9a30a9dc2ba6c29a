//! Text that is used as a number, date, time or truth value is read as one, or is an error that names it.

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, TimeUnit};
use dq_core::{Result, Value};

use crate::support::{column, outcomes, query};

/// The third row is the stray one.
fn table() -> RecordBatch {
    RecordBatch::try_from_iter([
        ("k", column("1|2|3|4", DataType::Int64)),
        ("kind", column("sum|sum|note|sum", DataType::Utf8)),
        ("flag", column("true|true|-|true", DataType::Boolean)),
        ("amt", column("2|-0.10|n/a|-", DataType::Utf8)),
        ("born", column("9/23/1980|1962-03-14|n/a|-", DataType::Utf8)),
        ("worked", column("9:00|100:00:00|n/a|-", DataType::Utf8)),
        ("paid", column("yes|false|n/a|-", DataType::Utf8)),
        ("day", column("1980-09-23|2000-01-01|2000-01-01|2000-01-01", DataType::Date32)),
        (
            "took",
            arrow::compute::cast(
                &column("1|2|3|4", DataType::Int64),
                &DataType::Duration(TimeUnit::Second),
            )
            .unwrap(),
        ),
    ])
    .unwrap()
}

fn single_rows() -> Vec<RecordBatch> {
    (0..table().num_rows()).map(|row| table().slice(row, 1)).collect()
}

/// The rows that a filter keeps, as a predicate and in a query, at once and row by row.
fn counts(filter: &str) -> Vec<Result<Value>> {
    let sql = format!("select count(*) from t where {filter}");
    let as_predicate = |batches: &[RecordBatch]| {
        let outcomes =
            batches.iter().map(|batch| outcomes(filter, batch)).collect::<Result<Vec<_>>>()?;
        Ok(Value::from(outcomes.concat().iter().filter(|kept| **kept == Some(true)).count() as u64))
    };
    vec![
        as_predicate(&[table()]),
        as_predicate(&single_rows()),
        query(&sql, &[table()]),
        query(&sql, &single_rows()),
    ]
}

fn is_stray_error(result: &Result<Value>) -> bool {
    result.as_ref().is_err_and(|error| {
        error.to_string().contains("'n/a'") && !error.redacted().to_string().contains("n/a")
    })
}

fn is_count(result: &Result<Value>, count: i128) -> bool {
    matches!(result, Ok(Value::Integer(found)) if *found == count)
}

/// Each with the number of rows that it keeps once the stray one is gone.
const FILTERS: [(&str, i128); 29] = [
    ("amt < 0", 1),
    ("not (amt >= 0)", 1),
    ("amt = k + 1", 1),
    ("amt <> 2e0", 1),
    ("amt between -1 and 1", 1),
    ("amt not in (1, 2, 3, 4, 5)", 1),
    ("amt is distinct from 2", 2),
    ("amt * 3 = -0.3", 1),
    ("(amt + 1) is null", 1),
    ("-amt > 0", 1),
    ("amt > '10'", 0),
    ("abs(amt) < 1 or sqrt(amt) > 1", 2),
    ("round(amt) = 0", 1),
    ("coalesce(amt, 0) = 0", 1),
    ("greatest(amt, 1) = 1", 2),
    ("nullif(amt, 2) is null", 2),
    ("case amt when 2 then true end", 1),
    ("if(k > 0, amt, 0) > 0", 1),
    ("born >= '1970-01-01'", 1),
    ("born < ${var.day}", 1),
    ("born = day", 1),
    ("born > date_format(now() - interval 50 years, 'yyyy-MM-dd')", 1),
    ("year(born) = 1980 and datediff(day, born) = 0", 1),
    ("born + interval 1 day > day", 1),
    ("worked <= '40:00:00'", 1),
    ("worked > interval 1 day", 1),
    ("worked > took", 2),
    ("paid = true", 1),
    ("(amt, k) in ((2, 1), (2.5, 3))", 1),
];

#[test]
fn a_stray_value_is_an_error_that_names_it() {
    for (filter, _) in FILTERS {
        let results = counts(filter);
        assert!(results.iter().all(is_stray_error), "{filter}: {results:?}");
    }
}

#[test]
fn a_guard_in_any_position_spares_the_row() {
    for (filter, count) in FILTERS {
        for guarded in [
            format!("kind <> 'note' and ({filter})"),
            format!("({filter}) and flag"),
            format!("not (not ({filter}) or amt <=> 'n/a')"),
            format!("case when flag and ({filter}) then true else false end"),
            format!("case when kind rlike '^s' then {filter} end"),
        ] {
            let results = counts(&guarded);
            assert!(results.iter().all(|result| is_count(result, count)), "{guarded}: {results:?}");
        }
    }
    for (filter, count) in [
        ("cast(amt as int) is not null and amt > 0", 1),
        ("amt > 0 and amt < 5 and amt <> 'n/a'", 1),
        ("amt > 0 or amt = 'n/a'", 2),
        ("nullif(amt, 'n/a') < 0", 1),
        ("coalesce(k, amt) > 2", 2),
        ("cast(amt as double) is null", 2),
    ] {
        let results = counts(filter);
        assert!(results.iter().all(|result| is_count(result, count)), "{filter}: {results:?}");
    }
}

#[test]
fn a_term_that_does_not_settle_the_row_is_no_guard() {
    for filter in [
        "k > 0 and amt > 0",
        "flag or amt > 0",
        "not (flag and amt > 0)",
        "case when amt > 0 then k else 0 end = 1",
    ] {
        let results = counts(filter);
        assert!(results.iter().all(is_stray_error), "{filter}: {results:?}");
    }
}

#[test]
fn every_part_of_a_query_converts_alike() {
    // `{}` is where a guard can stand.
    for (sql, count) in [
        ("select sum(amt) * 10 from t where {}", 19),
        ("select sum(amt) filter (where {}) * 10 from t", 19),
        ("select sum(case when {} then amt else 0 end) * 10 from t", 19),
        ("select count_if({} and amt > 0) from t", 1),
        ("select cast(avg(amt) * 100 as int) from t where {}", 95),
        ("select count(*) from t where {} having stddev(amt) > 1 and median(amt) < 1", 3),
        ("select count(*) from t where {} having max(amt) = 2 and min(born) < '1970-01-01'", 3),
        ("select count(*) from (select amt from t where {} group by amt having amt > 0)", 1),
        ("select count(*) from (select * from t where {}) where amt > 0", 1),
        ("select count(*) from (select amt + 1 as more from t where {}) where more > 1", 1),
        ("select count(*) from t join (select k as id from t) on amt = id and {}", 1),
        ("select count(*) from t, (select k as id from t) where amt = id and {}", 1),
        ("select count(id) from t left join (select k as id from t) on amt = id and {}", 1),
        ("select count(*) from t join (select k as amt from t) b using (amt) where {}", 1),
        ("select count(*) from t join (select k as id from t where {}) on k = id where amt > 0", 1),
        ("select count(*) from t join (select k as id from t where {}) on k = id and amt > 0", 1),
        ("select count(*) from t where k in (select k from t where {}) and amt > 0", 1),
        ("select count(*) from t where k in (select amt from t where {})", 1),
        ("select count(*) from t where {} and amt in (select k from t)", 1),
        ("select count(*) from t a where exists (select 1 from t where {} and amt = a.k)", 1),
        ("select count(*) from t where {} and amt > (select min(k) from t)", 1),
        ("select count(*) from (select k from t union select amt from t where {})", 6),
        ("select count(*) from (select k from t intersect select amt from t where {})", 1),
        (
            "select max(total) * 10 from (select sum(amt) over (order by k) as total from t where {})",
            20,
        ),
    ] {
        for batches in [vec![table()], single_rows()] {
            let bare = query(&sql.replace("{}", "kind <> 'other'"), &batches);
            assert!(is_stray_error(&bare), "{sql}: {bare:?}");
            let guarded = query(&sql.replace("{}", "kind <> 'note'"), &batches);
            assert!(is_count(&guarded, count), "{sql}: {guarded:?}");
        }
    }
}

#[test]
fn a_constant_that_cannot_be_read_is_refused_before_any_row() {
    for (filter, phrase) in [
        ("k > ${var.thousand}", "'1,000' is not a number"),
        ("k + '${var.thousand}' > 0", "'1,000' is not a number"),
        ("k in (1, 'two')", "'two' is not a number"),
        ("flag = 'perhaps'", "'perhaps' is not true or false"),
        ("born > '03/04/2024'", "'03/04/2024' is not a date"),
        ("day = date '2024-02-30'", "'2024-02-30' is not a date"),
        ("took > 'long'", "'long' is not a time"),
        ("(k, day) < (1, 20240101)", "cannot be compared"),
        ("took > interval 1 month", "no fixed length"),
        ("day < 20240101", "a date cannot be compared with a number"),
    ] {
        let error = outcomes(filter, &table().slice(0, 0)).unwrap_err().to_string();
        assert!(error.contains(phrase), "{filter}: {error}");
    }
}

#[test]
fn text_is_compared_with_a_number_exactly() {
    let tiny = format!("0.1{}1", "0".repeat(50));
    let texts = format!("9007199254740993|0.10|{tiny}|1e300|-1e300|NaN|1e-300");
    let table = RecordBatch::try_from_iter([("v", column(&texts, DataType::Utf8))]).unwrap();
    for (filter, kept) in [
        ("v = 9007199254740992", "0000000"),
        ("v = 9007199254740993", "1000000"),
        ("v = 0.1", "0100000"),
        ("v > 0.1", "1011010"),
        ("v > 0", "1111011"),
    ] {
        let expected: Vec<_> = kept.chars().map(|bit| Some(bit == '1')).collect();
        assert_eq!(outcomes(filter, &table).unwrap(), expected, "{filter}");
    }
}

#[test]
fn a_double_quoted_name_is_never_a_constant() {
    for filter in [
        "length(\"amt\") > 0",
        "1 = \"K\"",
        "kind = \"born\"",
        "coalesce(\"amt\", '') <> ''",
        "\"amount\" is null",
    ] {
        for result in counts(filter) {
            assert!(result.is_err_and(|error| error.to_string().contains("backticks")), "{filter}");
        }
    }
    for sql in [
        "select count(\"amt\") from t",
        "select count(*) from (select 1 from t group by \"kind\")",
        "select k as id from t order by \"id\" limit 1",
        "select count(*) from t a join t b on a.k = \"k\"",
        "select max(n) from (select count(*) over (partition by \"kind\") as n from t)",
    ] {
        assert!(
            query(sql, &[table()]).is_err_and(|error| error.to_string().contains("backticks")),
            "{sql}"
        );
    }
    assert!(query("select count(t.\"amt\") from t", &[table()]).is_err());
    assert!(counts("kind = \"note\"").iter().all(|result| is_count(result, 1)));
    assert!(is_count(&query("select count(t.amt) as \"n\" from t", &[table()]), 3));
}
