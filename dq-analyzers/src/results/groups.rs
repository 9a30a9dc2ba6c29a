//! Going through the groups of some metrics, in parallel and a partition at a time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use dq_core::{Error, Result};
use rayon::prelude::*;

use crate::groups::{GroupReader, GroupTable};
use crate::keys::{Key, KeyTable, Keys, OwnedKey};
use crate::measure::{Group, Prepared, Slot, StateView, States};
use crate::plan::{Bound, Pairing, Plan};
use crate::states::GroupedKeys;

/// The key of a group, as the metric's own table encodes it or, if only the other has the group, as
/// that does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum GroupKey<K> {
    Own(K),
    Other(K),
}

impl GroupKey<Key<'_>> {
    pub(super) fn into_owned(self) -> GroupKey<OwnedKey> {
        match self {
            Self::Own(key) => GroupKey::Own(key.into()),
            Self::Other(key) => GroupKey::Other(key.into()),
        }
    }
}

/// One group of a metric, or the whole of its scope.
#[derive(Clone, Copy)]
pub(crate) struct GroupView<'a> {
    pub(crate) states: StateView<'a>,
    pub(crate) key: Option<GroupKey<Key<'a>>>,
    /// Whether both tables have the group.
    pub(super) is_paired: bool,
}

/// The groups of one partition.
#[derive(Clone, Copy)]
pub(super) struct GroupPartition<'a> {
    pub(super) own: &'a GroupTable,
    /// The same partition of the other table, and each group's id in either.
    other: Option<(&'a GroupTable, &'a [[Option<u32>; 2]])>,
}

/// Some consecutive groups of a partition, for one metric.
pub(super) struct Chunk<'a> {
    pub(super) states: &'a States,
    pub(super) partition: GroupPartition<'a>,
    bound: &'a Bound,
    prepared: Option<&'a Prepared>,
    positions: Range<usize>,
}

impl Chunk<'_> {
    pub(super) fn positions(&self) -> Range<usize> {
        self.positions.clone()
    }

    /// Hands `read` the group at `position`.
    pub(super) fn view<T>(&self, position: usize, read: impl FnOnce(GroupView) -> T) -> T {
        let GroupPartition { own, other } = self.partition;
        let ids = other.map_or([Some(position as u32), None], |(_, pairs)| pairs[position]);
        let group = Group::new(self.bound.scope, own, ids[0]);
        let paired = other.zip(self.bound.pairing);
        let paired = paired.map(|((table, _), pairing)| Group::new(pairing.scope, table, ids[1]));
        let key = match (ids, other) {
            ([Some(id), _], _) => Some(GroupKey::Own(own.index.key(id))),
            ([None, Some(id)], Some((table, _))) => Some(GroupKey::Other(table.index.key(id))),
            _ => None,
        };
        let mut states = StateView::new(self.states);
        states.group = Some(&group);
        states.paired = paired.as_ref();
        states.prepared = self.prepared;
        read(GroupView { states, key, is_paired: ids.iter().all(Option::is_some) })
    }
}

/// The error of the earliest chunk, so that it is the same at any number of threads.
#[derive(Default)]
struct FirstError(Mutex<Option<([usize; 2], Error)>>);

impl FirstError {
    fn note(&self, place: [usize; 2], error: Error) {
        let mut first = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if first.as_ref().is_none_or(|(earliest, _)| place < *earliest) {
            *first = Some((place, error));
        }
    }

    fn is_before(&self, place: [usize; 2]) -> bool {
        let first = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        first.as_ref().is_some_and(|(earliest, _)| *earliest < place)
    }

    fn into_result(self) -> Result<()> {
        let first = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        first.map_or(Ok(()), |(_, error)| Err(error))
    }
}

impl Plan {
    /// Calls `visit` with the position of each of the grouped `metrics` and each chunk of its groups.
    /// Metrics of the same groups share one pass. Gives each metric's outcome.
    pub(super) fn each_chunk(
        &self,
        metrics: &[&Bound],
        states: &States,
        visit: impl Fn(usize, &Chunk) -> Result<()> + Sync,
    ) -> Vec<Result<()>> {
        let mut passes = BTreeMap::<_, Vec<usize>>::new();
        for (index, bound) in metrics.iter().enumerate() {
            passes.entry((bound.scope, bound.pairing)).or_default().push(index);
        }
        let errors: Vec<_> = metrics.iter().map(|_| FirstError::default()).collect();
        for ((scope, pairing), indices) in passes {
            let bounds = indices.iter().map(|index| metrics[*index]);
            let nodes: Vec<_> = bounds.clone().flat_map(|bound| &bound.nodes).copied().collect();
            let prepared: Vec<_> = bounds.map(|bound| self.prepare(bound, states)).collect();
            let visit_chunk =
                |number: usize, partition: GroupPartition, positions: Range<usize>| {
                    for (index, prepared) in indices.iter().zip(&prepared) {
                        let place = [number, positions.start];
                        let chunk = Chunk {
                            states,
                            partition,
                            bound: metrics[*index],
                            prepared: prepared.as_ref(),
                            positions: positions.clone(),
                        };
                        if !errors[*index].is_before(place)
                            && let Err(error) = visit(*index, &chunk)
                        {
                            errors[*index].note(place, error);
                        }
                    }
                };
            if let Err(error) = self.read_partitions(scope, pairing, &nodes, states, visit_chunk) {
                indices.iter().for_each(|index| errors[*index].note([0, 0], error.clone()));
            }
        }
        let outcome = |error: FirstError| error.into_result().map_err(|error| self.redact(error));
        errors.into_iter().map(outcome).collect()
    }

    /// Calls `visit` with the number of each partition, its groups, and each chunk of those.
    fn read_partitions(
        &self,
        scope: usize,
        pairing: Option<Pairing>,
        nodes: &[usize],
        states: &States,
        visit: impl Fn(usize, GroupPartition, Range<usize>) + Sync,
    ) -> Result<()> {
        let mut own = self.group_reader(scope, nodes, states)?;
        let mut other = None;
        if let Some(pairing) = pairing {
            let mut paired = self.group_reader(pairing.scope, nodes, states)?;
            if own.partitions() > 1 || paired.partitions() > 1 {
                [own, paired] = self.partitioned_alike([scope, pairing.scope], [own, paired])?;
            }
            other = Some((pairing, paired));
        }

        // A lone partition is cut up, so that it keeps every thread busy.
        let chunks = if own.partitions() == 1 { 4 * rayon::current_num_threads() } else { 1 };
        let visit_chunks = |number: usize, partition: GroupPartition, groups: usize| {
            let length = groups.div_ceil(chunks).max(1);
            (0..groups).into_par_iter().step_by(length).try_for_each(|start| {
                self.settings.progress.check()?;
                visit(number, partition, start..groups.min(start + length));
                Ok(())
            })
        };
        (0..own.partitions()).into_par_iter().try_for_each(|number| {
            own.read(number, |own| {
                let Some((pairing, reader)) = &other else {
                    return visit_chunks(number, GroupPartition { own, other: None }, own.len());
                };
                reader.read(number, |other| {
                    let pairs = self.pair_groups(scope, *pairing, [own, other]);
                    visit_chunks(
                        number,
                        GroupPartition { own, other: Some((other, &pairs)) },
                        pairs.len(),
                    )
                })
            })
        })
    }

    /// Reads the groups of `scope`, with their numbers of rows and the states of those `nodes` that
    /// are its own.
    fn group_reader<'a>(
        &self,
        scope: usize,
        nodes: &[usize],
        states: &'a States,
    ) -> Result<GroupReader<'a>> {
        let rows = self.count_node(scope);
        let mut columns = Vec::new();
        for node in nodes.iter().chain([&rows]).filter(|node| self.nodes[**node].scope == scope) {
            states.node(*node)?;
            columns.push(self.nodes[*node].position);
        }
        // Without the counts there is no telling which groups there are.
        states.node_failure(rows).map_or(Ok(()), |error| Err(error.clone()))?;
        states.groups_of(scope)?.reader(&columns)
    }

    /// Does what the groups of a metric share, if they are not paired.
    fn prepare(&self, bound: &Bound, states: &States) -> Option<Prepared> {
        let preparation = bound.measure.preparation.as_ref().filter(|_| bound.pairing.is_none())?;
        let keys = match preparation.keys {
            Some(slot) => self.keys_of_all_groups(slot, states),
            None => Ok(KeyTable::default()),
        };
        Some(
            keys.and_then(|keys| (preparation.prepare)(StateView::new(states), Keys::local(&keys))),
        )
    }

    fn keys_of_all_groups(&self, slot: Slot<KeyTable>, states: &States) -> Result<KeyTable> {
        let node = &self.nodes[slot.node()];
        let reader = self.group_reader(node.scope, &[slot.node()], states)?;
        let mut all: KeyTable = crate::algebra::into_typed(node.analyzer.empty())?;
        for partition in 0..reader.partitions() {
            reader.read(partition, |table| {
                table.column(node.position)?.typed::<GroupedKeys>()?.tables.merge_all_into(&mut all)
            })?;
        }
        Ok(all)
    }
}
