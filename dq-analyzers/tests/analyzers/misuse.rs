//! A plan that is used wrongly gives an error, and neither a number nor a panic.

use std::sync::Arc;

use dq_analyzers::arrow::array::{Int64Array, RecordBatch};
use dq_analyzers::dq_core::{MemorySource, Metric, Value};
use dq_analyzers::{
    Definition, Kind, Measure, MetricId, MetricSpec, Plan, Registry, Settings, Table,
};

fn batch() -> RecordBatch {
    let column = |value: i64| Arc::new(Int64Array::from(vec![value])) as _;
    RecordBatch::try_from_iter([("a", column(1)), ("b", column(20))]).unwrap()
}

fn sum_of(column: &str) -> (Plan, MetricId) {
    let (source, settings) = (Arc::new(MemorySource::of(batch()).unwrap()), Settings::default());
    let mut plan = Plan::new(Table::new(source, None, &settings).unwrap(), settings);
    let sum = plan.add(&MetricSpec::new("sum").column(column)).unwrap();
    (plan, sum)
}

#[test]
fn states_are_shared_by_equal_plans_alone() {
    let ((plan, sum), (equal, _), (other, _)) = (sum_of("a"), sum_of("a"), sum_of("b"));
    let mut states = plan.scan().unwrap();
    states.merge(equal.scan().unwrap()).unwrap();
    for error in [
        states.merge(other.scan().unwrap()).unwrap_err(),
        other.push(&mut states, &batch()).unwrap_err(),
        other.measure(sum, &states).unwrap_err(),
    ] {
        assert!(error.to_string().contains("another plan"), "{error}");
    }
    assert_eq!(plan.measure(sum, &states).unwrap()[0].metric.value, Value::Integer(2));
}

#[test]
fn states_serve_only_the_metrics_that_were_added_before_them() {
    let (mut plan, sum) = sum_of("a");
    let mut states = plan.scan().unwrap();
    let late = plan.add(&MetricSpec::new("max").column("b")).unwrap();
    for error in
        [plan.push(&mut states, &batch()).unwrap_err(), plan.measure(late, &states).unwrap_err()]
    {
        assert!(error.to_string().contains("before the metric was added"), "{error}");
    }
    assert_eq!(plan.measure(sum, &states).unwrap()[0].metric.value, Value::Integer(1));
}

#[test]
fn a_metric_that_does_not_merge_is_refused_on_pushed_rows() {
    let whole = Definition::new("whole", "", &[], |_| Ok(Measure::constant(Metric::new(0))));
    let mut settings = Settings::default();
    settings.registry = Registry::default().with(whole.of_kind(Kind::Query));
    let source = Arc::new(MemorySource::of(batch()).unwrap());
    let mut plan = Plan::new(Table::new(source, None, &settings).unwrap(), settings);
    let metric = plan.add(&MetricSpec::new("whole")).unwrap();
    let (mut states, mut pushed) = (plan.scan().unwrap(), plan.empty_states());
    plan.measure(metric, &states).unwrap();
    plan.push(&mut pushed, &batch()).unwrap();
    states.merge(pushed).unwrap();
    let error = plan.measure(metric, &states).unwrap_err();
    assert!(error.to_string().contains("pushed batches"), "{error}");
}

#[test]
fn a_metric_of_ones_own_is_not_shadowed_by_a_built_in_alias() {
    let own = Definition::new("satisfies", "Ours.", &[], |_| Ok(Measure::constant(Metric::new(0))));
    assert_eq!(Registry::default().with(own).get("satisfies").unwrap().summary, "Ours.");
}
