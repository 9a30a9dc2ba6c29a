//! What passes between the machines of a cluster. It is never stored, so it has no version.

use std::collections::HashMap;

use dq_core::{Error, Message, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::keys::Request;
use crate::measure::States;
use crate::plan::Plan;
use crate::stored::StateId;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Failure(Message);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error.message())
    }
}

impl From<Failure> for Error {
    fn from(Failure(message): Failure) -> Self {
        if message.quotes_data() { Self::data(message) } else { Self::Invalid(message.in_full()) }
    }
}

pub(super) fn encoded(content: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(content).map_err(|error| Error::State(error.to_string()))
}

pub(super) fn decoded<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|error| Error::State(error.to_string()))
}

/// For each node, the pieces of its states with their groups.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct SavedStates(Vec<Result<Vec<[Vec<u8>; 2]>, Failure>>);

impl SavedStates {
    /// With no pieces for the nodes that are not `wanted`.
    pub(super) fn of(plan: &Plan, states: &States, wanted: impl Fn(usize) -> bool) -> Self {
        let of_node = |node: usize| {
            let mut pieces = Vec::new();
            if wanted(node) {
                plan.save(states, StateId(node), |group, piece| {
                    pieces.push([group.to_vec(), piece.to_vec()]);
                    Ok(())
                })?;
            }
            Ok(pieces)
        };
        Self((0..plan.nodes.len()).map(of_node).collect())
    }

    pub(super) fn merge_into(self, plan: &Plan, states: &mut States) {
        for (node, saved) in self.0.into_iter().enumerate().take(plan.nodes.len()) {
            match saved {
                Ok(pieces) => {
                    for [group, piece] in &pieces {
                        plan.merge_saved(states, StateId(node), group, piece);
                    }
                }
                Err(failure) => states.fail_node(node, &failure.into()),
            }
        }
    }
}

/// What shards have replied to each request.
pub(super) type RepliesByRequest = HashMap<Request, Vec<Result<Vec<u8>, Failure>>>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Replies {
    pub(super) by_request: RepliesByRequest,
    /// How many workers have replied.
    pub(super) shards: usize,
}

impl Replies {
    pub(super) fn merge(&mut self, other: Self) {
        for (request, more) in other.by_request {
            self.by_request.entry(request).or_default().extend(more);
        }
        self.shards += other.shards;
    }

    /// Those of an encoded partial result.
    pub(super) fn of_result(bytes: &[u8]) -> Result<Self> {
        decoded::<(SavedStates, Self)>(bytes).map(|(_, replies)| replies)
    }

    /// The requests that every shard replied to.
    pub(super) fn complete(mut self) -> RepliesByRequest {
        self.by_request.retain(|_, replies| replies.len() == self.shards);
        self.by_request
    }
}

/// States without their keys, and the replies of some shards.
pub(super) struct PartialResult {
    pub(super) states: States,
    pub(super) replies: Replies,
}

impl PartialResult {
    pub(super) fn empty(plan: &Plan) -> Self {
        Self { states: plan.empty_states(), replies: Replies::default() }
    }

    pub(super) fn encoded(&self, plan: &Plan) -> Result<Vec<u8>> {
        encoded(&(SavedStates::of(plan, &self.states, |_| true), &self.replies))
    }

    pub(super) fn add(&mut self, plan: &Plan, bytes: &[u8]) -> Result<()> {
        let (states, replies): (SavedStates, Replies) = decoded(bytes)?;
        states.merge_into(plan, &mut self.states);
        self.replies.merge(replies);
        Ok(())
    }
}
