//! The laws that every metric obeys. They walk the registry, so a new metric is tested by being in it.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::cast;
use arrow::datatypes::DataType;
use dq_analyzers::{Measurement, MetricId, MetricSpec, Plan, Registry, Settings, States, Table};
use dq_checks::Constraint;
use dq_core::{MemorySource, Source, Value};
use dq_sources::TableOptions;
use parquet::file::properties::{WriterProperties, WriterVersion};
use proptest::prelude::*;

use crate::support::{Scratch, seeded, settings, write_parquet};
use crate::tables::{customers, orders};

/// Each metric's own example: on all rows, under a filter, and in groups.
fn specs() -> Vec<MetricSpec> {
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

struct Subject {
    plan: Plan,
    metrics: Vec<(MetricSpec, MetricId)>,
}

type Results = Vec<(MetricSpec, Result<Vec<Measurement>, String>)>;

fn in_memory(batch: &RecordBatch) -> Arc<dyn Source> {
    Arc::new(MemorySource::of(batch.clone()).unwrap())
}

impl Subject {
    fn new(source: Arc<dyn Source>, seed: u64, rows: usize, settings: Settings) -> Self {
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
            specs().into_iter().map(|spec| (spec.clone(), plan.add(&spec).unwrap())).collect();
        Self { plan, metrics }
    }

    fn results(&self, states: &States) -> Results {
        self.metrics
            .iter()
            .map(|(spec, id)| {
                (spec.clone(), self.plan.measure(*id, states).map_err(|error| error.to_string()))
            })
            .collect()
    }

    fn scanned(&self) -> Results {
        self.results(&self.plan.scan().unwrap())
    }

    fn state_of(&self, batch: &RecordBatch) -> States {
        let mut states = self.plan.empty_states();
        self.plan.push(&mut states, batch).unwrap();
        states
    }

    /// The results of pushed rows.
    fn finished(&self, mut states: States) -> Results {
        self.plan.scan_datasets(&mut states).unwrap();
        self.results(&states)
    }
}

fn merged(mut first: States, later: States) -> States {
    first.merge(later).unwrap();
    first
}

/// Exactly for counts, integers and decimals; within 1e-9 for floats.
pub(crate) fn agree(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => {
            a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= 1e-9 * a.abs().max(1e-3)
        }
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b))
        }
        (Value::Record(a), Value::Record(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && agree(&a.1, &b.1))
        }
        _ => a == b || (a.is_nan() && b.is_nan()),
    }
}

#[track_caller]
fn assert_agree(law: &str, expected: &Results, got: &Results) {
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

// The tables are small enough that the sketches are exact. Their bounds are tested in dq-analyzers.
proptest! {
    #![proptest_config(seeded(27))]

    #[test]
    fn states_merge_and_survive_saving(seed in 0..1000u64, rows in 0..60usize, cuts in [0.0..=1.0, 0.0..=1.0]) {
        let table = orders(seed, rows);
        let subject = Subject::new(in_memory(&table), seed, rows, settings());
        let whole = subject.scanned();
        prop_assert!(whole.iter().filter(|(_, result)| result.is_err()).count() * 10 < whole.len());

        let [i, j] = [f64::min(cuts[0], cuts[1]), f64::max(cuts[0], cuts[1])].map(|cut| (cut * rows as f64) as usize);
        let [a, b, c] = [(0, i), (i, j), (j, rows)].map(|(start, end)| table.slice(start, end - start));
        let (state, empty) = (|batch| subject.state_of(batch), || subject.plan.empty_states());
        assert_agree("identity", &whole, &subject.finished(merged(empty(), merged(state(&table), empty()))));
        assert_agree("(a + b) + c", &whole, &subject.finished(merged(merged(state(&a), state(&b)), state(&c))));
        assert_agree("a + (b + c)", &whole, &subject.finished(merged(state(&a), merged(state(&b), state(&c)))));
        assert_agree("another order", &whole, &subject.finished(merged(merged(state(&c), state(&a)), state(&b))));

        let reloaded = |part| {
            let (plan, saved) = (&subject.plan, state(part));
            let mut loaded = plan.empty_states();
            for id in plan.state_ids() {
                plan.save(&saved, id, |group, piece| {
                    plan.merge_saved(&mut loaded, id, group, piece);
                    Ok(())
                })?;
            }
            Ok::<_, dq_core::Error>(loaded)
        };
        if let Ok(loaded) = [&a, &b, &c].into_iter().map(reloaded).collect::<Result<Vec<_>, _>>() {
            assert_agree("save and load", &whole, &subject.finished(loaded.into_iter().reduce(merged).unwrap()));
        } else {
            prop_assert!(whole.iter().any(|(_, result)| result.is_err()), "only a state that failed cannot be saved");
        }
    }

    #[test]
    fn every_fast_path_equals_the_plain_one(seed in 0..1000u64, rows in 0..60usize, page_rows in 1..40usize, dictionary_bytes in 8..200usize) {
        let table = orders(seed, rows);
        let scanned = |source, settings| Subject::new(source, seed, rows, settings).scanned();
        let plain = scanned(in_memory(&table), settings());

        let coded = table.schema_ref().fields().iter().zip(table.columns()).map(|(field, column)| {
            let dictionary = DataType::Dictionary(Box::new(DataType::Int32), Box::new(column.data_type().clone()));
            (field.name(), cast(column, &dictionary).unwrap())
        });
        assert_agree("Arrow dictionaries", &plain, &scanned(in_memory(&RecordBatch::try_from_iter(coded).unwrap()), settings()));

        let scratch = Scratch::new();
        let version = [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0][page_rows % 2];
        let pages = || WriterProperties::builder().set_writer_version(version).set_write_batch_size(1).set_data_page_row_count_limit(page_rows);
        for (layout, properties, plain_parquet, read_all) in [
            ("dictionary pages and footers", pages().set_max_row_group_row_count(Some(25)), false, false),
            ("a dictionary that overflows", pages().set_dictionary_page_size_limit(dictionary_bytes), false, true),
            ("no dictionary", pages().set_dictionary_enabled(false), false, true),
            ("the Arrow reader", pages(), true, true),
        ] {
            write_parquet(&scratch.path("table.parquet"), &table, properties.build());
            let (mut options, mut settings) = (TableOptions::default(), settings());
            (options.plain_parquet, settings.read_all) = (plain_parquet, read_all);
            assert_agree(layout, &plain, &scanned(dq_sources::open(&[scratch.path("table.parquet")], &options).unwrap(), settings));
        }
    }
}

#[test]
fn results_have_the_same_bits_at_any_number_of_threads() {
    for (seed, rows) in [(0, 6000), (4, 3000)] {
        let scratch = Scratch::new();
        write_parquet(
            &scratch.path("table.parquet"),
            &orders(seed, rows),
            WriterProperties::builder().set_max_row_group_row_count(Some(500)).build(),
        );
        let source =
            dq_sources::open(&[scratch.path("table.parquet")], &TableOptions::default()).unwrap();
        let subject = Subject::new(source, seed, rows, settings());
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            // Debug output tells any two floats apart.
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| format!("{:?}", subject.scanned()))
        });
        assert!(one == two && one == seven);
    }
}

#[test]
fn spilled_equals_in_memory() {
    let (seed, rows) = (9, 12_000);
    let table = orders(seed, rows);
    let parts = (0..rows).step_by(3000).map(|start| table.slice(start, 3000));
    let source: Arc<dyn Source> = Arc::new(MemorySource::new(&table.schema(), parts).unwrap());
    let run = |memory_limit, folder: &str| {
        let (mut settings, scratch) = (settings(), Scratch::new());
        (settings.memory_limit, settings.spill_folder) = (memory_limit, scratch.path(folder));
        let subject = Subject::new(source.clone(), seed, rows, settings);
        let states = subject.plan.scan().unwrap();
        assert_eq!(scratch.path("").read_dir().unwrap().count(), 0, "a spill file has no name");
        (states.size(), subject.results(&states))
    };
    let ((size, expected), (spilled_size, spilled)) = (run(None, ""), run(Some(1), ""));
    assert_agree("spilling", &expected, &spilled);
    assert!(spilled_size < size / 2, "{spilled_size} of {size} bytes stayed in memory");
    let (_, nowhere) = run(Some(1), "missing");
    assert!(
        nowhere
            .iter()
            .any(|(_, result)| result.as_ref().is_err_and(|error| error.contains("cannot spill")))
    );
}
