//! A missing value is never counted as present.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Int32Array, RecordBatch, StringArray};
use dq_sources::{TableOptions, from_batches, open};
use parquet::arrow::ArrowWriter;

use crate::support::{csv, late, read, read_path, refuses, values};

#[test]
fn empty_quotes_are_null_where_the_file_has_no_other_null() {
    assert_eq!(csv("\"k\",\"v\"\n\"1\",\"\"\n\"2\",\"b\"\n").column("v"), "string: ∅|b");
    assert_eq!(csv("\"k\",\"v\",\n\"\",\"\",\n\"2\",\"b\",\n").column("v"), "string: ∅|b");
    assert_eq!(csv("v,n\n\"\",\"1\"\n\"b\",\"2\"\nTotal,3\n").column("v"), "string: ∅|b");
    assert_eq!(csv("v\n\"\"\nb\n").column("v"), "string: ∅|b");
    assert_eq!(csv("k,n,v\n1,\"\",\"\"\n2,5,\"b\"\n").column("v"), "string: ∅|b");
    assert_eq!(csv("k,v\n\"1\",\"\"\n\"2\",\n\"3\",\"b\"\n").column("v"), "string: |∅|b");
    assert_eq!(values(&["\"\"", "b"]).column("v"), "string: |b");
}

#[test]
fn a_bare_backslash_n_is_null_in_text() {
    assert_eq!(values(&["\\N", "\"\\N\"", "b"]).column("v"), "string: ∅|\\N|b");
    assert_eq!(late("b", &["\\N"]).column("v"), "string: b|b|∅");
}

#[test]
fn a_word_is_null_in_text_if_the_file_uses_it_for_null() {
    for word in ["NULL", "null", "NA"] {
        let table = csv(&format!("n,v\n{word},{word}\n2,\"{word}\"\n3,Null\n4,b\n"));
        assert_eq!(table.column("v"), format!("string: ∅|{word}|Null|b"));
        assert_eq!(values(&[word, "b"]).column("v"), format!("string: {word}|b"));
        assert_eq!(values(&[word, "\"b\""]).column("v"), "string: ∅|b");
    }
    assert_eq!(csv("zip,v\n01234,NULL\nNULL,b\n").rows(), "zip,v 01234,∅ ∅,b");
    assert_eq!(csv("a,v\nx,NULL\nNULL,b\n").rows(), "a,v x,∅ ∅,b");
    let content = format!("a,v\n{}x,NULL\nNULL,b\nx,c\n", "x,a\n".repeat(40_000));
    assert_eq!(csv(&content).column("v"), "string: ∅|b|c");
    // The number that shows what the word means comes long after the sample.
    let content = format!("n,v\n{}2,NULL\n3,b\nNULL,c\n", "1,a\n".repeat(40_000));
    assert_eq!(csv(&content).column("v"), "string: ∅|b|c");
}

#[test]
fn null_words_are_found_in_text_of_many_values() {
    let rows: String = (0..3000).map(|row| format!("{row},t{row}\n")).collect();
    assert_eq!(
        csv(&format!("n,v\n{rows}NULL,NULL\n1,\\N\n2,#REF!\n")).column("v"),
        "string: ∅|∅|∅"
    );
}

#[test]
fn the_missing_values_of_pandas_are_null() {
    assert_eq!(values(&["NaT", "2024-05-06"]).column("v"), "date: ∅|2024-05-06");
    assert_eq!(read("t.jsonl", "{\"v\": NaN}\n{\"v\": \"b\"}", &[]).column("v"), "string: ∅|b");
}

#[test]
fn namibia_stays_among_countries() {
    let table = csv("people,iso,capital\nNA,NA,NA\n2,ZA,Pretoria\n3,AO,Luanda\n");
    assert_eq!(table.rows(), "people,iso,capital ∅,NA,∅ 2,ZA,Pretoria 3,AO,Luanda");
}

#[test]
fn a_spreadsheets_error_is_no_value() {
    assert_eq!(values(&["#DIV/0!", "Err:502", "4"]).column("v"), "int64: ∅|∅|4");
    assert_eq!(csv("v,k\n#N/A,1\n\"#REF!\",2\nb,3\n").column("v"), "string: ∅|∅|b");
    assert_eq!(
        read("t.jsonl", "{\"v\": \"#N/A\"}\n{\"v\": \"b\"}", &[]).column("v"),
        "string: ∅|b"
    );
}

#[test]
fn a_numeric_marker_is_null_in_any_spelling() {
    let marker = [("null_values", "-99")];
    assert_eq!(read("t.csv", "k,v\n1,-99.0\n2,7\n3,x\n", &marker).column("v"), "string: ∅|7|x");
    assert_eq!(read("t.csv", "k,v\n1,-99.00\n2,7\n", &marker).column("v"), "int64: ∅|7");
    assert_eq!(
        read("t.csv", "k;v\n1;-99,0\n2;0,5\n", &marker).column("v"),
        "decimal(38, 1): ∅|0.5"
    );
    assert_eq!(read("t.jsonl", "{\"v\": -9.9e1}\n{\"v\": 7}", &marker).column("v"), "int64: ∅|7");
}

#[test]
fn listed_nulls_hold_in_typed_files_too() {
    let batch = RecordBatch::try_from_iter([
        ("n", Arc::new(Int32Array::from(vec![-99, 7])) as ArrayRef),
        ("x", Arc::new(Float64Array::from(vec![0.5, -99.0]))),
        ("s", Arc::new(StringArray::from(vec!["-99", "5"]))),
    ]);
    let (batch, file) = (batch.unwrap(), tempfile::NamedTempFile::new().unwrap());
    let mut writer = ArrowWriter::try_new(file.reopen().unwrap(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    let table = read_path(file.path(), &[("null_values", "-99"), ("types", "s=integer")]).unwrap();
    assert_eq!(table.rows(), "n,x,s ∅,0.5,∅ 7,∅,5");

    let mut options = TableOptions::default();
    options.set("null_values", &["-99"]).unwrap();
    let in_memory = from_batches(&batch.schema(), vec![batch], &options);
    for source in [open(&[file.path()], &options), in_memory] {
        assert_ne!(source.unwrap().null_count(0), Some(0));
    }
}

#[test]
fn invalid_bytes_are_an_error_in_every_encoding() {
    let utf16: Vec<u8> =
        [0xFEFF, 0x76, 0x0A, 0x61, 0x0A, 0xD800, 0x0A].map(u16::to_le_bytes).concat();
    refuses("t.csv", utf16, &[], &["line 3", "not valid UTF-16LE"]);
    for (encoding, bytes) in [
        ("shift_jis", &b"\x83 "[..]),
        ("gbk", b"\x81"),
        ("windows-1252", b"\x81"),
        ("ascii", b"\xE9"),
    ] {
        refuses(
            "t.csv",
            [b"v\na\n", bytes].concat(),
            &[("encoding", encoding)],
            &["line 3", "`encoding`"],
        );
    }
    refuses("t.jsonl", b"{\"v\": \"\x81 \"}", &[("encoding", "gbk")], &["line 1", "not valid GBK"]);
}
