use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use dq_core::names::{counted, grouped};
use dq_core::{
    Comparison, Error, Message, Metric, Predicate, Result, RowCount, RowEvidence, Source, Value,
};
use hashbrown::HashMap;

use super::join::{Join, terms};
use crate::keys::{
    Encoder, Key, KeyMap, KeySet, Keys, NullKeys, OwnedKey, Partition, Partitions, Portion,
};
use crate::measure::{Measure, Offence, StateView};
use crate::plan::{Binder, Definition, Direction, Kind};
use crate::spec::{Parameter, ParameterKind, Term};

pub(crate) const DATASET_MATCH: Definition = Definition::new(
    "dataset_match",
    "Equal rows over the keys that are in either table. The message counts the rows that are \
     missing here, extra here and changed, and names the columns that differ. A repeated key is \
     an error.",
    &[
        Parameter::TARGET,
        Parameter::required(
            "match",
            ParameterKind::Terms,
            "The key: names, or pairs such as `id = order_id`.",
        ),
        Parameter::optional(
            "compare",
            ParameterKind::Terms,
            "The columns to compare, likewise. Default: all the others, by name.",
        ),
        Parameter::TARGET_WHERE,
        Parameter::SAME_GROUP,
    ],
    dataset_match,
)
.of_kind(Kind::TwoTables)
.ready_made()
.with_aliases(&["does_dataset_match"])
.with_example("dataset_match(replica, id)")
.known_elsewhere_as(&["data_synchronization"])
.with_nulls("Null equals null.")
.in_deequ(&["doesDatasetMatch"]);

const LEFT_NAME: &str = "this table";

struct Matcher {
    join: Join,
    keys: usize,
    max_bytes: usize,
}

/// How a left row compares with the right row of the same key.
#[derive(Clone, Copy)]
enum RightRow<'a> {
    Equal,
    Changed(Key<'a>),
    /// There is no such row.
    Extra,
}

/// The outcome of one join for the rows of all the groups.
struct KnownRows {
    /// The left rows that are not equal to a right one, each with any right row of the same key.
    unequal: KeyMap<Option<OwnedKey>>,
    right_rows: u64,
}

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct MatchCounts {
    equal: u64,
    changed: u64,
    extra: u64,
    missing: u64,
    /// Changed rows by the position of the field.
    changes: BTreeMap<usize, u64>,
}

impl MatchCounts {
    fn plus(mut self, other: Self) -> Self {
        self.equal += other.equal;
        self.changed += other.changed;
        self.extra += other.extra;
        self.missing += other.missing;
        other
            .changes
            .into_iter()
            .for_each(|(position, rows)| *self.changes.entry(position).or_default() += rows);
        self
    }
}

fn dataset_match(binder: &mut Binder) -> Result<Measure> {
    let mut terms = terms(binder)?;
    let keys = terms.len();
    match binder.arg("compare") {
        Some(compared) => terms.extend(Term::list(compared)?),
        None => {
            let in_key = terms
                .iter()
                .map(|term| Ok(binder.find(&term.left)?.name().to_owned()))
                .collect::<Result<Vec<_>>>()?;
            let schema = binder.table().schema();
            let others = schema
                .fields()
                .iter()
                .map(|field| field.name())
                .filter(|name| !in_key.contains(name));
            terms.extend(others.map(|name| Term::equal(name, name)));
        }
    }
    if let Some(term) = terms.iter().find(|term| term.operator != Comparison::Equal) {
        return Err(Error::Invalid(format!(
            "`dataset_match` compares with `=` only, not as in `{term}`"
        )));
    }
    binder.pair_groups(None, &terms, Direction::BothWays)?;
    let join = Join::new(binder, None, &terms, keys, NullKeys::Keep)?;
    let slot = join.left_slot();
    let matcher = Arc::new(Matcher { join, keys, max_bytes: binder.memory().working_bytes() });
    let (preparer, finder) = (matcher.clone(), matcher.clone());
    Ok(Measure::new(move |states| Ok(matcher.metric(&matcher.count(states)?)))
        .with_preparation(Some(slot), move |states, left| preparer.join_once(states, left))
        .with_offending_keys(move |states, offence, portion| {
            finder.offenders(states, offence, portion)
        }))
}

impl Matcher {
    /// Joins the `left` rows of all the groups, among which a key may repeat. `None` if those that
    /// differ do not fit in memory, so that each group must be joined by itself.
    fn join_once(&self, states: StateView, left: Keys) -> Result<Option<KnownRows>> {
        let partitions = Partitions::of([left, self.join.right(states)?]);
        let right_rows = AtomicU64::new(0);
        let unequal = KeyMap::chosen(&partitions, self.max_bytes, |[left, right], choose| {
            self.with_rows(right, &self.right_name(), |right| {
                right_rows.fetch_add(right.len() as u64, Relaxed);
                left.each_block(|left| {
                    left.for_each(|row, _| match right.get(&self.join.encoder.hashed_part(row)) {
                        Some(other) if *other == row => {}
                        other => choose(row, other.copied().map(OwnedKey::from)),
                    });
                    Ok(())
                })
            })
        })?;
        Ok(unequal.map(|unequal| KnownRows { unequal, right_rows: right_rows.into_inner() }))
    }

    fn count(&self, states: StateView) -> Result<MatchCounts> {
        let both = self.join.partitions(states)?;
        let count_both = |both: &[Partition; 2]| {
            let mut counts = MatchCounts::default();
            let missing = self.compare(both, |row, other| self.add(&mut counts, row, other))?;
            Ok(MatchCounts { missing, ..counts })
        };
        let local = || {
            let Some(known) = states.prepared::<KnownRows>()? else {
                return both.reduce_here(true, count_both, MatchCounts::plus);
            };
            let count_left = |[left]: &[Partition; 1]| {
                let mut counts = MatchCounts::default();
                self.look_up(left, known, |row, other| self.add(&mut counts, row, other))?;
                Ok(counts)
            };
            let left = Partitions::of([self.join.left(states)?]);
            let counts = left.reduce_here(false, count_left, MatchCounts::plus)?;
            Ok(MatchCounts { missing: known.right_rows - counts.equal - counts.changed, ..counts })
        };
        both.reduce_machines(|| self.join.reduction_name("pairs"), local, MatchCounts::plus)
    }

    fn offenders(
        &self,
        states: StateView,
        offence: &Offence,
        portion: Portion,
    ) -> Result<Arc<dyn Predicate>> {
        let offer = |choose: &mut dyn FnMut(Key), row: Key, other: RightRow| {
            if matches!(other, RightRow::Equal) == (*offence == Offence::Hits) {
                choose(row);
            }
        };
        let encoder = &self.join.encoder;
        Ok(match states.prepared::<KnownRows>()? {
            Some(known) => {
                let left = Partitions::of([self.join.left(states)?]);
                KeySet::chosen(encoder, &left, portion, false, |[left], choose| {
                    self.look_up(left, known, |row, other| offer(choose, row, other))
                })?
            }
            None => {
                let both = self.join.partitions(states)?;
                KeySet::chosen(encoder, &both, portion, false, |both, choose| {
                    self.compare(both, |row, other| offer(choose, row, other)).map(drop)
                })?
            }
        })
    }

    /// The rows of a partition of `table` by their keys, none of which may repeat.
    fn by_key<'a>(
        &self,
        partition: &'a Partition,
        table: &str,
    ) -> Result<HashMap<Key<'a>, Key<'a>>> {
        let encoder = &self.join.encoder;
        let (mut rows, mut least_repeated) = (HashMap::new(), None);
        partition.for_each(|row, weight| {
            if rows.insert(encoder.hashed_part(row), row).is_some() || weight > 1 {
                let key: Vec<_> = encoder.each_field(row).take(self.keys).collect();
                least_repeated = least_repeated.take().into_iter().chain([key]).min();
            }
        });
        let Some(key) = least_repeated else { return Ok(rows) };
        let problem = format!(
            "is repeated in {table}, so rows cannot be paired; match on a key that is unique"
        );
        let key = format!("the key {}", Encoder::describe(&encoder.values(&key)));
        Err(Error::data(Message::data(key, "a key") + " " + problem))
    }

    /// Hands `read` what [`by_key`](Self::by_key) gives, even for a partition that is in blocks. Only a
    /// repeated key can swell one so, and a single block is nearly always enough to find that.
    fn with_rows<T>(
        &self,
        partition: &Partition,
        table: &str,
        read: impl FnOnce(HashMap<Key, Key>) -> Result<T>,
    ) -> Result<T> {
        let Some(blocks) = &partition.blocks else { return read(self.by_key(partition, table)?) };
        partition.each_block(|block| self.by_key(block, table).map(drop))?;
        read(self.by_key(&blocks.load()?, table)?)
    }

    fn right_name(&self) -> String {
        format!("`{}`", self.join.target_name)
    }

    /// Visits each left row of a partition, and gives the number of right rows whose key none has.
    fn compare(
        &self,
        [left, right]: &[Partition; 2],
        mut visit: impl FnMut(Key, RightRow),
    ) -> Result<u64> {
        self.with_rows(left, LEFT_NAME, |left| {
            self.with_rows(right, &self.right_name(), |right| {
                let mut missing = right.len() as u64;
                for (key, row) in left {
                    let other = right.get(&key).copied();
                    missing -= u64::from(other.is_some());
                    visit(
                        row,
                        match other {
                            Some(other) if other == row => RightRow::Equal,
                            Some(other) => RightRow::Changed(other),
                            None => RightRow::Extra,
                        },
                    );
                }
                Ok(missing)
            })
        })
    }

    /// As [`compare`](Self::compare), where the join is done.
    fn look_up(
        &self,
        left: &Partition,
        known: &KnownRows,
        mut visit: impl FnMut(Key, RightRow),
    ) -> Result<()> {
        self.with_rows(left, LEFT_NAME, |left| {
            for row in left.into_values() {
                visit(
                    row,
                    match known.unequal.get(row) {
                        None => RightRow::Equal,
                        Some(Some(other)) => RightRow::Changed(other.as_key()),
                        Some(None) => RightRow::Extra,
                    },
                );
            }
            Ok(())
        })
    }

    fn add(&self, counts: &mut MatchCounts, row: Key, other: RightRow) {
        match other {
            RightRow::Equal => counts.equal += 1,
            RightRow::Extra => counts.extra += 1,
            RightRow::Changed(other) => {
                counts.changed += 1;
                let encoder = &self.join.encoder;
                let fields = encoder.each_field(row).zip(encoder.each_field(other)).enumerate();
                for (position, _) in fields.filter(|(_, (left, right))| left != right) {
                    *counts.changes.entry(position).or_default() += 1;
                }
            }
        }
    }

    fn metric(&self, counts: &MatchCounts) -> Metric {
        let MatchCounts { equal, changed, extra, missing, .. } = *counts;
        let changes =
            self.join.encoder.columns().iter().enumerate().filter_map(|(position, column)| {
                counts
                    .changes
                    .get(&position)
                    .map(|rows| format!("`{}` in {}", column.name(), grouped(*rows)))
            });
        let changes = if changed > 0 {
            format!(" ({})", changes.collect::<Vec<_>>().join(", "))
        } else {
            String::new()
        };
        let name = &self.join.target_name;
        let detail = format!(
            "{} missing (only in `{name}`), {} extra (not in `{name}`), {} changed{changes}",
            counted(missing, "row"),
            grouped(extra),
            grouped(changed)
        );
        Metric::new(Value::ratio(equal, equal + changed + extra + missing))
            .with_evidence(RowEvidence::Share {
                hits: RowCount::new(equal, 0),
                misses: RowCount::new(changed + extra, 0),
            })
            .with_detail((changed + extra + missing > 0).then_some(detail))
    }
}
