//! The Rust interface, as a caller with no files and no SQL engine uses it.

use std::sync::Arc;

use dq_analyzers::{Definition, Measure, Parameter};
use dq_checks::arrow::array::{AsArray, BooleanArray, Int64Array, RecordBatch};
use dq_checks::arrow::datatypes::Int64Type;
use dq_checks::{
    Check, Constraint, Loader, MetricSpec, Outcome, Registry, Settings, Suite, Verification,
};
use dq_core::{Analyzer, Metric, Result, State, Value, Values};

#[derive(serde::Serialize, serde::Deserialize)]
struct Odd(u64);

impl State for Odd {
    fn merge(&mut self, other: Self) -> Result<()> {
        self.0 += other.0;
        Ok(())
    }
}

struct CountOdd;

impl Analyzer for CountOdd {
    type State = Odd;

    fn identity(&self) -> String {
        "odd".into()
    }

    fn empty(&self) -> Odd {
        Odd(0)
    }

    fn update(&self, odd: &mut Odd, values: &Values) -> Result<()> {
        let integers = values.array().as_primitive::<Int64Type>().values();
        odd.0 += (0..integers.len())
            .filter(|index| integers[*index] % 2 != 0)
            .map(|index| values.weight(index))
            .sum::<u64>();
        Ok(())
    }
}

const ODD_COUNT: Definition =
    Definition::new("odd_count", "The odd values.", &[Parameter::COLUMN], |binder| {
        let column = binder.numeric_column()?;
        Ok(Measure::of(binder.fold(&column, CountOdd), |odd| Metric::new(odd.0)))
    });

fn batch(values: &[Option<i64>]) -> RecordBatch {
    RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from(values.to_vec())) as _)]).unwrap()
}

#[test]
fn pushed_batches_are_judged_by_closures_pickers_and_the_callers_own_metric() {
    let mut settings = Settings::default();
    settings.registry = Registry::default().with(ODD_COUNT);
    let most_frequent = |bins: &Value| {
        if let Value::List(bins) = bins {
            bins[0].field("value").unwrap().clone()
        } else {
            Value::Null
        }
    };
    let check = Check::error("all")
        .constraint(Constraint::parse("odd_count(n) = 3", &settings.registry).unwrap())
        .metric(MetricSpec::new("sum").column("n"), |sum| *sum == Value::Integer(0))
        .constraint(
            Constraint::new(MetricSpec::new("histogram").column("n"))
                .pick(most_frequent)
                .assert("= 3".parse().unwrap()),
        )
        .rule("size > 0 where n > 1")
        .unwrap();

    let mut session = Verification::new(&Suite::new("pushed").check(check), settings)
        .bind(&batch(&[]).schema())
        .unwrap();
    let mut other = session.fork();
    session.push(&batch(&[Some(1), Some(3), None])).unwrap();
    other.push(&batch(&[Some(3), Some(4)])).unwrap();
    session.merge(other).unwrap();
    let renamed = RecordBatch::try_from_iter([("m", batch(&[None]).column(0).clone())]).unwrap();
    assert!(session.push(&renamed).unwrap_err().to_string().contains("the table has (n: Int64)"));

    let results = session.finish().unwrap().into_report().checks.remove(0).constraints;
    let summary: Vec<_> =
        results.iter().map(|result| (result.outcome, result.value.clone())).collect();
    assert_eq!(
        summary,
        [
            (Outcome::Success, 3.into()),
            (Outcome::Failure, 11.into()),
            (Outcome::Success, 3.into()),
            (Outcome::Error, Value::Null)
        ]
    );
    assert!(results[3].message.contains("SQL engine"));
}

#[test]
fn row_outcomes_come_as_boolean_columns() {
    let batches = [batch(&[Some(1), Some(-2), None]), batch(&[Some(1), Some(5)])];
    let suite = Suite::new("rows")
        .check(Check::error("all").rule("is_unique(n)").unwrap().rule("min(n) >= 0").unwrap());
    let mut session =
        Verification::new(&suite, Settings::default()).bind(&batches[0].schema()).unwrap();
    batches.iter().for_each(|batch| session.push(batch).unwrap());
    let outcomes = session.finish().unwrap().row_outcomes(&batches).unwrap();
    assert_eq!(
        outcomes[0]["is_unique(n)"].as_boolean(),
        &BooleanArray::from(vec![false, true, true])
    );
    assert_eq!(
        outcomes[0]["min(n) >= 0"].as_boolean(),
        &BooleanArray::from(vec![true, false, true])
    );
    assert_eq!(outcomes[1]["dq_valid"].as_boolean(), &BooleanArray::from(vec![false, true]));
}

fn loaded(constraint: &str) -> Constraint {
    let suite = Loader::new(&Settings::default()).parse(
        &format!("vars: {{v: 1}}\nchecks:\n- constraints:\n  - {constraint}"),
        "test",
        "test",
    );
    suite.unwrap_or_else(|error| panic!("{error}")).checks.remove(0).constraints.remove(0)
}

#[test]
fn a_rule_line_and_a_mapping_are_the_same_constraint() {
    for (line, mapping) in [
        (
            "mean(a) between 1 and 2% where b = 'x by y' by c, `d e`",
            "{metric: mean, column: a, assert: between 1 and 2%, where: b = 'x by y', group_by: [c, d e]}",
        ),
        (
            "has_pattern(a, '^\\d''$', nulls=ignore)",
            "{metric: pattern_match, columns: [a], pattern: '^\\d''$', nulls: ignore}",
        ),
        (
            "unmatched_row_count(t, a = b, c<d)",
            "{metric: unmatched_row_count, target: t, on: [{a: b}, c < d]}",
        ),
    ] {
        assert_eq!(loaded(line), loaded(mapping));
    }
}

#[test]
fn a_constraint_prints_back_in_a_form_that_reloads() {
    let registry = dq_checks::registry(Registry::default());
    let others = [
        "max(`a``b, c`) not between -(1 + 2) * 3 and 1e-3 / ${var.v} by `where`",
        "is_contained_in(`null`, ['007', 'it''s', '', 1.50, 'null', 'a, b'])",
        "{metric: compliance, predicate: \"'a' = b\", nulls: pass}",
        "{metric: compliance, predicate: \"nulls = a::int\", name: n, hint: 'h: \"x\"', on_empty: skip, quarantine: false}",
        "{rule: 'is_between(0, 10)', for_each: ['*_x', y], except: z}",
        "{metric: dataset_match, match: [id = key, target], compare: {a: b}, target_where: x > 1}",
        "{metric: size, target: t, target_where: live, fail_if: {formula: actual / expected, expected: target_rows, is: '> 2%'}}",
        "{rule: sum(a), fail_if: {formula: expected - actual, expected: {metric: sum, column: b, dataset: t, where: c}, is: '!= 0'}}",
    ];
    for text in registry.definitions().iter().map(|definition| definition.example).chain(others) {
        let constraint = loaded(text);
        assert_eq!(loaded(&constraint.to_yaml(&registry)), constraint, "{text}");
    }
}

#[test]
fn no_rule_line_causes_a_panic() {
    use proptest::prelude::*;
    use proptest::strategy::ValueTree;
    let piece = prop::sample::select(vec![
        "size",
        "is_contained_in",
        "compliance",
        "dataset_match",
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        "'",
        "`",
        ",",
        "=",
        ":",
        " ",
        "é",
        "−",
        "1",
        "e",
        "%",
        " by ",
        " where ",
        " between ",
        " and ",
        "${var.",
        "-",
        "a",
    ]);
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let (lines, registry) = (prop::collection::vec(piece, 0..10), Registry::default());
    let lines = (0..20_000).map(|index| {
        ["size", "histogram(", "dataset_match(", "compliance("][index % 4].to_owned()
            + &lines.new_tree(&mut runner).unwrap().current().concat()
    });
    assert!(lines.filter(|line| Constraint::parse(line, &registry).is_ok()).count() > 100);
}
