//! A plan whose tables are spread over a cluster that something else, such as Spark, runs.
//!
//! [`Worker`]s fold partitions. Their bounded states are merged as *parcels* and reach the driver.
//! Their keys go, by hash, to *shards* that stay in the cluster. When a metric on the driver would
//! visit a key table, every shard runs the same metric as far as that visit, and sends its result.

mod parcel;
mod rows;
mod survey;
mod worker;

use dq_core::{ColumnRef, Result};

use self::parcel::Parcel;
pub(crate) use self::rows::search;
pub use self::rows::{Inquiry, RowJudge, RowQuestion, Sighting};
pub(crate) use self::survey::{Survey, answered};
pub use self::worker::Worker;
use crate::{MetricSpec, Plan, States, Table};

/// The most shards that keys can be cut into.
pub const MOST_SHARDS: usize = crate::keys::MOST_SHARDS;

/// Runs [`Worker`]s, each with a plan equal to the driver's. The output of a worker must count once,
/// however often it was tried.
pub trait Cluster: Send + Sync {
    /// Has every partition of the tables [in use](Plan::columns_in_use) folded, and every shard
    /// [answer](Worker::answer) with no knowledge. Gives the parcels, merged or not.
    fn fold(&self, plan: &Plan) -> Result<Vec<Vec<u8>>>;

    /// Has every shard answer again, with `knowledge`.
    fn ask(&self, knowledge: &[u8]) -> Result<Vec<Vec<u8>>>;

    /// For each test of `inquiry`, the number of offenders and the first `examples` of them. Unless
    /// its [`RowQuestion::count`] is set, the number may be too low.
    fn search(&self, inquiry: &Inquiry) -> Result<Vec<(u64, Vec<Sighting>)>>;

    /// The rows that offend any test of `inquiry`.
    fn count(&self, inquiry: &Inquiry) -> Result<u64>;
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
        Some(
            self.with_filter_columns(
                table,
                nodes
                    .flat_map(|node| node.columns.iter().chain(self.scopes[node.scope].columns()))
                    .map(position),
            ),
        )
    }

    /// Whether any metric has a table of keys, so that there are shards.
    pub fn has_keys(&self) -> bool {
        self.metrics.iter().any(|metric| metric.keys.is_some())
    }

    fn with_filter_columns(
        &self,
        table: usize,
        columns: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let all: std::collections::BTreeSet<_> =
            columns.chain(self.tables[table].1.filter_columns().map(position)).collect();
        all.into_iter().collect()
    }
}

fn position(column: &ColumnRef) -> usize {
    column.stored_in().0
}

pub(crate) fn scan(plan: &Plan, cluster: &dyn Cluster) -> Result<States> {
    let mut all = Parcel::empty(plan);
    cluster.fold(plan)?.iter().try_for_each(|parcel| all.add(plan, parcel))?;
    let survey = Survey::knowing(all.complete_answers());
    survey.attach(&mut all.states);
    Ok(all.states)
}
