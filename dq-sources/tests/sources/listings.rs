//! Links in folders and under globs.

use std::os::unix::fs::symlink;

use tempfile::TempDir;

use crate::support::{folder_of, read_path, says};

const LOCATIONS: [&str; 5] = ["t", "t/*", "t/*/*.csv", "t/*/0.csv", "t/**/*.csv"];

fn table() -> TempDir {
    folder_of(&[("t/a/0.csv", "n\n1\n"), ("t/b/0.csv", "n\n2\n")])
}

fn link(folder: &TempDir, name: &str, target: &str) {
    let path = folder.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    symlink(target, path).unwrap();
}

#[track_caller]
fn is_refused(folder: &TempDir, location: &str, phrases: &[&str]) {
    says(&read_path(&folder.path().join(location), &[]).unwrap_err().to_string(), phrases);
}

#[test]
fn a_broken_link_is_an_error_unless_it_is_hidden() {
    for name in ["t/c", "t/c/0.csv"] {
        let folder = table();
        link(&folder, name, "unmounted");
        for location in LOCATIONS {
            is_refused(&folder, location, &[name, "broken link"]);
        }
    }
    let folder = table();
    link(&folder, "t/a/.#0.csv", "ann@host.1");
    for location in LOCATIONS {
        assert_eq!(read_path(&folder.path().join(location), &[]).unwrap().cells("n"), ["1", "2"]);
    }
}

#[test]
fn a_loop_is_an_error() {
    let folder = table();
    link(&folder, "t/a/up", "..");
    for location in ["t", "t/**/*.csv"] {
        is_refused(&folder, location, &["t/a/up", "a folder above it"]);
    }
    let folder = table();
    link(&folder, "t/c", "c");
    for location in LOCATIONS {
        is_refused(&folder, location, &["t/c"]);
    }
}

#[test]
fn links_do_not_hide_a_managed_table() {
    let folder = folder_of(&[("d/k=1/0.csv", "n\n1\n"), ("d/_delta_log/0.json", "{}")]);
    for (name, target) in [("files/0.csv", "../d/k=1/0.csv"), ("folders/k=1", "../d/k=1")] {
        link(&folder, name, target);
        is_refused(&folder, name.split('/').next().unwrap(), &["Delta"]);
    }
}
