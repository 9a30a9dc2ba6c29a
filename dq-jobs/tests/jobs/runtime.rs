//! Many jobs on one runtime.

use std::collections::HashSet;
use std::fmt;
use std::num::NonZeroUsize;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use dq_core::{MemorySource, Source, Value};
use dq_jobs::{
    CheckJob, Checked, DiffJob, Error, Host, JobTable, Limits, OptionError, ProfileJob, Runtime,
    SuggestJob,
};

/// Only a broken runtime makes a test wait this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// A table with the numbers from 1 to `rows` in the column `n`.
struct Numbers {
    rows: i64,
    on_open: Box<dyn Fn() + Send + Sync>,
}

impl fmt::Debug for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} numbers", self.rows)
    }
}

impl Host for Numbers {
    fn open(&self, _: &JobTable) -> dq_core::Result<Option<Arc<dyn Source>>> {
        (self.on_open)();
        let column: ArrayRef = Arc::new(Int64Array::from_iter_values(1..=self.rows));
        Ok(Some(Arc::new(MemorySource::of(RecordBatch::try_from_iter([("n", column)])?)?)))
    }
}

fn runtime(threads: usize, concurrent_jobs: usize, memory_limit: Option<usize>) -> Runtime {
    let mut limits = Limits::default();
    limits.threads = NonZeroUsize::new(threads);
    limits.concurrent_jobs = NonZeroUsize::new(concurrent_jobs);
    limits.memory_limit = memory_limit;
    Runtime::new(limits)
}

fn check(rows: i64, rules: &[&str], on_open: impl Fn() + Send + Sync + 'static) -> CheckJob {
    let mut job = CheckJob::default();
    job.data = vec!["memory://numbers".into()];
    job.rules = rules.iter().map(ToString::to_string).collect();
    job.engine.host = Some(Arc::new(Numbers { rows, on_open: Box::new(on_open) }));
    job
}

/// A job that sends a signal when it opens its table, and goes on once it gets one.
fn paused() -> (CheckJob, Receiver<()>, Sender<()>) {
    let (open, opened) = mpsc::channel();
    let (resume, resumed) = mpsc::channel();
    let resumed = Mutex::new(resumed);
    let job = check(3, &["size"], move || {
        open.send(()).unwrap();
        resumed.lock().unwrap().recv_timeout(PATIENCE).unwrap();
    });
    (job, opened, resume)
}

fn values(checked: &Checked) -> Vec<f64> {
    checked.report.results().map(|(_, result)| result.value.to_float().unwrap()).collect()
}

fn run_together(jobs: &[CheckJob], runtime: &Runtime) -> Vec<Checked> {
    thread::scope(|scope| {
        let threads: Vec<_> = jobs.iter().map(|job| scope.spawn(|| job.run_on(runtime))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap().unwrap()).collect()
    })
}

#[test]
fn concurrent_jobs_share_the_threads_and_keep_their_own_variables_and_times() {
    let rules = [
        "size where n <= ${var.most}",
        "size where n <= day(now())",
        "custom_sql('select sum(n) from data where n <= ${var.most}')",
    ];
    let threads = Arc::new(Mutex::new(HashSet::new()));
    let job = |number: u32| {
        let threads = threads.clone();
        let on_open = move || _ = threads.lock().unwrap().insert(thread::current().id());
        let mut job = check(100, &rules, on_open);
        job.vars = vec![("most".into(), (2 * number).to_string())];
        job.recording.at = Some(format!("2024-03-{number:02}"));
        job
    };
    let jobs: Vec<_> = (1..=12).map(job).collect();
    for (checked, number) in run_together(&jobs, &runtime(2, 4, None)).iter().zip(1..) {
        let most = f64::from(2 * number);
        assert_eq!(values(checked), [most, f64::from(number), most * (most + 1.0) / 2.0]);
    }
    assert!(threads.lock().unwrap().len() <= 2);
}

#[test]
fn every_kind_of_job_runs_while_another_is_under_way() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old.csv", "new.csv"].map(|name| folder.path().join(name));
    std::fs::write(&old, "n\n1\n2\n3\n").unwrap();
    std::fs::write(&new, "n\n5\n").unwrap();
    let mut profile = ProfileJob::default();
    profile.data = vec![old.clone()];
    let mut suggest = SuggestJob::default();
    suggest.data = vec![old.clone()];
    let mut diff = DiffJob::default();
    diff.old = old;
    diff.new = new;

    let runtime = runtime(2, 2, None);
    let (slow, opened, resume) = paused();
    thread::scope(|scope| {
        let slow = scope.spawn(|| slow.run_on(&runtime));
        opened.recv_timeout(PATIENCE).unwrap();
        assert_eq!(profile.run_on(&runtime).unwrap().profile.columns[0].sum, Value::Integer(6));
        assert!(suggest.run_on(&runtime).unwrap().yaml.contains("is_complete(n)"));
        let diff = diff.run_on(&runtime).unwrap();
        assert_eq!([diff.old.rows, diff.new.rows], [3, 1]);
        resume.send(()).unwrap();
        assert_eq!(values(&slow.join().unwrap().unwrap()), [3.0]);
    });
}

#[test]
fn concurrent_jobs_stay_under_one_memory_limit_together() {
    const LIMIT: usize = 8 << 20;
    const ROWS: i64 = 100_000;
    let jobs: Vec<_> = (0..12).map(|_| check(ROWS, &["count_distinct(n)"], || {})).collect();

    // One job's keys fit in memory, but those of all the jobs do not.
    let alone = runtime(2, 4, Some(LIMIT));
    let checked = jobs[0].run_on(&alone).unwrap();
    assert!(alone.memory_in_use() * jobs.len() > LIMIT, "{}", alone.memory_in_use());
    drop(checked);
    assert_eq!(alone.memory_in_use(), 0);

    let shared = runtime(2, 4, Some(LIMIT));
    let results = run_together(&jobs, &shared);
    assert!(results.iter().all(|checked| values(checked) == [ROWS as f64]));
    assert!((1..=LIMIT).contains(&shared.memory_in_use()), "{}", shared.memory_in_use());
}

#[test]
fn a_job_that_waits_its_turn_can_be_cancelled_alone() {
    let runtime = runtime(2, 1, None);
    let (first, opened, resume) = paused();
    let second = check(3, &["size"], || panic!("it ran beside the first job"));
    thread::scope(|scope| {
        let first = scope.spawn(|| first.run_on(&runtime));
        opened.recv_timeout(PATIENCE).unwrap();
        let waiting = scope.spawn(|| second.run_on(&runtime));
        second.engine.progress.cancel();
        assert!(matches!(waiting.join().unwrap(), Err(Error::Run(dq_core::Error::Cancelled))));
        resume.send(()).unwrap();
        assert_eq!(values(&first.join().unwrap().unwrap()), [3.0]);
    });
    assert_eq!(values(&check(5, &["size"], || {}).run_on(&runtime).unwrap()), [5.0]);
}

#[test]
fn a_job_that_panics_leaves_the_runtime_usable() {
    let runtime = runtime(1, 1, None);
    let broken = check(3, &["size"], || panic!("the host is broken"));
    assert!(thread::scope(|scope| scope.spawn(|| broken.run_on(&runtime)).join().is_err()));
    assert_eq!(values(&check(5, &["size"], || {}).run_on(&runtime).unwrap()), [5.0]);
}

#[test]
fn jobs_that_wait_for_one_running_total_hold_no_thread() {
    let folder = tempfile::tempdir().unwrap();
    let total = folder.path().join("total");
    let runtime = runtime(1, 4, None);
    let adding = |rows| {
        let mut job = check(rows, &["size"], || {});
        job.states.save_state = Some(total.clone());
        job.states.merged.extend(total.exists().then(|| total.clone()));
        job
    };
    adding(1).run_on(&runtime).unwrap();
    run_together(&(2..=8).map(adding).collect::<Vec<_>>(), &runtime);
    assert_eq!(values(&adding(9).run_on(&runtime).unwrap()), [45.0]);
}

#[test]
fn rows_can_be_read_after_the_runtime_is_gone() {
    let checked =
        check(5, &["compliance(n <= 3) = 1"], || {}).run_on(&runtime(1, 1, None)).unwrap();
    let (_, batches) = checked.failed_rows().unwrap();
    assert_eq!(batches[0].column(0).as_ref(), &Int64Array::from(vec![4, 5]));
}

#[test]
fn a_job_cannot_have_other_limits_than_its_runtime() {
    let mut job = check(3, &["size"], || {});
    job.engine.memory_limit = Some(1 << 20);
    let refused = job.run_on(&runtime(1, 1, Some(1 << 30))).err();
    assert!(matches!(
        refused,
        Some(Error::Options(OptionError::Invalid { option: "memory_limit", .. }))
    ));
    assert!(job.run_on(&runtime(1, 1, Some(1 << 20))).is_ok());
}
