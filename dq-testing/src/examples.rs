//! The example of every metric in the registry, on a random table.

use std::sync::Arc;

use arrow::array::RecordBatch;
use dq_analyzers::{
    Kind, Measurement, MetricId, MetricSpec, Plan, Registry, Settings, States, Table,
};
use dq_checks::Constraint;
use dq_core::Source;

use crate::tables::{customers, orders};
use crate::{agree, in_memory};

/// The examples that take `where` and `by`, and use no dataset but `customers`.
pub fn rules() -> Vec<String> {
    let registry = Registry::default();
    let examples = registry.definitions().iter().filter(|d| {
        !matches!(d.kind, Kind::Schema | Kind::Query) && !d.example.contains("replica")
    });
    let more = [
        "uniqueness(customer_id, nulls=pass) < 10%",
        "referential_integrity(customer_id, customers.id) = 0",
        "min(total, nulls=fail) > 0.5",
    ];
    examples.map(|definition| definition.example).chain(more).map(str::to_owned).collect()
}

/// Each metric's own example: on all rows, under a filter, and in groups.
pub fn specs() -> Vec<MetricSpec> {
    let registry = Registry::default();
    let examples = registry.definitions().iter().filter(|definition| definition.merges()).flat_map(
        |definition| {
            let spec = Constraint::parse(definition.example, &registry).unwrap().metric().clone();
            assert_eq!(spec.name, definition.name, "its example must use it");
            let scoped = [
                spec.clone(),
                spec.clone().filter("country != 'FR' and customer_id % 3 > 0"),
                spec.by("status"),
            ];
            scoped.into_iter().filter(|spec| definition.normalise(spec).is_ok())
        },
    );
    let more = [
        "histogram(email)",
        "histogram(total)",
        "histogram(qty, edges=[-inf, 0, 10, inf])",
        "data_type(zip)",
        "max(email)",
        "min(total)",
        "count_distinct(total, note)",
    ];
    examples
        .chain(more.map(|line| Constraint::parse(line, &registry).unwrap().metric().clone()))
        .collect()
}

/// A plan of many metrics, to test a law on.
pub struct Subject {
    /// The plan.
    pub plan: Plan,
    metrics: Vec<(MetricSpec, MetricId)>,
}

/// Each spec with its measurements, or its error.
pub type Results = Vec<(MetricSpec, Result<Vec<Measurement>, String>)>;

impl Subject {
    /// `source` holds `orders(seed, rows)`. The datasets are made to go with it.
    pub fn new(source: Arc<dyn Source>, seed: u64, rows: usize, settings: Settings) -> Self {
        Self::with_specs(specs(), source, seed, rows, settings)
    }

    /// As [`new`](Self::new), for other specs.
    pub fn with_specs(
        specs: Vec<MetricSpec>,
        source: Arc<dyn Source>,
        seed: u64,
        rows: usize,
        settings: Settings,
    ) -> Self {
        let table = |source| Table::new(source, None, &settings).unwrap();
        let mut plan = Plan::new(table(source), settings.clone());
        plan.add_dataset("customers", table(in_memory(&customers(seed, rows / 3))));
        // The same rows but for the first, and some other values.
        let mut columns = orders(seed, rows).columns().to_vec();
        columns[3] = orders(seed + 9000, rows).column(3).clone();
        let replica = RecordBatch::try_new(orders(seed, 0).schema(), columns).unwrap();
        plan.add_dataset(
            "replica",
            table(in_memory(&replica.slice(rows.min(1), rows.saturating_sub(1)))),
        );
        let metrics =
            specs.into_iter().map(|spec| (spec.clone(), plan.add(&spec).unwrap())).collect();
        Self { plan, metrics }
    }

    /// What the metrics make of `states`.
    pub fn results(&self, states: &States) -> Results {
        self.metrics
            .iter()
            .map(|(spec, id)| {
                (spec.clone(), self.plan.measure(*id, states).map_err(|error| error.to_string()))
            })
            .collect()
    }

    /// The results of one scan.
    pub fn scanned(&self) -> Results {
        self.results(&self.plan.scan().unwrap())
    }

    /// The states of `batch` alone.
    pub fn state_of(&self, batch: &RecordBatch) -> States {
        let mut states = self.plan.empty_states();
        self.plan.push(&mut states, batch).unwrap();
        states
    }

    /// The results of pushed rows.
    pub fn finished(&self, mut states: States) -> Results {
        self.plan.scan_datasets(&mut states).unwrap();
        self.results(&states)
    }
}

/// Asserts that two ways of computing the same specs [`agree`].
#[track_caller]
pub fn assert_agree(law: &str, expected: &Results, got: &Results) {
    for ((spec, expected), (_, got)) in expected.iter().zip(got) {
        let same = |a: &Measurement, b: &Measurement| {
            (&a.key, a.rows, a.metric.evidence, &a.metric.detail)
                == (&b.key, b.rows, b.metric.evidence, &b.metric.detail)
                && agree(&a.metric.value, &b.metric.value)
        };
        let holds = match (expected, got) {
            (Ok(expected), Ok(got)) => {
                expected.len() == got.len() && expected.iter().zip(got).all(|(a, b)| same(a, b))
            }
            (expected, got) => expected.is_err() && got.is_err(),
        };
        assert!(holds, "{law} fails for {spec:?}:\n{expected:?}\n{got:?}");
    }
}
