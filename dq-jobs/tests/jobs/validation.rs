//! Jobs refuse options that make no sense, whoever built them.

use dq_jobs::{
    CheckJob, DiffJob, Error, HistoryJob, OptionError, ProfileJob, RulesJob, RulesView, SuggestJob,
};
use dq_repository::Reuse;

/// The kind of refusal, and the options that it names.
#[track_caller]
fn refusal<T>(outcome: Result<T, Error>) -> String {
    match outcome.err() {
        Some(Error::Options(error)) => match error {
            OptionError::Conflict { option, other } => format!("{option} conflicts with {other}"),
            OptionError::Requires { option, required, .. } => {
                format!("{option} requires {required}")
            }
            OptionError::Missing { option, .. } => format!("{option} is missing"),
            OptionError::Invalid { option, .. } => format!("{option} is invalid"),
            other => panic!("{other:?}"),
        },
        other => panic!("{other:?}"),
    }
}

/// A change to a valid job, with the refusal that it causes.
type Case<J> = (fn(&mut J), &'static str);

fn valid_check() -> CheckJob {
    let mut job = CheckJob::default();
    job.data = vec!["t.csv".into()];
    job.rules = vec!["size > 0".into()];
    job
}

#[test]
fn check() {
    let cases: [Case<CheckJob>; 12] = [
        (|job| job.suite = Some("dq.yaml".into()), "rules conflicts with suite"),
        (|job| job.suite_text = Some("checks: []".into()), "rules conflicts with suite_text"),
        (|job| job.failed_rows = Some("f.csv".into()), "failed_rows conflicts with reuse"),
        (|job| job.valid_rows = Some("v.csv".into()), "valid_rows conflicts with reuse"),
        (|job| job.states.save_state = Some("s".into()), "save_state conflicts with reuse"),
        (|job| job.states.merged = vec!["s".into()], "state conflicts with reuse"),
        (|job| job.reading.query = Some("select 1".into()), "query conflicts with table"),
        (|job| job.recording.repository = Some("".into()), "repository is invalid"),
        (|job| job.outputs = vec!["".into()], "output is invalid"),
        (|job| job.vars = vec![(" ".into(), "1".into())], "vars is invalid"),
        (|job| job.reading.types = vec![("".into(), "int".into())], "types is invalid"),
        (|job| job.datasets = vec![("s3://a/b".into(), "c".into())], "datasets is invalid"),
    ];
    for (change, expected) in cases {
        let mut job = valid_check();
        job.recording.reuse = Some(Reuse::Available);
        job.reading.table = Some("orders".into());
        assert_eq!(job.validate(), Ok(()));
        change(&mut job);
        assert_eq!(refusal(job.run()), expected);
    }
}

#[test]
fn profile() {
    let cases: [Case<ProfileJob>; 7] = [
        (|job| job.kll_sketch_size = Some(7), "kll_sketch_size is invalid"),
        (|job| job.kll_buckets = Some(1001), "kll_buckets is invalid"),
        (|job| job.kll_shrinking_factor = Some(f64::NAN), "kll_shrinking_factor is invalid"),
        (|job| job.profiling.histogram_threshold = Some(100_001), "histogram_threshold is invalid"),
        (|job| job.recording.repository = Some("h.db".into()), "repository requires name"),
        (|job| job.recording.at = Some("someday".into()), "at is invalid"),
        (|job| job.states.merged = vec!["s".into()], "state conflicts with reuse"),
    ];
    for (change, expected) in cases {
        let mut job = ProfileJob::default();
        job.recording.reuse = Some(Reuse::Required);
        change(&mut job);
        assert_eq!(refusal(job.run()), expected);
    }
}

#[test]
fn suggest() {
    let cases: [Case<SuggestJob>; 4] = [
        (|job| job.data.clear(), "data is missing"),
        (|job| job.force = true, "force requires output"),
        (|job| job.seed = Some(7), "seed requires holdout"),
        (|job| job.holdout = Some(1.0), "holdout is invalid"),
    ];
    for (change, expected) in cases {
        let mut job = SuggestJob::default();
        job.data = vec!["t.csv".into()];
        change(&mut job);
        assert_eq!(refusal(job.run()), expected);
    }
}

#[test]
fn diff_history_and_rules() {
    let mut diff = DiffJob::default();
    diff.old = "t.csv".into();
    assert_eq!(refusal(diff.run()), "new is missing");

    let mut history = HistoryJob::default();
    history.status = Some("failed".into());
    assert_eq!(refusal(history.list()), "status is invalid");
    assert_eq!(refusal(history.prune("2024-01-01")), "status is invalid");
    history.status = Some("FAILURE".into());
    assert_eq!(history.validate(), Ok(()));
    history.limit = Some(1);
    assert_eq!(refusal(history.forget("2024-01-01")), "limit is invalid");

    let mut rules = RulesJob::default();
    rules.name = Some("size".into());
    rules.format = RulesView::Markdown;
    assert_eq!(refusal(rules.run()), "format conflicts with name");
}

#[test]
fn a_refused_check_replaces_its_reports_keeps_its_rows_and_shows_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    let [report, rows] = ["r.md", "f.csv"].map(|name| folder.path().join(name));
    std::fs::write(&report, "PASSED").unwrap();
    std::fs::write(&rows, "n\n1\n").unwrap();
    let mut job = valid_check();
    job.outputs = vec![report.clone(), folder.path().join("new.md")];
    job.failed_rows = Some(rows.clone());
    job.recording.tags = vec![("postgres://ann:opensesame@db/shop?table".into(), "t".into())];

    let error = job.run().err().unwrap().to_string();
    let written = std::fs::read_to_string(report).unwrap();
    assert!(written.contains("ERROR") && !(written + &error).contains("opensesame"));
    assert!(rows.exists() && !job.outputs[1].exists());
}

#[test]
fn a_caller_chooses_how_options_are_spelt() {
    let error = OptionError::Conflict { option: "failed_rows", other: "reuse" };
    assert_eq!(error.to_string(), "`failed_rows` cannot be used with `reuse`");
    assert_eq!(error.describe(str::to_uppercase), "FAILED_ROWS cannot be used with REUSE");
}
