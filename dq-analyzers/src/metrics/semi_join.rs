//! Counting and finding the rows that have a match in another dataset, and those that have none.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use dq_core::names::{counted, grouped};
use dq_core::{Comparison, Error, Metric, Predicate, Result, RowCount, Tz};
use serde::{Deserialize, Serialize};

use super::inequality_join::{Found, InequalityJoin};
use super::join::Join;
use crate::keys::{
    Encoder, Field, Key, KeyMap, KeySet, Keys, NullKeys, Partition, Partitions, Portion,
};
use crate::measure::{Measure, Offence, StateView};
use crate::plan::{Binder, Direction};
use crate::spec::{Nulls, Term};

/// Each `!=` doubles the search, and each inequality adds a factor of log n.
const MAX_INEQUALITIES: usize = 8;
/// The missing keys that a message names.
const MAX_NAMED: usize = 3;

pub(super) struct SemiJoin {
    join: Join,
    /// The operators of the terms that are not `=`. Their fields are the keys' payload.
    inequalities: Vec<Comparison>,
    zone: Tz,
    max_bytes: usize,
    may_quote: bool,
    /// What to say of rows with no match, if they may have one in another group.
    advice: Option<String>,
}

/// The outcome of one join for the keys of all the groups.
struct KnownMatches {
    keys: KeyMap<()>,
    /// Whether those are the keys that have a match, or the keys that have none.
    are_matched: bool,
}

impl KnownMatches {
    fn has_match(&self, key: Key) -> bool {
        self.keys.get(key).is_some() == self.are_matched
    }

    fn find(&self, [left]: &[Partition; 1], found: &mut Found) -> Result<()> {
        left.each_block(|left| {
            left.for_each(|key, weight| found(key, weight, self.has_match(key)));
            Ok(())
        })
    }
}

/// The left keys that have no match.
#[derive(Default, Serialize, Deserialize)]
struct MissingKeys {
    keys: u64,
    /// A few of them with their rows. Ties go to the smaller key.
    most_frequent: BTreeSet<(Reverse<u64>, Vec<Field<'static>>)>,
}

impl MissingKeys {
    fn add(&mut self, rows: u64, fields: impl FnOnce() -> Vec<Field<'static>>) {
        self.keys += 1;
        let is_full = self.most_frequent.len() == MAX_NAMED;
        if !is_full || self.most_frequent.last().is_some_and(|(Reverse(fewest), _)| rows >= *fewest)
        {
            self.most_frequent.insert((Reverse(rows), fields()));
        }
        if self.most_frequent.len() > MAX_NAMED {
            self.most_frequent.pop_last();
        }
    }

    fn plus(mut self, other: Self) -> Self {
        self.most_frequent.extend(other.most_frequent);
        let most_frequent = self.most_frequent.into_iter().take(MAX_NAMED).collect();
        Self { keys: self.keys + other.keys, most_frequent }
    }
}

impl SemiJoin {
    pub(super) fn new(
        binder: &mut Binder,
        target: Option<&str>,
        mut terms: Vec<Term>,
        nulls: NullKeys,
    ) -> Result<Self> {
        terms.sort_by_key(|term| term.operator != Comparison::Equal);
        let equalities = terms.partition_point(|term| term.operator == Comparison::Equal);
        let inequalities: Vec<_> = terms[equalities..].iter().map(|term| term.operator).collect();
        if inequalities.len() > MAX_INEQUALITIES {
            return Err(Error::Limit(format!(
                "a join may have at most {MAX_INEQUALITIES} terms that are not `=`"
            )));
        }
        let is_paired = binder.pair_groups(target, &terms, Direction::OneWay)?;
        let join = Join::new(binder, target, &terms, equalities, nulls)?;
        let advice = is_paired.then(|| {
            format!(
                "matches are sought in the same group of `{}`, unless the rule has `same_group=false`",
                join.target_name
            )
        });
        let zone = binder.environment().timezone;
        Ok(Self {
            join,
            inequalities,
            zone,
            max_bytes: binder.memory().working_bytes(),
            may_quote: binder.settings().quote_cells,
            advice,
        })
    }

    /// `metric` gets the rows with a match and those without.
    pub(super) fn measure(self, nulls: Nulls, metric: fn(RowCount, RowCount) -> Metric) -> Measure {
        let slot = self.join.left_slot();
        let counter = Arc::new(self);
        let [preparer, explainer, finder] = [(); 3].map(|()| counter.clone());
        Measure::new(move |states| {
            let [unmatched, matched] = counter.count(states)?;
            let null_rows = counter.join.left(states)?.null_rows();
            let with_nulls =
                |rows, side| RowCount::new(rows, if nulls == side { null_rows } else { 0 });
            let advice = counter.advice.clone().filter(|_| unmatched > 0);
            let metric =
                metric(with_nulls(matched, Nulls::Pass), with_nulls(unmatched, Nulls::Fail));
            Ok(metric.with_detail(advice))
        })
        .with_preparation(Some(slot), move |states, left| preparer.join_once(states, left))
        .with_explanation(move |states| explainer.name_missing_keys(states))
        .with_offending_keys(move |states, offence, portion| {
            finder.offenders(states, *offence == Offence::Hits, nulls, portion)
        })
    }

    /// Joins the `left` keys of all the groups. `None` if neither outcome's keys fit in memory, so that
    /// each group must be joined by itself.
    fn join_once(&self, states: StateView, left: Keys) -> Result<Option<KnownMatches>> {
        let partitions = Partitions::of([left, self.join.right(states)?]);
        for are_matched in [false, true] {
            let keys = KeyMap::chosen(&partitions, self.max_bytes, |both, choose| {
                self.find(both, &mut |key, _, has_match| {
                    if has_match == are_matched {
                        choose(key, ());
                    }
                })
            })?;
            if let Some(keys) = keys {
                return Ok(Some(KnownMatches { keys, are_matched }));
            }
        }
        Ok(None)
    }

    /// The left rows without a match, and those with one.
    fn count(&self, states: StateView) -> Result<[u64; 2]> {
        fn count<const N: usize>(
            partitions: &Partitions<N>,
            find: impl Fn(&[Partition; N], &mut Found) -> Result<()> + Sync,
        ) -> Result<[u64; 2]> {
            let count = |partitions: &[Partition; N]| {
                let mut rows = [0, 0];
                find(partitions, &mut |_, weight, has_match| {
                    rows[usize::from(has_match)] += weight
                })?;
                Ok(rows)
            };
            partitions.reduce_here(false, count, add)
        }
        fn add(a: [u64; 2], b: [u64; 2]) -> [u64; 2] {
            [a[0] + b[0], a[1] + b[1]]
        }

        let both = self.join.partitions(states)?;
        let local = || match states.prepared::<KnownMatches>()? {
            Some(known) => {
                let left = Partitions::of([self.join.left(states)?]);
                count(&left, |left, found| known.find(left, found))
            }
            None => count(&both, |both, found| self.find(both, found)),
        };
        let name = || self.join.reduction_name(&format!("matches {:?}", self.inequalities));
        both.reduce_machines(name, local, add)
    }

    /// The number of left keys that the right table lacks, and the most frequent of them.
    fn name_missing_keys(&self, states: StateView) -> Result<Option<String>> {
        if !self.inequalities.is_empty() || !self.may_quote {
            return Ok(None);
        }
        let encoder = &self.join.encoder;
        let missing = |left: &Partition, has_match: &dyn Fn(Key) -> bool| {
            let mut missing = MissingKeys::default();
            for (key, rows) in left.counts().iter().filter(|(key, _)| !has_match(*key)) {
                missing.add(rows, || encoder.each_field(key).map(Field::into_owned).collect());
            }
            Ok(missing)
        };
        let both = self.join.partitions(states)?;
        let local = || match states.prepared::<KnownMatches>()? {
            Some(known) => Partitions::of([self.join.left(states)?]).reduce_here(
                false,
                |[left]| missing(left, &|key| known.has_match(key)),
                MissingKeys::plus,
            ),
            None => both.reduce_here(
                false,
                |[left, right]| {
                    let right = right.counts();
                    missing(left, &|key| right.contains(key))
                },
                MissingKeys::plus,
            ),
        };
        let name = || self.join.reduction_name("missing keys");
        let MissingKeys { keys, most_frequent } =
            both.reduce_machines(name, local, MissingKeys::plus)?;
        let named = most_frequent.iter().map(|(Reverse(rows), fields)| {
            format!("{} ×{}", Encoder::describe(&encoder.values(fields)), grouped(*rows))
        });
        Ok((keys > 0).then(|| {
            format!(
                "`{}` lacks {}{} {}",
                self.join.target_name,
                counted(keys, "key"),
                if keys > MAX_NAMED as u64 { ", most frequent" } else { ":" },
                named.collect::<Vec<_>>().join(", ")
            )
        }))
    }

    /// A test for the left rows that have a match, or else for those that have none.
    fn offenders(
        &self,
        states: StateView,
        are_matched: bool,
        nulls: Nulls,
        portion: Portion,
    ) -> Result<Arc<dyn Predicate>> {
        let null_rows = nulls == if are_matched { Nulls::Pass } else { Nulls::Fail };
        let offer = |choose: &mut dyn FnMut(Key), key: Key, has_match: bool| {
            if has_match == are_matched {
                choose(key);
            }
        };
        let encoder = &self.join.encoder;
        Ok(match states.prepared::<KnownMatches>()? {
            Some(known) => {
                let left = Partitions::of([self.join.left(states)?]);
                KeySet::chosen(encoder, &left, portion, null_rows, |left, choose| {
                    known.find(left, &mut |key, _, has_match| offer(choose, key, has_match))
                })?
            }
            None => {
                let both = self.join.partitions(states)?;
                KeySet::chosen(encoder, &both, portion, null_rows, |both, choose| {
                    self.find(both, &mut |key, _, has_match| offer(choose, key, has_match))
                })?
            }
        })
    }

    /// Finds the matches of the left keys of a partition among the right ones.
    fn find(&self, both @ [left, right]: &[Partition; 2], found: &mut Found) -> Result<()> {
        if !self.inequalities.is_empty() {
            let Self { join, inequalities, zone, .. } = self;
            return InequalityJoin { join, inequalities, zone: *zone }.find(both, found);
        }
        let right = right.counts();
        left.for_each(|key, weight| found(key, weight, right.contains(key)));
        Ok(())
    }
}
