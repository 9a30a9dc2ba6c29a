//! Damaged files, files that change, full disks and kills, as docs/faults.md lists them.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use dq_checks::{Check, Settings, Status, Suite, Verification};
use dq_core::{Result, Source};
use dq_sources::TableOptions;

use crate::support::{Run, Scratch};

/// Two row groups by pyarrow, with page checksums and no compression. Of rows 0 to 39, `n` is the
/// row modulo 7, or null in every tenth, and has a dictionary; `s` is `w` and the row modulo 13.
const PARQUET: &[u8] = include_bytes!("../fixtures/checksums.parquet");
/// As DuckDB counts them.
const FACTS: [&str; 4] =
    ["size = 40", "sum(n) = 104", "completeness(n) = 0.9", "count_distinct(s) = 13"];

fn open(path: &Path) -> Result<Arc<dyn Source>> {
    dq_sources::open(&[path], &TableOptions::default())
}

/// The status of a run that reads every value, and all that it says.
fn judged(source: Result<Arc<dyn Source>>, rules: &[&str]) -> (Status, String) {
    let check = rules.iter().fold(Check::error("c"), |check, rule| check.rule(rule).unwrap());
    let (suite, mut settings) = (Suite::new("s").check(check), Settings::default());
    settings.read_all = true;
    match source.and_then(|source| Verification::new(&suite, settings).run(source)) {
        Ok(verified) => {
            let results = &verified.report().checks[0].constraints;
            (verified.report().status(), results.iter().map(|one| one.message.as_str()).collect())
        }
        Err(error) => (Status::Error, error.to_string()),
    }
}

#[test]
fn parquet_that_is_cut_short_is_refused_wherever_it_ends() {
    let scratch = Scratch::new();
    for length in 0..PARQUET.len() {
        scratch.write("t.parquet", &PARQUET[..length]);
        let (status, said) = judged(open(&scratch.path("t.parquet")), &["size >= 0"]);
        assert!(status == Status::Error && said.contains("t.parquet"), "{length}: {said}");
    }
    // Hive's files have no ending, and this one must not be skipped or read as text.
    scratch.write("lake/000000_0", PARQUET);
    scratch.write("lake/copy", &PARQUET[..PARQUET.len() / 2]);
    scratch.rules(&["lake"], &["size > 0"]).says(2, &["copy", "truncated or damaged"]);
}

#[test]
fn a_flipped_bit_in_parquet_is_an_error_or_changes_no_value() {
    let (scratch, mut refused, mut wrong) = (Scratch::new(), 0, Vec::new());
    for at in 0..PARQUET.len() {
        for bit in [1, 2, 4, 8, 16, 32, 64, 128] {
            let mut bytes = PARQUET.to_vec();
            bytes[at] ^= bit;
            scratch.write("t.parquet", bytes);
            match judged(open(&scratch.path("t.parquet")), &FACTS) {
                (Status::Success, _) => {}
                (Status::Error, said) if said.contains("t.parquet") => refused += 1,
                // The footer now gives a column another name or type.
                (Status::Error, said) if said.contains("there is no column") => {}
                (Status::Error, said) if said.contains("is of type") => {}
                (_, said) => wrong.push(format!("byte {at}, bit {bit}: {said}")),
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!((PARQUET.len() / 2..PARQUET.len() * 8).contains(&refused), "{refused}");
}

#[test]
fn a_page_that_fails_its_checksum_ends_the_command_in_an_error() {
    let (scratch, mut bytes) = (Scratch::new(), PARQUET.to_vec());
    let value = bytes.windows(7).position(|text| text == b"\x03\0\0\0w12").unwrap();
    bytes[value + 4] = b'x';
    scratch.write("t.parquet", bytes);
    let run = scratch.rules(&["t.parquet"], &["max_length(s) = 3"]);
    assert!(!run.says(2, &["t.parquet", "checksum"]).err.contains("panic"));
}

#[test]
fn a_file_that_changes_once_it_is_open_is_never_judged() {
    let scratch = Scratch::new();
    scratch.write("t.parquet", PARQUET);
    let source = open(&scratch.path("t.parquet"));
    scratch.write("t.parquet", PARQUET.repeat(2));
    let (status, said) = judged(source, &["min(n) >= 0"]);
    assert!(status == Status::Error && said.contains("changed while"), "{said}");
}

/// A limit on the size of files stops a write at a known byte.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    /// The write fails.
    FullDisk,
    /// The process dies there, with no chance to tidy up.
    Kill,
}

/// Runs `command`, which may write no file past `bytes`.
fn stopped(scratch: &Scratch, stop: Stop, bytes: u64, command: &str) -> Run {
    let limits = format!("ulimit -c 0; ulimit -f {}", bytes / 512);
    let script = match stop {
        Stop::FullDisk => format!("{limits}; trap '' XFSZ; {command}"),
        Stop::Kill => format!("{limits}; env --default-signal=XFSZ {command}; kill -l $?"),
    };
    let run = scratch.run("sh", &["-c", &script]);
    assert!(stop != Stop::Kill || run.out.ends_with("XFSZ\n"), "{}{}", run.out, run.err);
    run
}

fn succeed(scratch: &Scratch, command: &str) -> Run {
    let run = scratch.run("sh", &["-c", command]);
    run.says(0, &[]);
    run
}

/// `few.csv` has one row, and `many.csv` has 2,000 with a `key` each.
fn tables() -> Scratch {
    let rows: String = (0..2000).map(|n| format!("key {}\n", n * 7919 % 100_003)).collect();
    Scratch::with(&[("few.csv", "key\nfirst\n"), ("many.csv", &format!("key\n{rows}"))])
}

#[test]
fn an_output_that_cannot_be_finished_leaves_the_earlier_one_whole() {
    let outputs = [
        ("dq check -r 'is_unique(key)' --save-state", "total.state"),
        ("dq check -r 'size by key' --output", "report.html"),
        ("dq check -r 'is_unique(key)' --valid-rows", "good.parquet"),
        ("dq check -r 'is_unique(key)' --valid-rows", "good.csv"),
        ("dq check -r 'max_length(key) < 6' --failed-rows", "bad.jsonl"),
        ("dq profile --output", "profile.html"),
    ];
    for (command, file) in outputs {
        let scratch = tables();
        succeed(&scratch, &format!("{command} {file} few.csv"));
        let content = || std::fs::read(scratch.path(file)).unwrap();
        let (earlier, again) = (content(), format!("{command} {file} many.csv"));

        stopped(&scratch, Stop::FullDisk, 1024, &again)
            .says(2, &["cannot write", &format!("{file}: File too large")]);
        if file == "report.html" {
            // Nor does the page that tells of the error fit, and an earlier pass must not stand.
            assert!(!scratch.path(file).exists());
            scratch.write(file, &earlier);
        }
        assert_eq!(scratch.path("").read_dir().unwrap().count(), 3, "{file}");
        assert!(content() == earlier, "{file}");

        stopped(&scratch, Stop::Kill, 1024, &again);
        assert!(content() == earlier, "{file}");
    }
}

#[test]
fn a_running_total_counts_each_row_once_after_a_write_that_was_stopped() {
    let scratch = tables();
    succeed(&scratch, "dq check few.csv -r 'count_distinct(key)' -r size --save-state total");
    let add = "dq check many.csv -r 'count_distinct(key) = 2001' -r 'size = 2001' \
        --state total --save-state total";
    stopped(&scratch, Stop::FullDisk, 1024, add).says(2, &["cannot write"]);
    stopped(&scratch, Stop::Kill, 1024, add);
    succeed(&scratch, add);
}

#[test]
fn a_cache_entry_that_cannot_be_finished_is_computed_again() {
    let scratch = tables();
    let check = |files: &str, keys: u32| {
        format!("dq check {files} --name t --cache c -r 'count_distinct(key) = {keys}'")
    };
    let both = check("few.csv many.csv", 2001);
    succeed(&scratch, &check("few.csv", 1));
    stopped(&scratch, Stop::FullDisk, 1024, &both).says(0, &["the cache is incomplete"]);
    stopped(&scratch, Stop::Kill, 1024, &both);

    let folder = scratch.path("c").read_dir().unwrap().next().unwrap().unwrap().path();
    let entries = || folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(entries().count(), 2);
    for entry in entries() {
        File::open(entry).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    succeed(&scratch, &both).says(0, &["read 1 file, and took 1"]);
    assert_eq!(entries().count(), 2, "what the killed run left should have gone");
}

#[test]
fn a_run_that_cannot_be_recorded_leaves_history_as_it_was() {
    let scratch = tables();
    let check = |file: &str| {
        format!("dq check {file} -r 'size by key' --name t --at 2024-03-01 --repository h.db")
    };
    let history = || succeed(&scratch, "dq history --repository h.db --format json").out;
    succeed(&scratch, &check("few.csv"));
    let (earlier, size) = (history(), scratch.path("h.db").metadata().unwrap().len());
    // First in the journal, and then with the database itself half rewritten.
    for bytes in [1024, size * 2] {
        stopped(&scratch, Stop::FullDisk, bytes, &check("many.csv"))
            .says(2, &["not recorded", "h.db"]);
        assert_eq!(history(), earlier);
        stopped(&scratch, Stop::Kill, bytes, &check("many.csv"));
        assert_eq!(history(), earlier);
    }
    succeed(&scratch, &check("many.csv"));
    assert_ne!(history(), earlier);
}

#[test]
fn no_room_for_the_report_a_spill_or_a_copy_of_a_pipe_is_an_error() {
    let scratch = tables();
    scratch
        .write("keys.csv", (0..20_000).fold("key\n".to_owned(), |csv, n| csv + &format!("{n}\n")));
    for (command, cause) in [
        ("dq check few.csv -r size > /dev/full", "standard output: No space left"),
        ("dq check keys.csv -r 'is_unique(key)' --memory-limit 1KB", "cannot spill"),
        ("cat many.csv | dq check - -r size", "to the temporary folder"),
    ] {
        stopped(&scratch, Stop::FullDisk, 1024, command).says(2, &[cause]);
    }
}
