//! dq against Spark's own answers, which `regenerate.py` keeps in `answers.tsv`.
//!
//! An answer is `type[text]`, `null` or `error`. Where dq differs, the third column has `refused`, `null`
//! or `[text]`, and the fourth has the words in docs/sql.md that say why. Each value in braces is given
//! once as a constant and once as a column, and so is the table `t`.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::datatypes::{DataType, TimeUnit};
use dq_core::Value;

use crate::support::{ENGINE, column, outcomes, query};

struct Row {
    expression: &'static str,
    spark: &'static str,
    dq: &'static str,
    why: &'static str,
}

fn rows() -> Vec<Row> {
    let lines = include_str!("answers.tsv").lines().skip(1);
    let rows = lines.map(|line| {
        let mut cells = line.split('\t');
        let [expression, spark, dq, why] = [(); 4].map(|()| cells.next().unwrap_or_default());
        Row { expression, spark, dq, why }
    });
    rows.collect()
}

/// The rows of table.sql, typed as a file's would be.
fn table() -> RecordBatch {
    RecordBatch::try_from_iter([
        ("k", column("1|2|3|4|5", DataType::Int64)),
        ("g", column("a|a|b|b|b", DataType::Utf8)),
        ("n", column("10|3|-|3|8", DataType::Int64)),
        ("x", column("1.5|2.25|-|-4|10", DataType::Float64)),
        ("m", column("0.10|0.20|-|-1.35|7.00", DataType::Decimal128(38, 2))),
        ("s", column("10|9|-|2.5|100", DataType::Utf8)),
        ("b", column("true|false|-|true|true", DataType::Boolean)),
        ("d", column("2024-03-10|2023-12-31|-|2024-02-29|2024-01-01", DataType::Date32)),
    ])
    .unwrap()
}

/// A column of one row that holds a constant.
fn column_of(constant: &str) -> ArrayRef {
    let typed = |name: &str| match name {
        "tinyint" => DataType::Int8,
        "smallint" => DataType::Int16,
        "int" => DataType::Int32,
        "float" => DataType::Float32,
        "double" => DataType::Float64,
        "boolean" => DataType::Boolean,
        "date" => DataType::Date32,
        "timestamp" => DataType::Timestamp(TimeUnit::Microsecond, Some("Europe/Berlin".into())),
        "binary" => DataType::Binary,
        "string" => DataType::Utf8,
        other => panic!("{other}"),
    };
    if let Some(text) = constant.strip_prefix('\'') {
        return Arc::new(StringArray::from(vec![text.trim_end_matches('\'')]));
    }
    if let Some((value, name)) =
        constant.strip_prefix("cast(").and_then(|cast| cast.split_once(" as "))
    {
        let value = if value == "null" { "-" } else { value.trim_matches('\'') };
        return column(value, typed(name.trim_end_matches(')')));
    }
    if let Some((name, value)) = constant.split_once(' ') {
        return column(value.trim_matches('\''), typed(name));
    }
    let data_type = match constant.split_once('.') {
        _ if matches!(constant, "true" | "false") => DataType::Boolean,
        _ if constant.contains('e') => DataType::Float64,
        Some((_, fraction)) => DataType::Decimal128(38, fraction.len() as i8),
        None => DataType::Int64,
    };
    column(constant, data_type)
}

/// The expression with a column for each constant in braces, and a table of those columns.
fn with_columns(expression: &str) -> (String, RecordBatch) {
    let mut columns = vec![("unused".to_owned(), column_of("1"))];
    let mut sql = String::new();
    for (position, piece) in expression.split(['{', '}']).enumerate() {
        if position % 2 == 0 {
            sql += piece;
        } else {
            sql += &format!("c{position}");
            columns.push((format!("c{position}"), column_of(piece)));
        }
    }
    (sql, RecordBatch::try_from_iter(columns).unwrap())
}

/// dq's answer each way that it can be asked: text, null, or an error's message.
fn answers(expression: &str) -> Vec<Result<Value, String>> {
    let ask = |sql: String, table| query(&sql, &[table]).map_err(|error| error.to_string());
    if expression.starts_with("select ") {
        let sql = format!("select cast(v as string) from ({expression}) as answer(v)");
        return vec![
            ask(format!("with t as ({}) {sql}", include_str!("table.sql")), table()),
            ask(sql, table()),
        ];
    }
    let (sql, columns) = with_columns(expression);
    let of_columns = ask(format!("select cast({sql} as string) from t"), columns.clone());
    let of_constants =
        ask(format!("select cast({} as string)", expression.replace(['{', '}'], "")), table());
    let test = match &of_columns {
        Ok(Value::Text(text)) => format!("cast({sql} as string) = '{}'", text.replace('\'', "''")),
        _ => format!("cast({sql} as string) is null"),
    };
    let in_predicate = match outcomes(&test, &columns) {
        Err(error) if error.to_string().contains("random values") => of_columns.clone(),
        Err(error) => Err(error.to_string()),
        Ok(outcomes) if outcomes == [Some(true)] && of_columns.is_ok() => of_columns.clone(),
        Ok(_) => Ok("something else in a predicate".into()),
    };
    vec![of_constants, of_columns, in_predicate]
}

fn agrees(answer: &Result<Value, String>, expected: &str) -> bool {
    let (kind, text) =
        expected.strip_suffix(']').and_then(|text| text.split_once('[')).unwrap_or((expected, ""));
    match (kind, answer) {
        ("error" | "refused", Err(message)) => {
            !message.contains("nternal") && !message.contains("engine failed")
        }
        ("null", Ok(Value::Null)) => true,
        ("error" | "refused" | "null", _) => false,
        (_, Ok(Value::Text(answer))) if answer == text => true,
        // Libraries of maths may differ in the last digits, and a mean is a double here.
        ("double" | "decimal", Ok(Value::Text(answer))) => {
            match (answer.parse::<f64>(), text.parse::<f64>()) {
                (Ok(answer), Ok(expected)) => (answer - expected).abs() <= 1e-14 * expected.abs(),
                _ => false,
            }
        }
        _ => false,
    }
}

#[test]
fn dq_gives_what_spark_gives_or_what_the_docs_say() {
    let mut wrong = Vec::new();
    for row in rows() {
        let expected = if row.dq.is_empty() { row.spark } else { row.dq };
        let answers = std::panic::catch_unwind(|| answers(row.expression));
        let mut answers = answers.unwrap_or_else(|_| vec![Ok("a panic".into())]);
        if !answers.iter().all(|answer| agrees(answer, expected)) {
            answers.dedup();
            wrong.push(format!("{}\t{expected}\t{answers:?}", row.expression));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn each_difference_is_in_the_docs() {
    let docs =
        include_str!("../../../../docs/sql.md").split_whitespace().collect::<Vec<_>>().join(" ");
    for row in rows() {
        assert!(!row.spark.is_empty(), "run regenerate.py --new for {}", row.expression);
        let needs_no_reason = matches!(row.dq, "" | "refused") && row.why.is_empty();
        assert!(
            needs_no_reason || (!row.why.is_empty() && docs.contains(row.why)),
            "{}",
            row.expression
        );
    }
}

#[test]
fn each_function_has_a_row() {
    let rows = rows();
    let is_called = |name: &String| {
        rows.iter().any(|row| {
            let calls =
                row.expression.split_inclusive('(').filter_map(|piece| piece.strip_suffix('('));
            calls
                .filter_map(|piece| piece.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next())
                .any(|call| call == name)
        })
    };
    let names = ENGINE.function_names();
    let missing: Vec<_> = names.iter().filter(|name| !is_called(name)).collect();
    assert!(missing.is_empty(), "of {} functions, these have no row: {missing:?}", names.len());
}
