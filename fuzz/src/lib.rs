//! What the targets share: their seeds, and a file to hand dq.

use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

/// Adds `seeds` to the corpus of `target`. To be called at start-up, before the corpus is read.
pub fn seed(target: &str, seeds: impl IntoIterator<Item = Vec<u8>>) {
    let corpus = in_project("fuzz/corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for seed in seeds {
        fs::write(corpus.join(format!("seed-{:016x}", xxh3_64(&seed))), seed).unwrap();
    }
}

/// The content of one of the project's files.
pub fn project_file(path: &str) -> Vec<u8> {
    fs::read(in_project(path)).unwrap()
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A file of `bytes`, which is removed when it is dropped.
pub fn temporary_file(suffix: &str, bytes: &[u8]) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::with_suffix(suffix).unwrap();
    std::io::Write::write_all(&mut file, bytes).unwrap();
    file
}
