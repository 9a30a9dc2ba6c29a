//! The three stores behave alike.

use chrono::{DateTime, TimeDelta, Utc};
use dq_core::{Metric, Value};
use dq_repository::{
    MemoryRepository, Query, Repository, Run, RunKey, Series, StoredMetric, Verdict, Window,
};

fn day(number: i64) -> DateTime<Utc> {
    "2024-03-01T09:00:00.000001Z".parse::<DateTime<Utc>>().unwrap() + TimeDelta::days(number)
}

fn stored(metric: &str, value: impl Into<Value>) -> StoredMetric {
    StoredMetric::new(Series::new(metric, ""), 3, Metric::new(value))
}

fn run(key: RunKey, metrics: impl IntoIterator<Item = StoredMetric>) -> Run {
    let mut run = Run::new(key);
    run.metrics.extend(metrics);
    run
}

fn keeps_every_kind_of_value(store: &dyn Repository) {
    let values = [
        Value::Null,
        true.into(),
        Value::Integer(i128::MIN),
        Value::number("12345678901234567890123456789012345678901234567890.10").unwrap(),
        f64::NEG_INFINITY.into(),
        Value::Float32(0.1),
        "it's \0 ?; --".into(),
        Value::Date(-1),
        Value::Timestamp(1_700_000_000_123_456_789),
        Value::Duration(-5),
        Value::List(vec![Value::record([("value", Value::Null), ("count", 2.into())])]),
    ];
    let key = RunKey::new("o'rders ?", day(0)).with_tags([("a\"b", "$1"), ("é", "")]);
    let mut whole = run(
        key.clone(),
        values.iter().map(|value| stored(&format!("{value:?}").repeat(500), value.clone())),
    );
    whole.metrics.extend((0..450).map(|group| {
        let mut metric = stored("size by g", group);
        metric.group = vec![("g".into(), group.into())];
        metric
    }));
    whole.verdicts.extend(values.map(|value| {
        let mut verdict = Verdict::default();
        (verdict.actual, verdict.expected, verdict.range) = (value, 7.into(), [None, Some(0.5)]);
        (verdict.operator, verdict.failing_rows, verdict.failing_since) =
            (Some(">".into()), Some(2), Some(day(-1)));
        verdict
    }));
    assert_eq!(store.load(&key).unwrap(), None);
    store.save(&whole).unwrap();
    assert_eq!(store.load(&key).unwrap(), Some(whole));
    assert_eq!(store.forget(&Query::default()).unwrap(), 1);
}

fn saves_appends_and_finds(store: &dyn Repository) {
    let key = |number: i64| RunKey::new("orders", day(number));
    for (number, size) in [(3, 30.0), (1, 10.0), (2, f64::NAN), (4, 0.0), (4, 40.0), (6, 60.0)] {
        store.save(&run(key(number), [stored("size", size)])).unwrap();
    }
    let mut tagged = run(
        key(2).with_tags([("region", "eu"), ("env", "prod")]),
        [stored("size", 99), stored("sum(x)", 1)],
    );
    tagged.status = "failure".into();
    tagged.verdicts.push(Verdict::default());
    store.save(&tagged).unwrap();
    store.save(&run(RunKey::new("other", day(2)), [stored("size", 98)])).unwrap();

    let past = |number: i64, window: Window| {
        let points = store.past(&key(number), &Series::new("size", ""), &[], window).unwrap();
        points.iter().map(|point| point.value.to_float().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(past(6, Window::last(9)), [10.0, 30.0, 40.0]);
    assert_eq!(past(4, Window::last(2)), [10.0, 30.0]);
    assert_eq!(past(9, Window::between(day(3), day(6))), [30.0, 40.0]);
    assert_eq!(past(4, Window::between(day(3), day(9))), [30.0]);

    let found = |change: fn(&mut Query)| {
        let mut query = Query::default();
        change(&mut query);
        store
            .runs(&query)
            .unwrap()
            .iter()
            .map(|run| (run.key.at - day(0)).num_days())
            .collect::<Vec<_>>()
    };
    assert_eq!(found(|_| {}), [6, 4, 3, 2, 2, 2, 1]);
    assert_eq!(found(|query| (query.since, query.until) = (Some(day(3)), Some(day(4)))), [4, 3]);
    assert_eq!(
        found(|query| (query.name, query.exact_tags, query.limit) =
            (Some("orders".into()), true, Some(4))),
        [6, 4, 3, 2]
    );
    assert_eq!(found(|query| query.tags = [("env".into(), "prod".into())].into()), [2]);
    assert_eq!(found(|query| query.tags = [("env".into(), "eu".into())].into()), [0; 0]);
    assert_eq!(found(|query| query.status = Some("failure".into())), [2]);
    assert_eq!(found(|query| query.metric = Some("sum(x)".into())), [2]);

    store.append(&run(tagged.key.clone(), [stored("size", 5), stored("max(x)", 2)])).unwrap();
    tagged.metrics = vec![stored("size", 5), stored("max(x)", 2), stored("sum(x)", 1)];
    assert_eq!(store.load(&tagged.key).unwrap(), Some(tagged.clone()));
    store.save(&run(tagged.key.clone(), [])).unwrap();
    assert_eq!(store.load(&tagged.key).unwrap(), Some(run(tagged.key, [])));

    assert_eq!(store.forget(&Query::before(&key(4))).unwrap(), 3);
    assert_eq!(past(9, Window::last(9)), [40.0, 60.0]);
}

fn behaves(store: impl Repository) {
    keeps_every_kind_of_value(&store);
    saves_appends_and_finds(&store);
}

#[test]
fn memory_behaves() {
    behaves(MemoryRepository::default());
}

#[test]
#[cfg(feature = "sqlite")]
fn sqlite_behaves() {
    let folder = tempfile::tempdir().unwrap();
    behaves(dq_repository::sqlite(&folder.path().join("new/folder/a ?#.db")).unwrap());
}

#[test]
#[cfg(feature = "postgres")]
#[ignore = "needs PostgreSQL"]
fn postgres_behaves() {
    behaves(
        dq_repository::postgres(&dq_testing::postgres::postgres_repository("behaves")).unwrap(),
    );
}

#[test]
#[cfg(feature = "postgres")]
#[ignore = "needs PgBouncer"]
fn postgres_behaves_through_a_pooler_in_transaction_mode() {
    let address = dq_testing::postgres::postgres_repository("pooled_behaves");
    behaves(dq_repository::postgres(&dq_testing::postgres::pooled(&address)).unwrap());
}
