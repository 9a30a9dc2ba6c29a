//! Compressed files are read whole or not at all.

use std::io::Write;

use crate::support::{read_files, refuses};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn gzip_and_zstd_are_read_whole_or_not_at_all() {
    let files = [
        ("t.csv.gz", [gzip("n\n1\n"), gzip("2\n")].concat()),
        ("t.jsonl.zst", zstd::encode_all(&b"{\"n\":1}\n{\"n\":2}\n"[..], 0).unwrap()),
    ];
    for (name, content) in files {
        assert_eq!(read_files(&[(name, &content)], &[]).unwrap().column("n"), "int64: 1|2");
        refuses(name, &content[..content.len() - 3], &[], &[name, "truncated"]);
    }
}
