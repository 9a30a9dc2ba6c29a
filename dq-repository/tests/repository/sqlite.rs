//! SQLite files that dq must not use.

use dq_core::Metric;
use dq_repository::{Query, Repository, Run, RunKey, Series, StoredMetric};
use dq_testing::says;

#[test]
fn a_damaged_foreign_or_newer_repository_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = |file: &str| folder.path().join(file);
    let mut run = Run::new(RunKey::new("t", "2024-03-01T00:00:00Z".parse().unwrap()));
    run.metrics.push(StoredMetric::new(Series::new("size", ""), 1, Metric::new(1)));
    let save = |file: &str| dq_repository::sqlite(&path(file))?.save(&run);
    let list = |file: &str| dq_repository::sqlite(&path(file))?.runs(&Query::default());

    save("newer.db").unwrap();
    let mut bytes = std::fs::read(path("newer.db")).unwrap();
    std::fs::write(path("short.db"), &bytes[..bytes.len() / 2]).unwrap();
    bytes[3 * 4096..5 * 4096].fill(0xFF);
    std::fs::write(path("torn.db"), bytes).unwrap();
    std::fs::write(path("notes.db"), "some notes\n").unwrap();
    for (file, sql) in
        [("newer.db", "UPDATE dq_format SET version = 2"), ("other.db", "CREATE TABLE t (x)")]
    {
        rusqlite::Connection::open(path(file)).unwrap().execute_batch(sql).unwrap();
    }
    for (file, why) in [
        ("newer.db", "format 2"),
        ("short.db", "damaged"),
        ("torn.db", "damaged"),
        ("notes.db", "not a dq repository"),
        ("other.db", "not a dq repository"),
    ] {
        let before = std::fs::read(path(file)).unwrap();
        says(&save(file).unwrap_err().to_string(), &[file, why]);
        says(&list(file).unwrap_err().to_string(), &[why]);
        assert!(std::fs::read(path(file)).unwrap() == before, "{file} changed");
    }
}
