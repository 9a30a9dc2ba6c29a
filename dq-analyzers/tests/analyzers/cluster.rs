//! A cluster within this process, which passes the same bytes between its workers as Spark does.

use std::sync::{Arc, Mutex};

use dq_analyzers::internal::Executor;
use dq_analyzers::internal::distributed::{
    Cluster, DistributedExecutor, FailedRow, RowQuery, Worker,
};
use dq_analyzers::{Plan, States};
use dq_core::{Error, Result, Source};

const SHARDS: usize = 3;

struct LocalCluster<F> {
    make_plan: F,
    /// The main table's rows, a piece for each worker.
    partitions: Vec<Arc<dyn Source>>,
    keys_by_shard: Mutex<[Vec<Vec<u8>>; SHARDS]>,
}

impl<F: Fn() -> Plan + Send + Sync> LocalCluster<F> {
    fn replies(&self, broadcast: Option<&[u8]>) -> Result<Vec<Vec<u8>>> {
        let keys_by_shard = self.keys_by_shard.lock().unwrap().clone();
        let reply = |keys: Vec<Vec<u8>>| {
            let mut worker = Worker::new((self.make_plan)(), SHARDS);
            keys.iter().try_for_each(|keys| worker.add_keys(keys))?;
            worker.reply(broadcast)?;
            worker.partial_result()
        };
        // The driver's threads are waiting for this, and a real shard has its own.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        std::thread::scope(|scope| {
            let work = || pool.install(|| keys_by_shard.into_iter().map(reply).collect());
            scope.spawn(work).join().unwrap()
        })
    }
}

impl<F: Fn() -> Plan + Send + Sync> Cluster for LocalCluster<F> {
    fn scan(&self, plan: &Plan) -> Result<Vec<Vec<u8>>> {
        let datasets = plan.tables().iter().enumerate().skip(1);
        let datasets = datasets.map(|(index, (_, table))| (index, table.source().clone()));
        let mut results = Vec::new();
        for (table, rows) in self.partitions.iter().map(|rows| (0, rows.clone())).chain(datasets) {
            let mut worker = Worker::new((self.make_plan)(), SHARDS);
            worker.scan(table, rows)?;
            for (shard, keys) in worker.take_keys()? {
                self.keys_by_shard.lock().unwrap()[shard].push(keys);
            }
            results.push(worker.partial_result()?);
        }
        results.extend(self.replies(None)?);
        Ok(results)
    }

    fn ask(&self, broadcast: &[u8]) -> Result<Vec<Vec<u8>>> {
        self.replies(Some(broadcast))
    }

    fn search(&self, _: &RowQuery) -> Result<Vec<(u64, Vec<FailedRow>)>> {
        Err(Error::Invalid("this cluster finds no rows".into()))
    }

    fn count(&self, _: &RowQuery) -> Result<u64> {
        Err(Error::Invalid("this cluster finds no rows".into()))
    }
}

/// Scans the `partitions` of the main table of `plan`, each on a worker whose plan `make_plan` gives.
pub(crate) fn scan(
    plan: &Plan,
    partitions: Vec<Arc<dyn Source>>,
    make_plan: impl Fn() -> Plan + Send + Sync + 'static,
) -> States {
    let cluster = LocalCluster { make_plan, partitions, keys_by_shard: Mutex::default() };
    DistributedExecutor(Arc::new(cluster)).scan(plan).unwrap()
}
