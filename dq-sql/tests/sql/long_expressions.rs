//! Long runs of operators and deep `CASE`s are evaluated in their own way, and mean what short ones do.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::DataType::{Date32, Decimal128, Float64, Int64, Utf8};
use dq_core::{Source, SqlEngine, Value};

use crate::support::{ENGINE, column, environment, outcomes, query};

fn table() -> RecordBatch {
    RecordBatch::try_from_iter([
        ("n", column("3|-|-7", Int64)),
        ("most", column("9223372036854775807|0|0", Int64)),
        ("cents", column("1.10|2.25|0.01", Decimal128(38, 2))),
        ("tenth", column("0.1|0.1|0.1", Float64)),
        ("digits", column("12|0|2.5", Utf8)),
        ("stray", column("1|n/a|3", Utf8)),
        ("day", column("2024-01-31|-|2023-12-31", Date32)),
    ])
    .unwrap()
}

fn repeated(term: &str, operator: &str, count: usize) -> String {
    vec![term; count].join(&format!(" {operator} "))
}

fn value(expression: &str) -> Result<Value, String> {
    query(&format!("select {expression} from t"), &[table().slice(0, 1)])
        .map_err(|error| error.to_string())
}

#[test]
fn a_sum_of_hundreds_of_decimals_is_exact() {
    let sum = repeated("cents", "+", 490);
    let found = outcomes(&format!("{sum} in (539, 4.9)"), &table()).unwrap();
    assert_eq!(found, [Some(true), Some(false), Some(true)]);
    let sum = repeated("cents", "+", 100);
    assert_eq!(value(&format!("sum({sum})")).unwrap().to_string(), "110.00");
}

#[test]
fn floats_are_rounded_from_left_to_right() {
    let expected = (1..200).fold(0.1, |sum, _| sum + 0.1);
    assert_ne!(expected, 20.0);
    assert_eq!(value(&repeated("tenth", "+", 200)), Ok(Value::Float(expected)));
}

#[test]
fn an_overflow_in_the_middle_is_an_error() {
    let zeros = repeated("0", "+", 20);
    let error = value(&format!("most + {zeros} + n - n + {zeros}")).unwrap_err();
    assert!(error.contains("`+` overflows a 64-bit integer"), "{error}");
    let in_range = value(&format!("most + {zeros} - n + n + {zeros}")).unwrap();
    assert_eq!(in_range.to_string(), i64::MAX.to_string());
}

#[test]
fn a_run_gives_what_its_operators_give_one_at_a_time() {
    let runs = [
        ("n", "+ n,- 2,+ cents,- digits,+ '1.5',+ tenth"),
        ("cents", "* n,/ 4,* digits,% 7,div 1,* cents"),
        ("n", "* 2,% 1000,div 1,* n"),
        ("cents", "* cents"),
        ("most", "* 1,* 1,* 1,* 1,* 1,* n"),
        ("n", "+ 1,+ 1,+ 1,+ 1,+ 1,+ null"),
        ("n", "* 1,* 1,* 1,* 1,* 1,/ 0"),
        ("1", "+ 2,- 0.5"),
        ("digits", "|| n,|| cents,|| '-',|| day,|| tenth"),
        ("n", "|| 1,|| 2,* 1,% 97"),
        ("day", "+ 1,+ n,- 2,+ interval 1 month"),
        ("day", "+ 1,+ interval 5 hours,- interval 1 day"),
        ("day", "+ 1,+ 1,+ 1,+ 1,+ 1,+ 1,+ 1,+ 1,+ 1,+ 1,+ 1,- day"),
    ];
    for (first, steps) in runs {
        let (mut run, mut broken) = (first.to_owned(), first.to_owned());
        for (position, step) in steps.split(',').cycle().take(12).enumerate() {
            run = format!("({run}) {step}");
            // A call ends a run.
            let call = if position == 6 { "coalesce" } else { "" };
            broken = format!("{call}({broken}) {step}");
        }
        assert_eq!(value(&run), value(&broken), "{run}");
    }
}

#[test]
fn a_condition_guards_the_conversions_in_a_long_run() {
    let sum = format!("{} + stray + {}", repeated("1", "+", 20), repeated("1", "+", 20));
    let found = outcomes(&format!("{sum} = 41 and stray <> 'n/a'"), &table()).unwrap();
    assert_eq!(found, [Some(true), Some(false), Some(false)]);
    let error = outcomes(&format!("{sum} = 41"), &table()).unwrap_err().to_string();
    assert!(error.contains("in column `stray` is not a number"), "{error}");
}

#[test]
fn a_query_can_group_by_the_start_of_a_run() {
    let sum = repeated("n", "+", 30);
    let sql = format!("select max(x) from (select {sum} + 1 + 1 as x from t group by {sum})");
    assert_eq!(query(&sql, &[table()]).unwrap().to_string(), "92");
}

#[test]
fn long_conditions_have_three_values() {
    let terms = |test: &str, operator: &str| {
        (4..200).map(|bound| format!("n {test} {bound}")).collect::<Vec<_>>().join(operator)
    };
    let all = format!("{} and n > 0", terms("<", " and "));
    let any = format!("{} or n < 0", terms(">", " or "));
    assert_eq!(outcomes(&all, &table()).unwrap(), [Some(true), None, Some(false)]);
    assert_eq!(outcomes(&any, &table()).unwrap(), [Some(false), None, Some(true)]);
    let sql = format!("select sum(n) from t where {all}");
    assert_eq!(query(&sql, &[table()]).unwrap().to_string(), "3");
}

#[test]
fn deep_cases_take_the_first_branch_that_holds_and_evaluate_no_other() {
    let mut case = "most + 1".to_owned();
    let mut coalesce = "most + 1".to_owned();
    for level in 0..20 {
        case = format!("case when n = {level} then {level} * 10 else {case} end");
        coalesce = format!("coalesce(n + {level}, {coalesce})");
    }
    let found = outcomes(&format!("{case} = 30"), &table()).unwrap();
    assert_eq!(found, [Some(true), Some(false), Some(false)]);
    for (nested, sum) in [(case, "32"), (coalesce, "35")] {
        let found = query(&format!("select sum({nested}) from t"), &[table()]).unwrap();
        assert_eq!(found.to_string(), sum);
    }
}

#[test]
fn a_join_that_does_not_fit_names_the_flag() {
    let keys = column(&repeated("1", "|", 5000).replace(' ', ""), Int64);
    let batch = RecordBatch::try_from_iter([("k", keys)]).unwrap();
    let table: Arc<dyn Source> =
        Arc::new(dq_core::MemorySource::new(&batch.schema(), [batch]).unwrap());
    let sql = "select count(*) from t a join t b on a.k = b.k";
    let planned = ENGINE.query(sql, &[("t".into(), table)], &environment(), Some(1000)).unwrap();
    let error = planned.run().unwrap_err().to_string();
    assert!(error.contains("raise --memory-limit"), "{error}");
}
