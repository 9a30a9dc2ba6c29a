//! SQL means what it means in Spark with ANSI mode off, in predicates and in queries alike.

use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::{DataType, Field};
use dq_core::{Column, Environment, MemorySource, Source, SqlEngine, Tz, Value};
use dq_sql::DataFusion;

fn row() -> RecordBatch {
    let age = (
        Arc::new(Field::new("Age", DataType::Int32, true)),
        Arc::new(Int32Array::from(vec![30])) as ArrayRef,
    );
    RecordBatch::try_from_iter([
        ("Small", Arc::new(Int32Array::from(vec![i32::MAX])) as ArrayRef),
        ("big", Arc::new(Int64Array::from(vec![9007199254740993]))),
        ("zero", Arc::new(Float64Array::from(vec![-0.0]))),
        ("nan", Arc::new(Float64Array::from(vec![-f64::NAN]))),
        ("tenth", Arc::new(Float64Array::from(vec![0.1]))),
        (
            "price",
            Arc::new(Decimal128Array::from(vec![10]).with_precision_and_scale(10, 2).unwrap()),
        ),
        ("ten", Arc::new(StringArray::from(vec!["10"]))),
        ("word", Arc::new(StringArray::from(vec!["ab１2"]))),
        ("day", Arc::new(Date32Array::from(vec![19_790]))),
        (
            "at",
            Arc::new(
                TimestampSecondArray::from(vec![1_709_940_600]).with_timezone("Europe/Berlin"),
            ),
        ),
        (
            "fine",
            Arc::new(
                TimestampNanosecondArray::from(vec![1_709_940_600_000_000_001])
                    .with_timezone("Europe/Berlin"),
            ),
        ),
        ("user", Arc::new(StructArray::from(vec![age]))),
    ])
    .unwrap()
}

fn environment() -> Environment {
    let mut environment = Environment::default();
    (environment.now, environment.timezone) =
        ("2024-03-09T12:00:00Z".parse().unwrap(), Tz::Europe__Berlin);
    environment
}

fn as_predicate(engine: &DataFusion, sql: &str) -> dq_core::Result<Value> {
    let predicate = engine.predicate(sql, &row().schema(), &environment())?;
    let columns = predicate.columns().iter().map(|column| {
        column.extract(&Column::Plain(row().column(column.stored_in().0).clone()))?.to_array()
    });
    Ok(predicate
        .evaluate(&columns.collect::<dq_core::Result<Vec<_>>>()?, 1)?
        .iter()
        .next()
        .unwrap()
        .into())
}

fn query(engine: &DataFusion, sql: &str) -> dq_core::Result<Value> {
    let table: Arc<dyn Source> = Arc::new(MemorySource::new(&row().schema(), [row(), row()])?);
    engine.query(sql, &[("data".into(), table)], &environment(), None)?.run()
}

#[test]
fn these_are_true() {
    let engine = DataFusion::default();
    let untrue = [
        "7 / 2 = 3.5 and 7 div 2 = 3 and -7 % 2 = -1",
        "big / 0 is null and tenth / zero is null and big % 0 is null and price % 0 is null and big div 0 is null",
        "cast(word as int) is null and cast(ten as int) = 10 and cast(big as string) = '9007199254740993'",
        "SMALL + 1 = 2147483648 and `small` * small > 0",
        "abs(cast(-1 - small as int)) = 2147483648 and -cast(-1 - small as int) > 0 and -big < -1e3 and -tenth < 0",
        r"word ~ '^ab.\d$' and word !~ '\d\d' and word ~* '^AB'",
        "big != 9007199254740992 and big = '9007199254740993' and big in (1, 9007199254740993) and big > 9007199254740992.5",
        "zero = 0 and zero >= 0 and zero in (0, 5) and nan > 1e308 and nan = nan and isnan(nan)",
        "tenth = 0.1 and price = 0.1 and price * 3 = 0.3 and tenth between 0.1 and 0.2 and price = tenth",
        "ten > 9 and ten > '9' and ten + 1 = 11 and word > 'aa'",
        "word = \"ab１2\" and word rlike '^ab.\\d$' and word not rlike '\\d\\d' and regexp_extract(word, '(\\d)') = '2'",
        "length(big) = 16 and big like '9007%' and substr(big, 1, 2) = '90' and upper(trim(word)) = 'AB１2'",
        "year(day) = 2024 and month(day) = 3 and day(day) = 8 and dayofweek(day) = 6 and datediff(day, date '2024-03-01') = 7",
        "day = '2024-03-08' and day < '2024-03-08 00:00:01' and day in ('8 Mar 2024') and date_add(day, 1) = '2024-03-09'",
        "at = '2024-03-09 00:30:00' and at = '2024-03-08T23:30:00Z' and hour(at) = 0 and to_date(at) > day and at < '9999-12-31'",
        "at > day and at = timestamp '2024-03-09 00:30:00' and at > now() - interval 1 day and current_date() = '2024-03-09'",
        "to_date('08/03/2024', 'dd/MM/yyyy') = day and to_date(word) is null and date_format(at, 'yyyy-MM-dd HH') = '2024-03-09 00'",
        "unix_timestamp(at) = 1709940600 and unix_timestamp() = 1709985600 and current_timestamp > at",
        "cast('9999-12-31 00:00:00' as timestamp) > now() and at < timestamp '9999-12-31 00:00:00' and cast(at as date) = '2024-03-09'",
        r"regexp_replace(word, '\d', '') = 'ab１' and regexp_replace(word, '\w', '', 'g') = '１' and regexp_count(word, '\d') = 1",
        r"regexp_replace(word, '(a)(b)', '$2$1x') = 'bax１2' and regexp_replace(word, '(?<=a)(b)', '$10\$') = 'ab0$１2'",
        r"regexp_replace(word, 'a', null) is null and regexp_extract(word, '\d', 0) = '2' and regexp_extract(word, '(a)', null) is null",
        "regexp_replace('1-2-3', '-', '') = '123' and ucase(word) = 'AB１2' and startswith(word, 'ab') and locate('b', word) = 2",
        "log(1) = 0 and log(100) > 4.6 and log(zero) is null and isnan(sqrt(-1)) and isnull(null) and isnotnull(big) and date_sub(at, 1) = day",
        "coalesce(nullif(day, day), '9999-12-31') > day and date_trunc('month', day) = '2024-03-01' and day + 1 > day",
        "coalesce(fine, '9999-12-31') > day and coalesce(fine, '2030-01-01') = fine and fine < '9999-12-31' and fine > at",
        "day + time '10:30' = '2024-03-08 10:30' and extract(hour from time '10:30') = 10 and extract(day from interval 2 days) = 2",
        "user.age = 30 and USER.Age <=> 30 and !(user.age is null)",
        "coalesce(null, big) > 0 and nvl(null, 1) = 1 and if(big > 0, 1, 2) = 1 and abs(-price) = 0.1 and round(tenth * 25) = 3",
        "case ten when 10 then true else false end and concat(word, null) is null",
    ]
    .into_iter()
    .flat_map(|sql| [(sql, as_predicate(&engine, sql)), (sql, query(&engine, &format!("select distinct {sql} from data")))])
    .filter(|(_, value)| !matches!(value, Ok(Value::Boolean(true))));
    let untrue: Vec<_> = untrue.collect();
    assert!(untrue.is_empty(), "{untrue:#?}");
}

#[test]
fn aggregates_are_exact() {
    let engine = DataFusion::default();
    assert_eq!(
        query(&engine, "select sum(big * 1000) from data").unwrap(),
        Value::Integer(18_014_398_509_481_986_000)
    );
    assert_eq!(
        query(&engine, "select SUM(Small) / Count(*) AS Mean from DATA order by MEAN").unwrap(),
        Value::Float(2147483647.0)
    );
    assert_eq!(query(&engine, "select max(n) from (select count(*) as N from data group by zero having count(*) / 4 > 0.4)").unwrap(), Value::Integer(2));
    assert_eq!(query(&engine, "with T as (select * from data) select count(*) from t A join T b using (big) where a.ten > 9").unwrap(), Value::Integer(4));
    assert_eq!(
        query(
            &engine,
            "select count_if(big > 0) + count_if(big < 0) + percentile(ten, 0.5) from data"
        )
        .unwrap(),
        Value::Float(12.0)
    );
    assert_eq!(
        query(&engine, "select count(*) as n from data order by -n").unwrap(),
        Value::Integer(2)
    );
    assert_eq!(
        query(&engine, "select count(*) from data a join data b on a.user.age = b.ten * 3")
            .unwrap(),
        Value::Integer(4)
    );
    assert_eq!(
        query(&engine, "select avg(at - day) from data").unwrap(),
        Value::Duration(88_200_000_000_000)
    );
    assert_eq!(query(&engine, "select big from data where false").unwrap(), Value::Null);
}

#[test]
fn these_are_refused_in_words() {
    let engine = DataFusion::default();
    for (sql, phrase) in [
        ("smal > 0", "did you mean `Small`"),
        ("big", "true or false"),
        ("\"big\" is not null", "backticks"),
        ("sum(big) > 0", "cannot aggregate"),
        ("big * big > 0", "overflows"),
        ("abs(-9223372036854775807 - 1 + (big - big)) < 5", "overflows"),
        (&format!("word{}", " similar to 'a'".repeat(9999)), "at most"),
        ("day > '03/04/2024'", "not a date"),
        ("dq_double(big) > 0", "no function named"),
        ("random() > 0.5", "same answer"),
        ("big in (select 1)", "cannot hold a query"),
        ("word rlike '('", "not valid"),
        (r"regexp_extract(word, '\d') = ''", "no group 1"),
        ("regexp_replace(word, '(a)', '$2') = ''", "no group 2"),
        (&format!("true{}", " in (true)".repeat(9999)), "at most"),
        (&format!("{}true{}", "(".repeat(99), ")".repeat(99)), "nested"),
        (&format!("big{} > 0", " + 1".repeat(9999)), "at most"),
    ] {
        let error = as_predicate(&engine, sql).unwrap_err().to_string();
        assert!(error.contains(phrase), "{error}");
    }
}
