//! The values of single metrics, from independent sources.

use dq_analyzers::{Plan, Settings, Table};
use dq_checks::Constraint;
use dq_core::Value;
use dq_testing::tables::with_dominant_key;
use dq_testing::{in_memory, settings, table, to_json};
use serde_json::{Value as Json, json};

/// The value of each rule line on `data`, with one named dataset if it is given.
fn measured_with(
    settings: Settings,
    data: &str,
    dataset: Option<(&str, &str)>,
    rules: &[&str],
) -> Vec<Value> {
    let open = |text| Table::new(in_memory(&table(text)), None, &settings).unwrap();
    let mut plan = Plan::new(open(data), settings.clone());
    if let Some((name, text)) = dataset {
        plan.add_dataset(name, open(text));
    }
    let add = |rule: &&str| plan.add(Constraint::parse(rule, &settings.registry).unwrap().metric());
    let metrics: Vec<_> = rules.iter().map(add).map(Result::unwrap).collect();
    let states = plan.scan().unwrap();
    metrics.iter().map(|id| plan.measure(*id, &states).unwrap().remove(0).metric.value).collect()
}

fn measured(data: &str, rules: &[&str]) -> Json {
    measured_with(settings(), data, None, rules).iter().map(to_json).collect()
}

#[test]
fn values_on_the_example_table_are_those_that_duckdb_gives() {
    let cases = [
        ("range(total)", 338.9),
        ("sum(qty)", 40.0),
        ("mean(total)", 95.5),
        ("mean(total) where country = 'US'", 85.95),
        ("ratio_of_sums(discount, total)", 0.054537521815008726),
        ("variance(qty)", 9.38888888888889),
        ("stddev(total)", 94.140612914937),
        ("variance(qty, sample=true)", 10.242424242424242),
        ("stddev(qty, sample=true)", 3.2003787654626508),
        ("is_between(qty, min=2)", 0.6666666666666666),
        ("is_between(qty, max=2, include_max=false)", 0.3333333333333333),
        ("has_values(qty, [12, 12.0, 7, 1])", 0.75),
        ("skewness(total)", 1.726332452004318),
        ("kurtosis(total)", 2.2848824734093327),
        ("correlation(qty, discount)", 0.9392954827320081),
        ("quantile(total, 0.9)", 176.41),
        ("interquartile_range(qty)", 3.25),
        ("approx_quantile(qty, 0.5)", 2.0),
        ("approx_count_distinct(email)", 7.0),
        ("count_distinct(country, status)", 7.0),
        ("distinctness(email)", 0.6363636363636364),
        ("entropy(country)", 1.0775563270668007),
        ("mutual_information(country, status)", 0.17349113363784952),
        ("zeros_count(discount)", 7.0),
        ("is_between(total, 24.9, 149.5, include_max=false)", 0.6666666666666666),
        ("is_less_than(ordered, shipped)", 0.5833333333333334),
        ("are_complete(email, shipped)", 0.5),
        ("are_any_complete(note, shipped)", 0.5833333333333334),
        ("max_length(note)", 17.0),
        ("uniqueness(email)", 0.2727272727272727),
        ("unmatched_row_count(customers, customer_id = id, total < spent)", 4.0),
        (
            "unmatched_row_count(customers, total > spent, ordered <= joined, country != country)",
            11.0,
        ),
    ];
    let orders = include_str!("../../../examples/orders.csv");
    let customers = ("customers", include_str!("../../../examples/customers.csv"));
    let values = measured_with(settings(), orders, Some(customers), &cases.map(|(rule, _)| rule));
    for ((rule, expected), got) in cases.iter().zip(values) {
        let is_close = got.to_float().is_some_and(|got| (got - expected).abs() <= 1e-9 * expected);
        assert!(is_close, "{rule} gave {got}");
    }
}

#[test]
fn large_integers_keep_every_digit() {
    let data = "n\n9007199254740993\n9007199254740995\n9007199254740997\n9007199254740999\n";
    let values = measured_with(
        settings(),
        data,
        None,
        &["sum(n)", "variance(n)", "quantile(n, 0.25)", "min(n)"],
    );
    assert_eq!(
        values.iter().map(Value::to_string).collect::<Vec<_>>(),
        ["36028797018963984", "5", "9007199254740994.5", "9007199254740993"]
    );
}

#[test]
fn the_mean_of_a_constant_is_that_constant() {
    assert_eq!(measured("x\n0.1\n0.1\n0.1\n", &["mean(x)", "stddev(x)"]), json!([0.1, 0.0]));
}

#[test]
fn histograms_list_their_bins() {
    let data = "k,x\na,0\nb,5\na,10\n,\nb,2\na,\n";
    assert_eq!(
        measured(data, &["histogram(k)", "histogram(x, bins=2)"]),
        json!([
            [{"value": "a", "count": 3}, {"value": "b", "count": 2}, {"value": null, "count": 1}],
            [{"value": [0.0, 5.0], "count": 2}, {"value": [5.0, 10.0], "count": 2}, {"value": null, "count": 2}],
        ])
    );
    let parts = [
        "histogram(x, edges=[1, 5, 6], pick=1)",
        "histogram(k, pick={share=null})",
        "histogram(k, pick=bins)",
    ];
    assert_eq!(measured(data, &parts), json!([1, 1.0 / 6.0, 3]));
}

#[test]
fn a_join_is_right_when_one_partition_does_not_fit() {
    let rules = [
        "unmatched_row_count(b, k = k, v > v)",
        "unmatched_row_count(b, v >= v)",
        "unmatched_row_count(b, k = k, v != v)",
        "unmatched_row_count(b, k = k, v >= v, w <= w)",
    ];
    let mut settings = settings();
    settings.memory_limit = Some(1_000_000);
    // With the key 1, `b` starts at 5,001.
    let (a, b) = (with_dominant_key(0), with_dominant_key(5000));
    let values = measured_with(settings, &a, Some(("b", &b)), &rules);
    assert_eq!(values, [5002, 5000, 0, 5001].map(Value::from));
}
