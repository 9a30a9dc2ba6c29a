//! One task's part in a spread plan.

use std::sync::Arc;

use dq_core::{Error, Result, Source};
use serde::{Serialize, Serializer};

use super::parcel::{Parcel, packed, unpacked};
use super::rows::RowJudge;
use super::survey::{Knowledge, Survey, rehearse};
use crate::keys::KeyTable;
use crate::plan::typed;
use crate::scan::{self, Selection};
use crate::{Plan, States};

/// Folds rows, merges parcels, or holds a shard of the keys.
pub struct Worker {
    plan: Plan,
    parcel: Parcel,
    shard: States,
}

/// A node, a group, and the short and the long records of one shard of its keys.
type Cut<Bytes> = (usize, Bytes, [Bytes; 2]);

/// Written at once, where serde would write a byte at a time.
struct Bulk(Vec<u8>);

impl Serialize for Bulk {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(&self.0)
    }
}

impl Worker {
    /// `plan` is equal to the driver's, and has no cluster.
    pub fn new(plan: Plan) -> Self {
        Self { parcel: Parcel::empty(&plan), shard: plan.empty_states(), plan }
    }

    /// Its plan.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Folds some `rows` of one of the plan's tables.
    pub fn fold(&mut self, table: usize, rows: Arc<dyn Source>) -> Result<()> {
        scan::run(
            &self.plan,
            table,
            &self.plan.tables[table].1.over(rows),
            Selection::ALL,
            &mut self.parcel.states,
        )
    }

    /// The bytes of the keys that [`take_keys`](Self::take_keys) would give.
    pub fn key_bytes(&mut self) -> usize {
        self.parcel
            .states
            .nodes
            .iter_mut()
            .flat_map(|node| node.key_tables())
            .map(|(_, table)| dq_core::State::size(table))
            .sum()
    }

    /// Takes out the keys that were folded so far: for each of `shards` that gets any, its number and its keys.
    pub fn take_keys(&mut self, shards: usize) -> Result<Vec<(usize, Vec<u8>)>> {
        let mut taken: Vec<Vec<Cut<Bulk>>> = (0..shards).map(|_| Vec::new()).collect();
        for (index, node) in self.parcel.states.nodes.iter_mut().enumerate() {
            for (group, table) in node.key_tables() {
                let cuts = table
                    .take_shards(shards)?
                    .into_iter()
                    .zip(&mut taken)
                    .filter(|([short, long], _)| short.len() + long.len() > 0);
                cuts.for_each(|(records, shard)| {
                    shard.push((index, Bulk(group.to_vec()), records.map(Bulk)))
                });
            }
        }
        taken
            .into_iter()
            .enumerate()
            .filter(|(_, cuts)| !cuts.is_empty())
            .map(|(shard, cuts)| Ok((shard, packed(&cuts)?)))
            .collect()
    }

    /// Adds keys that a worker took out. One worker must get all those of a shard.
    pub fn add_keys(&mut self, keys: &[u8]) -> Result<()> {
        let cuts: Vec<Cut<&[u8]>> =
            postcard::from_bytes(keys).map_err(|error| Error::State(error.to_string()))?;
        for (node, group, records) in cuts {
            self.shard.nodes[node].update(&self.plan.nodes[node].fold, group, |table| {
                typed::<KeyTable>(table)?.add_shard(records)
            });
        }
        // A shard that lost keys, as to a full disk, must not answer for them.
        self.shard.nodes.iter().try_for_each(|node| node.entries().map(drop))
    }

    /// Merges another worker's parcel into this one's.
    pub fn add_parcel(&mut self, parcel: &[u8]) -> Result<()> {
        self.parcel.add(&self.plan, parcel)
    }

    /// Once all its keys are added, puts in its parcel what the driver will ask of them. With no
    /// `knowledge` it answers the first question of each metric that has no groups.
    pub fn answer(&mut self, knowledge: Option<&[u8]>) -> Result<()> {
        let knowledge: Option<Knowledge> = knowledge.map(unpacked).transpose()?;
        let explain = knowledge.as_ref().is_some_and(|knowledge| knowledge.explain);
        match knowledge {
            Some(knowledge) => knowledge.impart(&self.plan, &mut self.shard),
            None => Survey::knowing(Default::default()).attach(&mut self.shard),
        }
        self.parcel.add_answers(rehearse(&self.plan, &self.shard, explain), 1);
        Ok(())
    }

    /// Its states and answers, once its keys are taken out.
    pub fn parcel(&self) -> Result<Vec<u8>> {
        self.parcel.bytes()
    }

    /// Prepares to run some `tests` of an [`Inquiry`](super::Inquiry). For one that goes by keys, all
    /// the keys of the rows' shards must have been added.
    pub fn into_judge(self, inquiry: &[u8], tests: &[usize]) -> Result<RowJudge> {
        RowJudge::new(self.plan, self.shard, inquiry, tests)
    }
}
