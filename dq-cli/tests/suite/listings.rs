//! Folders and globs, as a process with its own folder and rights sees them.

use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use serde_json::json;

use crate::support::Scratch;

const LOCATIONS: [&str; 5] = ["t", "t/*", "t/*/*.csv", "t/*/0.csv", "t/**/*.csv"];

fn table() -> Scratch {
    Scratch::with(&[("t/a/0.csv", "n\n1\n"), ("t/b/0.csv", "n\n2\n")])
}

#[test]
fn a_glob_gives_each_file_once() {
    let scratch = Scratch::with(&[
        ("t/top_1.csv", "n\n1\n"),
        ("t/top_1.csv.crc", "x"),
        ("t/a/0.csv", "n\n2\n"),
        ("t/a/b/0.csv", "n\n4\n"),
        ("t/_hidden.csv", "n\n8\n"),
        ("t/_temporary/0.csv", "n\n16\n"),
    ]);
    for (glob, sum) in [
        ("t/**", 7),
        ("t/**/*", 7),
        ("**/*.csv", 7),
        ("./t/*", 7),
        ("t/*/", 6),
        ("t/*/0.csv", 2),
        ("t/top_*", 1),
        ("t/_*.csv", 8),
        ("t/_temporary/*", 16),
    ] {
        assert_eq!(scratch.rules(&[glob], &["sum(n)"]).values(), json!([sum]), "{glob}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_that_cannot_be_read_is_an_error() {
    let scratch = table();
    let set_mode =
        |mode| std::fs::set_permissions(scratch.path("t/b"), Permissions::from_mode(mode));
    set_mode(0o000).unwrap();
    // Root reads any folder unless it gives up that power.
    let is_root = scratch.path("t").metadata().unwrap().uid() == 0;
    let prefix = if is_root { "setpriv --bounding-set -dac_override,-dac_read_search" } else { "" };
    for location in LOCATIONS {
        let command = format!("{prefix} dq check '{location}' --rule size");
        scratch.run("sh", &["-c", &command]).says(2, &["t/b", "Permission denied"]);
    }
    set_mode(0o700).unwrap();
}
