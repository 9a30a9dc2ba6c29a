//! The stores under many processes and after a crash, and stored formats that stay readable.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::servers::{self, PASSWORD};
use crate::support::{Scratch, project};

/// Sixteen first runs at once, then runs that are killed at every stage.
fn survives_concurrency_and_crashes(scratch: &Scratch, repository: &str) {
    const GROUPS: usize = 3000;
    scratch.write(
        "t.csv",
        (0..GROUPS).fold("g\n".to_owned(), |text, group| format!("{text}{group}\n")),
    );
    let start = |name: &str, second: u32| {
        let at = format!("2024-03-01T00:00:{second:02}Z");
        let mut command = Command::new(env!("CARGO_BIN_EXE_dq"));
        command.args([
            "check",
            "t.csv",
            "-r",
            "size by g",
            "--repository",
            repository,
            "--name",
            name,
            "--at",
            &at,
        ]);
        command.current_dir(scratch.path("")).stdout(Stdio::null()).spawn().unwrap()
    };
    let values = |name: &str| {
        let history = scratch.dq(&[
            "history",
            "--repository",
            repository,
            "--name",
            name,
            "--metric",
            "size by g",
            "--format",
            "csv",
        ]);
        let runs = scratch
            .dq(&["history", "--repository", repository, "--name", name, "--format", "json"])
            .json();
        (runs["runs"].as_array().unwrap().len(), history.says(0, &[]).out.lines().count() - 1)
    };
    let crowd: Vec<_> = (0..16).map(|second| start("crowd", second)).collect();
    assert!(crowd.into_iter().all(|mut run| run.wait().unwrap().success()));
    assert_eq!(values("crowd"), (16, 16 * GROUPS));

    let started = std::time::Instant::now();
    assert!(start("killed", 0).wait().unwrap().success());
    let whole_run = started.elapsed();
    for tenths in 2..10 {
        // Every other one replaces the first run, which must then be there in one form or the other.
        let mut run = start("killed", tenths % 2 * tenths);
        std::thread::sleep(whole_run * tenths / 10);
        run.kill().and_then(|()| run.wait()).unwrap();
    }
    let (runs, values) = values("killed");
    assert!(runs >= 1 && values == runs * GROUPS, "{runs} runs, {values} values");
    assert!(start("killed", 59).wait().unwrap().success());
}

#[test]
fn sqlite_survives_concurrency_and_crashes() {
    let scratch = Scratch::new();
    survives_concurrency_and_crashes(&scratch, "h.db");
    let verdict = rusqlite::Connection::open(scratch.path("h.db")).unwrap().query_row(
        "PRAGMA integrity_check",
        [],
        |row| row.get::<_, String>(0),
    );
    assert_eq!(verdict.unwrap(), "ok");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_survives_concurrency_and_crashes() {
    survives_concurrency_and_crashes(&Scratch::new(), &servers::postgres_repository("crowds"));
}

#[test]
#[ignore = "needs PgBouncer"]
fn postgres_works_through_a_pooler_in_transaction_mode() {
    let address = servers::pooled(&servers::postgres_repository("pooled_crowds"));
    survives_concurrency_and_crashes(&Scratch::new(), &address);
}

#[test]
fn a_repository_that_cannot_be_used_leaves_the_verdict_and_is_an_error() {
    let scratch = Scratch::with(&[("t.csv", "x\n1\n"), ("notes.db", "some notes\n")]);
    let check = |file: &str| {
        scratch.check(&["t.csv", "-r", "size = 1", "--name", "t", "--repository", file])
    };
    check("torn.db").says(0, &[]);
    let mut bytes = std::fs::read(scratch.path("torn.db")).unwrap();
    bytes[3 * 4096..5 * 4096].fill(0xFF);
    scratch.write("torn.db", bytes);
    for (file, why) in [("torn.db", "damaged"), ("notes.db", "not a dq repository")] {
        check(file).says(2, &["PASSED", "not recorded", file, why]);
        scratch.dq(&["history", "--repository", file]).says(2, &[why]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_refusals_name_the_cause_and_never_the_password() {
    let (scratch, address) =
        (Scratch::with(&[("t.csv", "x\n1\n")]), servers::postgres_repository("refusals"));
    let check = |address: &str, code: i32, phrase: &str| {
        let run =
            scratch.check(&["t.csv", "-r", "size = 1", "--name", "t", "--repository", address]);
        assert!(!run.says(code, &["PASSED", phrase]).err.contains(PASSWORD), "{}", run.err);
    };
    let (named, folder) =
        (address.replace("127.0.0.1", "localhost"), servers::setting("DQ_TEST_CERTIFICATES"));
    check(&format!("{address}?sslmode=require"), 0, "");
    check(&format!("{address}?sslmode=verify-ca&sslrootcert={folder}/ca.pem"), 0, "");
    check(&format!("{named}?sslmode=verify-full&sslrootcert={folder}/ca.pem"), 0, "");
    check(&format!("{address}?sslmode=verify-full&sslrootcert={folder}/ca.pem"), 2, "certificate");
    check(
        &format!("{named}?sslmode=verify-ca&sslrootcert={folder}/other-ca.pem"),
        2,
        "certificate",
    );
    check(&address.replace('@', "x@"), 2, "password authentication failed");
    servers::run_in_postgres(&address, "UPDATE dq_format SET version = 2");
    check(&address, 2, "format 2");
}

/// The files in `fixtures/format-1` were written once, from the two tables beside them, and never change.
#[test]
fn files_in_format_1_still_open() {
    let scratch = Scratch::new();
    for entry in
        project().join("dq-cli/tests/fixtures/format-1").read_dir().unwrap().map(Result::unwrap)
    {
        if entry.path().is_file() {
            scratch
                .write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
        }
    }
    let values = |args: &[&str]| {
        scratch
            .check(&[args, &["--suite", "suite.yaml", "--format", "json"]].concat())
            .says(0, &[])
            .each("value")
    };
    let recorded = ["--repository", "history.db", "--at", "2024-03-01", "--tag", "region=eu"];
    assert_eq!(
        values(&[&recorded[..], &["--reuse=required", "--no-record"]].concat()),
        values(&["first.parquet"])
    );
    assert_eq!(
        values(&["--state", "first.state", "second.parquet"]),
        values(&["first.parquet", "second.parquet"])
    );

    let next = scratch.rules(
        &["second.parquet", "--name", "suite", "--repository", "history.db", "--tag", "region=eu"],
        &["size = last(1) - 1"],
    );
    assert_eq!(next.each("status"), json!(["success"]));
    let runs = scratch.dq(&["history", "--repository", "history.db", "--format", "json"]).json();
    assert_eq!(
        (&runs["runs"][0]["verdicts"][0]["threshold"], &runs["runs"][1]["rows"]),
        (&json!("0"), &json!(3))
    );
}
