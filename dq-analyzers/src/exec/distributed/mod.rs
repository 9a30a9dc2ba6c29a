//! The executor for tables on a cluster that something else, such as Spark, runs.
//!
//! [`Worker`]s scan partitions. Their bounded states are merged as *partial results* and reach the
//! driver. Their keys go, by hash, to *shards* that stay in the cluster. When a metric on the driver
//! reduces a key table, every shard *replays* the metrics as far as their first unknown reduction, and
//! replies to those.

mod partial_result;
mod replies;
mod rows;
mod worker;

use std::collections::BTreeSet;
use std::sync::Arc;

use dq_core::{ColumnRef, Error, Result};

use self::partial_result::{PartialResult, SavedStates};
use self::replies::DriverReplies;
pub use self::rows::{FailedRow, RowQuery, RowQueryTest, RowTester};
pub use self::worker::Worker;
use super::executor::{Capability, Executor, Found, Search};
use crate::measure::States;
use crate::plan::{Kind, Plan, Table};
use crate::results::Offenders;
use crate::spec::MetricSpec;

/// The most shards that keys can be cut into.
pub const MAX_SHARDS: usize = crate::keys::MAX_SHARDS;

/// Runs [`Worker`]s, each with a plan equal to the driver's. The output of a worker must count once,
/// however often it was tried.
pub trait Cluster: Send + Sync {
    /// Has every partition of the tables [in use](Plan::columns_in_use) scanned, and every shard
    /// [reply](Worker::reply) with no broadcast. Gives the partial results, merged or not.
    fn scan(&self, plan: &Plan) -> Result<Vec<Vec<u8>>>;

    /// Has every shard reply again, given a `broadcast`.
    fn ask(&self, broadcast: &[u8]) -> Result<Vec<Vec<u8>>>;

    /// For each test of `query`, the number of offenders and the first `examples` of them. Unless
    /// its [`RowQueryTest::count`] is set, the number may be too low.
    fn search(&self, query: &RowQuery) -> Result<Vec<(u64, Vec<FailedRow>)>>;

    /// The rows that offend any test of `query`.
    fn count(&self, query: &RowQuery) -> Result<u64>;
}

/// Runs plans on a [`Cluster`].
pub struct DistributedExecutor(pub Arc<dyn Cluster>);

impl Executor for DistributedExecutor {
    fn require(&self, capability: Capability) -> Result<()> {
        Err(Error::Invalid(match capability {
            Capability::Metric(definition) if definition.kind != Kind::Query => return Ok(()),
            Capability::Metric(definition) => format!(
                "`{}` needs the whole table on one machine, so it cannot be distributed; make its \
                 query a view, and check that",
                definition.name
            ),
            Capability::StoredStates => "state files and the cache would bring key tables to one \
                 machine, so they cannot be used in a cluster"
                .into(),
            Capability::Causes => {
                "`why` reads all the rows on one machine, so it cannot be used in a cluster".into()
            }
            Capability::RowFiles => "in a cluster, rows are not written to files of one machine; \
                 take the failed and the valid rows from the result"
                .into(),
        }))
    }

    fn scan(&self, plan: &Plan) -> Result<States> {
        let mut all = PartialResult::empty(plan);
        self.0.scan(plan)?.iter().try_for_each(|result| all.add(plan, result))?;
        let PartialResult { mut states, replies } = all;
        if plan.has_keys() {
            let saved = SavedStates::of(plan, &states, |node| plan.is_read_with_keys(node));
            states.remote = Some(Arc::new(DriverReplies::new(self.0.clone(), saved, replies)));
        }
        Ok(states)
    }

    fn search(&self, plan: &Plan, states: &States, searches: &[Search]) -> Result<Vec<Found>> {
        rows::search(plan, states, searches, self.0.as_ref())
    }

    fn count_offending(
        &self,
        plan: &Plan,
        states: &States,
        offenders: &[(Offenders, u64)],
    ) -> Result<u64> {
        self.0.count(&plan.row_query(states, offenders.iter().map(|(offenders, _)| offenders))?)
    }
}

#[doc(hidden)]
impl Plan {
    /// The main table and then the datasets, each with its name.
    pub fn tables(&self) -> &[(String, Table)] {
        &self.tables
    }

    /// The metrics that were added. With the same tables and settings, they make an equal plan.
    pub fn specs(&self) -> impl Iterator<Item = &MetricSpec> {
        self.metrics.iter().map(|metric| &metric.spec)
    }

    /// The columns that a scan reads of one of the [`tables`](Self::tables), unless it reads no row of it.
    pub fn columns_in_use(&self, table: usize) -> Option<Vec<usize>> {
        let mut nodes =
            self.nodes.iter().filter(|node| self.scopes[node.scope].table == table).peekable();
        nodes.peek()?;
        let columns =
            nodes.flat_map(|node| node.columns.iter().chain(self.scopes[node.scope].columns()));
        Some(self.with_filter_columns(table, columns.map(position)))
    }

    /// Whether any metric has a table of keys, so that there are shards.
    pub fn has_keys(&self) -> bool {
        self.metrics.iter().any(|metric| metric.keys.is_some())
    }

    /// Whether a shard needs the state of `node` to replay the metrics of keys.
    fn is_read_with_keys(&self, node: usize) -> bool {
        self.metrics.iter().filter(|metric| metric.keys.is_some()).any(|metric| {
            let scopes = [metric.scope].into_iter().chain(metric.pairing.map(|it| it.scope));
            metric.nodes.contains(&node)
                || scopes.map(|it| self.count_node(it)).any(|it| it == node)
        })
    }

    fn with_filter_columns(
        &self,
        table: usize,
        columns: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let all: BTreeSet<_> =
            columns.chain(self.tables[table].1.filter_columns().map(position)).collect();
        all.into_iter().collect()
    }
}

fn position(column: &ColumnRef) -> usize {
    column.stored_in().0
}
