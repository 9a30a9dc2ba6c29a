//! The law of groups: for every metric, a group equals a filter on its key, however it is computed.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use dq_analyzers::{Kind, MetricSpec, Plan, Registry, Settings, States, Table};
use dq_checks::Constraint;
use dq_core::Value;
use dq_testing::examples::{Results, Subject, assert_agree};
use dq_testing::tables::orders;
use dq_testing::{agree, in_memory, in_parts, settings};

use crate::cluster;
use crate::laws::encoded;

/// Each metric's example. One of two tables is there both with paired groups and without.
fn specs() -> Vec<MetricSpec> {
    let registry = Registry::default();
    let definitions = registry.definitions().iter();
    let examples =
        definitions.filter(|it| it.merges() && it.kind != Kind::Schema).map(|it| it.example);
    let more = [
        "max(email)",
        "min(total, nulls=fail)",
        "sum(qty)",
        "mean(qty)",
        "histogram(email)",
        "count_distinct(total, note)",
        "referential_integrity(customer_id, replica.customer_id)",
    ];
    let mut specs = Vec::new();
    for rule in examples.chain(more) {
        let spec = Constraint::parse(rule, &registry).unwrap().metric().clone();
        if registry.get(&spec.name).unwrap().kind == Kind::TwoTables {
            specs.push(spec.clone().arg("same_group", false));
        }
        // `customers` has none of the columns that are grouped by.
        if !rule.contains("customers") {
            specs.push(spec);
        }
    }
    specs
}

fn is_paired(spec: &MetricSpec) -> bool {
    Registry::default().get(&spec.name).unwrap().kind == Kind::TwoTables
        && spec.flag("same_group").is_none()
}

#[derive(Clone, Copy)]
struct Trial {
    seed: u64,
    rows: usize,
    by: &'static [&'static str],
}

impl Trial {
    fn subject(self, table: &RecordBatch, memory_limit: Option<usize>) -> Subject {
        let grouped = |spec: MetricSpec| self.by.iter().fold(spec, |spec, column| spec.by(*column));
        let mut settings = settings();
        settings.memory_limit = memory_limit;
        let source = in_parts(table, self.rows.div_ceil(4));
        Subject::with_specs(
            specs().into_iter().map(grouped).collect(),
            source,
            self.seed,
            self.rows,
            settings,
        )
    }

    /// The results of the group `key`, with no `by`.
    fn filtered(self, table: &RecordBatch, key: &[Value]) -> Results {
        let term = |(column, value): (&&str, &Value)| match value {
            Value::Null => format!("{column} is null"),
            value => format!("{column} = '{value}'"),
        };
        let filter = self.by.iter().zip(key).map(term).collect::<Vec<_>>().join(" and ");
        let filtered = |spec: MetricSpec| match is_paired(&spec) {
            true => spec.filter(&filter).arg("target_where", filter.as_str()),
            false => spec.filter(&filter),
        };
        let specs = specs().into_iter().map(filtered).collect();
        Subject::with_specs(specs, in_memory(table), self.seed, self.rows, settings()).scanned()
    }

    /// Checks the first, the last and a middle group against filters, and gives the results of all.
    fn in_memory(self, table: &RecordBatch) -> Results {
        let grouped = self.subject(table, None).scanned();
        let groups = grouped[0].1.as_ref().unwrap();
        assert_eq!(groups.iter().map(|group| group.rows).sum::<u64>(), self.rows as u64);
        assert!(grouped.iter().filter(|(_, result)| result.is_err()).count() * 10 < grouped.len());
        for key in [0, groups.len() / 2, groups.len() - 1].map(|position| &groups[position].key) {
            for ((spec, grouped), (_, alone)) in grouped.iter().zip(self.filtered(table, key)) {
                // An error in any group is that of the whole metric.
                let Ok(grouped) = grouped else { continue };
                let group = grouped.iter().find(|group| group.key == *key).unwrap();
                let alone = &alone.unwrap()[0];
                assert!(
                    agree(&group.metric.value, &alone.metric.value)
                        && (group.rows, group.metric.evidence)
                            == (alone.rows, alone.metric.evidence)
                        && group.metric.objection == alone.metric.objection,
                    "seed {}, {spec:?}:\n{group:?}\n{alone:?}",
                    self.seed
                );
            }
        }
        grouped
    }

    /// Checks every other way of computing the groups against the one in memory.
    fn run(self) {
        let table = orders(self.seed, self.rows);
        let expected = self.in_memory(&table);
        let halves =
            [table.slice(0, self.rows / 2), table.slice(self.rows / 2, self.rows - self.rows / 2)];
        assert_agree("dictionaries", &expected, &self.subject(&encoded(&table), None).scanned());
        assert_agree("spilling", &expected, &self.subject(&table, Some(1)).scanned());

        for memory_limit in [None, Some(1)] {
            let subject = self.subject(&table, memory_limit);
            let mut loaded = subject.plan.empty_states();
            for half in &halves {
                reload(&subject.plan, &subject.state_of(half), &mut loaded);
            }
            assert_agree("saved states", &expected, &subject.finished(loaded));
        }

        let subject = self.subject(&table, None);
        let partitions = halves.iter().map(in_memory).collect();
        let no_rows = table.slice(0, 0);
        let states =
            cluster::scan(&subject.plan, partitions, move || self.subject(&no_rows, None).plan);
        assert_agree("a cluster", &expected, &subject.results(&states));
    }
}

fn reload(plan: &Plan, saved: &States, loaded: &mut States) {
    for id in plan.state_ids() {
        let merged = plan.save(saved, id, |group, piece| {
            plan.merge_saved(loaded, id, group, piece);
            Ok(())
        });
        if let Err(error) = merged {
            loaded.fail(id, &error);
        }
    }
}

// Nine seeds in a row give the numbers each of their types. Groups are small, so sketches are exact.
#[test]
fn a_group_equals_a_filter_on_its_key() {
    let keys: [&[&str]; 4] = [&["country"], &["ordered"], &["email"], &["status", "customer_id"]];
    for seed in 0..18 {
        Trial { seed, rows: 5 + 4 * seed as usize, by: keys[seed as usize % keys.len()] }.run();
    }
}

#[test]
fn that_holds_of_groups_that_spill() {
    let trial = Trial { seed: 3, rows: 500, by: &["id"] };
    let table = orders(trial.seed, trial.rows);
    let size = |limit| trial.subject(&table, limit).plan.scan().unwrap().size();
    assert!(size(Some(1)) * 4 < size(None), "most of the groups are on disk");
    trial.run();
}

/// `rows` rows in which `g` is the row's number modulo `groups`, and `v` its number over `repeats`.
fn cyclic(rows: i64, groups: i64, repeats: i64) -> RecordBatch {
    let column = |of: &dyn Fn(i64) -> i64| {
        Arc::new(Int64Array::from_iter_values((0..rows).map(of))) as ArrayRef
    };
    RecordBatch::try_from_iter([
        ("g", column(&|row| row % groups)),
        ("v", column(&|row| row / repeats)),
    ])
    .unwrap()
}

/// The value of each of `metrics` of `v` in each group of `g`, and the bytes that the states hold.
fn by_g(
    table: &RecordBatch,
    part_rows: usize,
    limit: Option<usize>,
    metrics: &[&str],
) -> (Vec<Vec<Value>>, usize) {
    let mut settings = Settings::default();
    settings.memory_limit = limit;
    let mut plan =
        Plan::new(Table::new(in_parts(table, part_rows), None, &settings).unwrap(), settings);
    let ids: Vec<_> = metrics
        .iter()
        .map(|name| plan.add(&MetricSpec::new(*name).column("v").by("g")).unwrap())
        .collect();
    let states = plan.scan().unwrap();
    let values = |id| {
        plan.measure(id, &states).unwrap().into_iter().map(|group| group.metric.value).collect()
    };
    (ids.into_iter().map(values).collect(), states.size())
}

#[test]
fn groups_of_many_keys_are_exact_wherever_they_are_kept() {
    // From groups that are large in every batch, to those that become so only as parts are merged.
    for groups in [3, 100] {
        let table = cyclic(300_000, groups, 2 * groups);
        let distinct = vec![Value::Integer((150_000 / groups).into()); groups as usize];
        for limit in [None, Some(1), Some(16 << 20)] {
            let (values, _) =
                by_g(&table, 20_000, limit, &["count_distinct", "duplicate_key_count"]);
            assert_eq!(
                values,
                [distinct.clone(), distinct.clone()],
                "{groups} groups in {limit:?}"
            );
        }
    }
}

#[test]
fn groups_that_repeat_in_every_part_take_no_more_room_for_it() {
    const GROUPS: i64 = 20_000;
    const PARTS: i64 = 30;
    let table = cyclic(GROUPS * PARTS, GROUPS, GROUPS);
    let (values, bytes) = by_g(&table, GROUPS as usize, None, &["sum", "max"]);
    let each = |value: i64| vec![Value::Integer(value.into()); GROUPS as usize];
    assert_eq!(values, [each(PARTS * (PARTS - 1) / 2), each(PARTS - 1)]);
    // A group's key, count, sum and extremes take 72 bytes.
    assert!(bytes < (GROUPS * PARTS * 72 / 3) as usize, "{bytes} bytes");
}

#[test]
fn sketches_spill() {
    const LIMIT: usize = 1 << 20;
    let (values, bytes) =
        by_g(&cyclic(200_000, 2000, 2000), 50_000, Some(LIMIT), &["approx_count_distinct"]);
    assert_eq!(values, [vec![Value::Integer(100); 2000]]);
    assert!(bytes < LIMIT, "{bytes} bytes");
}

#[test]
fn spilled_groups_have_the_same_bits_at_any_number_of_threads() {
    let trial = Trial { seed: 0, rows: 600, by: &["customer_id"] };
    let subject = trial.subject(&orders(trial.seed, trial.rows), Some(4 << 20));
    let [one, seven] = [1, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| format!("{:?}", subject.scanned()))
    });
    assert!(one == seven);
}
