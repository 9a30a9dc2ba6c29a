//! Damaged Arrow files, and files that change while they are read, as docs/faults.md lists them.

use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::Arc;

use arrow::array::{Int64Array, RecordBatch};
use arrow::ipc::reader::read_footer_length;
use arrow::ipc::writer::{FileWriter, StreamWriter};
use arrow::ipc::{Block, root_as_footer};
use dq_core::{Form, Request};
use dq_sources::{TableOptions, open};
use parquet::arrow::ArrowWriter;

use crate::support::{Table, folder_of, read_files, refuses, says};

fn numbers(rows: i64) -> RecordBatch {
    RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from_iter_values(0..rows)) as _)])
        .unwrap()
}

fn arrow_file(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = FileWriter::try_new(Vec::new(), batch.schema_ref()).unwrap();
    writer.write(batch).and_then(|()| writer.into_inner()).unwrap()
}

fn arrow_stream(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref()).unwrap();
    writer.write(batch).and_then(|()| writer.into_inner()).unwrap()
}

fn parquet_file(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(batch).and_then(|()| writer.into_inner()).unwrap()
}

#[test]
fn arrow_that_is_cut_short_joined_or_claims_too_much_is_refused() {
    let batch = numbers(10);
    let (file, stream) = (arrow_file(&batch), arrow_stream(&batch));
    for whole in [&file, &stream] {
        assert_eq!(read_files(&[("t.arrow", whole)], &[]).unwrap().lines.len(), 10);
    }

    let (rest, tail) = file.split_last_chunk().unwrap();
    let footer = root_as_footer(&rest[rest.len() - read_footer_length(*tail).unwrap()..]).unwrap();
    let block = *footer.recordBatches().unwrap().get(0);
    let mut oversized = file.clone();
    let at = file.windows(block.0.len()).rposition(|bytes| bytes == block.0).unwrap();
    let claim = Block::new(block.offset(), block.metaDataLength(), 1 << 46);
    oversized[at..at + claim.0.len()].copy_from_slice(&claim.0);
    let cuts =
        [&file, &stream].map(|whole| (0..whole.len()).map(|length| whole[..length].to_vec()));
    for bytes in cuts.into_iter().flatten().chain([stream.repeat(2), oversized]) {
        refuses("t.arrow", bytes, &[], &["t.arrow"]);
    }
}

fn append(path: &Path) {
    let file = File::options().write(true).open(path).unwrap();
    file.write_all_at(b"\n", file.metadata().unwrap().len()).unwrap();
}

fn truncate(path: &Path) {
    File::options().write(true).open(path).unwrap().set_len(100).unwrap();
}

/// Leaves the size and the time of modification as they were, as `cp -p` may.
fn overwrite(path: &Path) {
    let (file, before) =
        (File::options().write(true).open(path).unwrap(), path.metadata().unwrap());
    // A file system's clock may tick only every few milliseconds.
    while path.metadata().unwrap().ctime_nsec() == before.ctime_nsec() {
        file.write_all_at(b"7", before.len() / 2).unwrap();
        file.set_modified(before.modified().unwrap()).unwrap();
    }
}

fn replace(path: &Path) {
    let other = path.with_extension("new");
    std::fs::write(&other, "n\n1\n").and_then(|()| std::fs::rename(other, path)).unwrap();
}

#[test]
fn a_file_that_changes_while_it_is_read_is_an_error() {
    const ROWS: i64 = 20_000;
    let batch = numbers(ROWS);
    let lines = |line: fn(i64) -> String| (0..ROWS).map(line).collect::<String>();
    let files = [
        ("t.parquet", parquet_file(&batch)),
        ("t.arrow", arrow_file(&batch)),
        ("t.csv", format!("n\n{}", lines(|n| format!("{n}\n"))).into_bytes()),
        ("t.jsonl", lines(|n| format!("{{\"n\":{n}}}\n")).into_bytes()),
    ];
    for (name, content) in files {
        for change in [append, truncate, overwrite, replace] {
            let folder = folder_of(&[(name, &content)]);
            let path = folder.path().join(name);
            let source = open(&[&path], &TableOptions::default()).unwrap();
            let mut batches = source.read(0, &Request::new(vec![(0, Form::Typed)])).unwrap();
            batches.next().unwrap().unwrap();
            change(&path);
            match batches.find_map(Result::err) {
                Some(error) => assert!(error.to_string().contains("changed while"), "{error}"),
                // A part of a JSON file is read whole before its first batch.
                None => assert_eq!(name, "t.jsonl"),
            }
            says(&Table::of(source.as_ref()).unwrap_err().to_string(), &["changed while"]);
        }
    }
}
