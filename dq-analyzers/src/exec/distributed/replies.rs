//! Reducing key tables that are in shards: the rounds in which the driver asks and the shards reply.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dq_core::{Error, Result};

use super::Cluster;
use super::partial_result::{Replies, RepliesByRequest, SavedStates, decoded, encoded};
use crate::keys::{RemoteReduce, Request};
use crate::measure::States;
use crate::plan::Plan;

fn known_replies(known: &RepliesByRequest, request: &Request) -> Option<Result<Vec<Vec<u8>>>> {
    Some(known.get(request)?.iter().map(|reply| Ok(reply.clone()?)).collect())
}

/// The driver's side. A request that is not in its cache starts a round, which brings the replies to the
/// next request of every metric and group at once.
pub(super) struct DriverReplies {
    cluster: Arc<dyn Cluster>,
    /// The driver's states, which a shard needs to make the same requests.
    states: SavedStates,
    cache: Mutex<ReplyCache>,
}

struct ReplyCache {
    known: RepliesByRequest,
    /// With no rows there may be none.
    has_shards: bool,
    /// Why the cluster could not reply. It is not asked again.
    failure: Option<Error>,
}

impl DriverReplies {
    pub(super) fn new(cluster: Arc<dyn Cluster>, states: SavedStates, first: Replies) -> Self {
        let cache = ReplyCache { known: first.complete(), has_shards: true, failure: None };
        Self { cluster, states, cache: Mutex::new(cache) }
    }

    fn cache(&self) -> MutexGuard<'_, ReplyCache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// All that the driver knows of `states`, for [`ShardReplies::receive`].
    pub(super) fn broadcast(states: &States) -> Result<Option<Vec<u8>>> {
        let Some(remote) = &states.remote else { return Ok(None) };
        let driver = (remote.as_ref() as &dyn Any).downcast_ref::<Self>();
        driver.map(|driver| encoded(&(&driver.states, &driver.cache().known, false))).transpose()
    }

    fn ask(&self, cache: &mut ReplyCache, explains: bool) -> Result<()> {
        let mut replies = Replies::default();
        for result in self.cluster.ask(&encoded(&(&self.states, &cache.known, explains))?)? {
            replies.merge(Replies::of_result(&result)?);
        }
        cache.has_shards = replies.shards > 0;
        cache.known.extend(replies.complete());
        Ok(())
    }
}

impl RemoteReduce for DriverReplies {
    fn replies(
        &self,
        request: Request,
        is_explanation: bool,
        local: &dyn Fn() -> Result<Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>> {
        let mut cache = self.cache();
        while cache.has_shards {
            if let Some(replies) = known_replies(&cache.known, &request) {
                return replies;
            }
            if let Some(failure) = &cache.failure {
                return Err(failure.clone());
            }
            // A shard may first need replies that the driver had no use for.
            let known = cache.known.len();
            cache.failure = match self.ask(&mut cache, is_explanation) {
                Ok(()) if cache.known.len() > known => None,
                Ok(()) => Some(Error::State("the shards of the keys did not all reply".into())),
                Err(error) => Some(error),
            };
        }
        drop(cache);
        Ok(vec![local()?])
    }
}

/// A shard's side. It gives a metric the replies that the driver has, and its own to the first request
/// after those, at which it cancels the metric.
#[derive(Default)]
pub(super) struct ShardReplies {
    known: RepliesByRequest,
    own: Mutex<RepliesByRequest>,
    /// Whether the explanations of failures are wanted too.
    explains: bool,
}

impl ShardReplies {
    /// Makes `shard` read as the driver's states do, given the driver's `broadcast` if there is one.
    pub(super) fn receive(
        plan: &Plan,
        shard: &mut States,
        broadcast: Option<&[u8]>,
    ) -> Result<Arc<Self>> {
        let (states, known, explains): (SavedStates, _, _) =
            broadcast.map(decoded).transpose()?.unwrap_or_default();
        states.merge_into(plan, shard);
        let replies = Arc::new(Self { known, own: Mutex::default(), explains });
        shard.remote = Some(replies.clone());
        Ok(replies)
    }

    /// Reads the metrics of keys as far as is known, and gives this shard's replies to what is not. Only
    /// the driver knows all the groups, so grouped metrics wait for its broadcast.
    pub(super) fn replay(&self, plan: &Plan, shard: &States, has_broadcast: bool) -> Replies {
        for metric in plan.metrics.iter().filter(|metric| metric.keys.is_some()) {
            if !has_broadcast && plan.scopes[metric.scope].groups.is_some() {
                continue;
            }
            // A failure reaches the driver as a reply, or as a request with none.
            _ = plan.map_groups(metric, shard, |group| {
                if (metric.measure.metric)(group.states).is_ok()
                    && self.explains
                    && let Some(explain) = &metric.measure.explanation
                {
                    _ = explain(group.states);
                }
                Ok(None::<()>)
            });
        }
        let mut own = self.own.lock().unwrap_or_else(PoisonError::into_inner);
        Replies { by_request: std::mem::take(&mut own), shards: 1 }
    }
}

impl RemoteReduce for ShardReplies {
    fn replies(
        &self,
        request: Request,
        _: bool,
        local: &dyn Fn() -> Result<Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>> {
        if let Some(replies) = known_replies(&self.known, &request) {
            return replies;
        }
        let own = || self.own.lock().unwrap_or_else(PoisonError::into_inner);
        if !own().contains_key(&request) {
            let reply = local().map_err(Into::into);
            own().entry(request).or_insert(vec![reply]);
        }
        Err(Error::Cancelled)
    }
}
