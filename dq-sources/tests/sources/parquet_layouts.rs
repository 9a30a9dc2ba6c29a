//! Parquet in its many layouts, and damaged.

use std::path::Path;
use std::sync::Arc;

use arrow::array::*;
use arrow::compute::{concat, filter, is_not_null, nullif};
use arrow::datatypes::{DataType, Field, Int32Type};
use dq_core::{Column, ColumnRef, Form, Request, Result, Source};
use dq_sources::{TableOptions, open};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterVersion};
use rand::prelude::*;

fn write(path: &Path, batch: &RecordBatch, properties: WriterProperties) {
    let mut writer = ArrowWriter::try_new(
        std::fs::File::create(path).unwrap(),
        batch.schema(),
        Some(properties),
    )
    .unwrap();
    writer.write(batch).unwrap();
    writer.close().unwrap();
}

/// A column's pieces as the source gives them.
fn pieces(source: &dyn Source, column: usize) -> Result<Vec<Column>> {
    pieces_for(source, &Request::new(vec![(column, Form::Typed)]))
}

fn pieces_for(source: &dyn Source, request: &Request) -> Result<Vec<Column>> {
    let mut pieces = Vec::new();
    for part in 0..source.parts() {
        for batch in source.read(part, request)? {
            pieces.extend(batch?.columns);
        }
    }
    Ok(pieces)
}

fn joined(pieces: &[Column]) -> ArrayRef {
    let arrays: Vec<_> = pieces.iter().map(|piece| piece.to_array().unwrap()).collect();
    concat(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>()).unwrap()
}

fn table(rows: i32) -> RecordBatch {
    let mut random = StdRng::seed_from_u64(1);
    let numbers: Int32Array = (0..rows)
        .map(|row| random.random_bool(0.9).then(|| random.random_range(0..=row / 3)))
        .collect();
    let cast = |data_type| arrow::compute::cast(&numbers, &data_type).unwrap();
    let field = Arc::new(Field::new("n", DataType::Int32, true));
    let nested = StructArray::new(
        vec![field].into(),
        vec![cast(DataType::Int32)],
        Some((0..rows).map(|row| row % 5 > 0).collect()),
    );
    RecordBatch::try_from_iter([
        ("integer", cast(DataType::Int64)),
        ("text", cast(DataType::Utf8)),
        ("decimal", cast(DataType::Decimal128(30, 2))),
        ("float", cast(DataType::Float32)),
        ("date", cast(DataType::Date32)),
        ("boolean", cast(DataType::Boolean)),
        ("nested", Arc::new(nested)),
    ])
    .unwrap()
}

#[test]
fn what_is_read_is_what_was_written() {
    let (folder, batch) = (tempfile::tempdir().unwrap(), table(40_000));
    let path = folder.path().join("t.parquet");
    for (version, compression) in [
        (WriterVersion::PARQUET_1_0, Compression::SNAPPY),
        (WriterVersion::PARQUET_2_0, Compression::SNAPPY),
        (WriterVersion::PARQUET_2_0, Compression::LZ4_RAW),
        (WriterVersion::PARQUET_2_0, Compression::ZSTD(Default::default())),
    ] {
        write(
            &path,
            &batch,
            WriterProperties::builder()
                .set_writer_version(version)
                .set_compression(compression)
                .set_dictionary_page_size_limit(40_000)
                .build(),
        );
        let source = open(&[&path], &TableOptions::default()).unwrap();
        for (index, expected) in batch.columns().iter().enumerate() {
            assert_eq!(&joined(&pieces(&*source, index).unwrap()), expected, "column {index}");
        }
        let integers = pieces(&*source, 0).unwrap();
        assert!(
            matches!(integers[..], [Column::Coded(_), .., Column::Plain(_)]),
            "the dictionary should overflow in mid-chunk"
        );
        assert_eq!(source.null_count(0), Some(batch.column(0).null_count() as u64));
    }
}

#[test]
fn nulls_come_last_only_where_a_lone_column_allows_it() {
    let (folder, batch) = (tempfile::tempdir().unwrap(), table(40_000));
    let path = folder.path().join("t.parquet");
    // Whole pages of nulls, too.
    let gap = BooleanArray::from_iter((0..40_000).map(|row| Some((100..22_000).contains(&row))));
    let columns = batch.columns().iter().map(|column| nullif(column, &gap).unwrap());
    let batch = RecordBatch::try_new(batch.schema(), columns.collect()).unwrap();
    for (version, compression) in [
        (WriterVersion::PARQUET_1_0, Compression::UNCOMPRESSED),
        (WriterVersion::PARQUET_1_0, Compression::SNAPPY),
        (WriterVersion::PARQUET_2_0, Compression::UNCOMPRESSED),
        (WriterVersion::PARQUET_2_0, Compression::SNAPPY),
    ] {
        let properties = WriterProperties::builder()
            .set_writer_version(version)
            .set_compression(compression)
            .set_data_page_row_count_limit(5000)
            .set_dictionary_page_size_limit(10_000);
        write(&path, &batch, properties.build());
        let source = open(&[&path], &TableOptions::default()).unwrap();
        for (index, written) in batch.columns()[..6].iter().enumerate() {
            let mut request = Request::new(vec![(index, Form::Typed)]);
            request.nulls_may_trail = true;
            let values = filter(written, &is_not_null(written).unwrap()).unwrap();
            let nulls = new_null_array(written.data_type(), written.null_count());
            let read = |request| joined(&pieces_for(&*source, &request).unwrap());
            assert_eq!(&read(request.clone()), &concat(&[&values, &nulls]).unwrap());
            assert_eq!(&read(request.clone().with_positions()), written);

            request.columns.push((6, Form::Typed));
            let firsts = pieces_for(&*source, &request).unwrap().into_iter().step_by(2);
            assert_eq!(&joined(&firsts.collect::<Vec<_>>()), written);
        }
    }
}

#[test]
fn a_structs_field_is_null_where_the_struct_is() {
    let (folder, batch) = (tempfile::tempdir().unwrap(), table(20));
    write(&folder.path().join("t.parquet"), &batch, WriterProperties::default());
    let source = open(&[folder.path()], &TableOptions::default()).unwrap();
    let field = ColumnRef::find(&source.schema(), "nested.n")
        .unwrap()
        .extract(&pieces(&*source, 6).unwrap()[0])
        .unwrap()
        .to_array()
        .unwrap();
    let expected = batch["nested"]
        .as_struct()
        .column(0)
        .as_primitive::<Int32Type>()
        .iter()
        .enumerate()
        .map(|(row, n)| n.filter(|_| row % 5 > 0));
    assert_eq!(field.as_primitive::<Int32Type>(), &expected.collect::<Int32Array>());
    assert_eq!(source.null_count(6), None);
}

#[test]
fn files_are_joined_by_name_in_the_type_that_holds_them_all() {
    let folder = tempfile::tempdir().unwrap();
    let small: ArrayRef = Arc::new(Int8Array::from(vec![1]));
    let second = [
        ("B", Arc::new(StringArray::from(vec!["x"])) as ArrayRef),
        ("a", Arc::new(Int64Array::from(vec![1 << 40]))),
    ];
    write(
        &folder.path().join("1.parquet"),
        &RecordBatch::try_from_iter([("a", small.clone()), ("b", small.clone()), ("c", small)])
            .unwrap(),
        Default::default(),
    );
    write(
        &folder.path().join("2.parquet"),
        &RecordBatch::try_from_iter(second).unwrap(),
        Default::default(),
    );
    let source = open(&[folder.path()], &TableOptions::default()).unwrap();
    assert_eq!(joined(&pieces(&*source, 0).unwrap()).as_ref(), &Int64Array::from(vec![1, 1 << 40]));
    assert!(
        ColumnRef::at(&source.schema(), 1)
            .readable()
            .unwrap_err()
            .to_string()
            .contains("2.parquet but int8")
    );
    assert_eq!(source.null_count(2), Some(1));

    let mut options = TableOptions::default();
    options.declare("a", "int16").unwrap();
    assert!(
        pieces(&*open(&[folder.path()], &options).unwrap(), 0)
            .unwrap_err()
            .to_string()
            .contains("does not fit int16")
    );
}

#[test]
fn damage_is_an_error_that_names_the_file_and_never_a_panic() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.parquet");
    write(&path, &table(200), WriterProperties::default());
    let (whole, mut random) = (std::fs::read(&path).unwrap(), StdRng::seed_from_u64(2));
    let read = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        let source = open(&[&path], &TableOptions::default())?;
        (0..source.schema().fields().len())
            .try_for_each(|column| pieces(&*source, column).map(drop))
    };
    for length in [0, 3, 12, whole.len() / 2, whole.len() - 1] {
        assert!(read(&whole[..length]).unwrap_err().to_string().contains("t.parquet"));
    }
    let errors = (0..600).filter_map(|_| {
        let mut bytes = whole.clone();
        bytes[random.random_range(0..whole.len())] = random.random();
        read(&bytes).err()
    });
    assert!(
        errors.inspect(|error| assert!(error.to_string().contains("t.parquet"), "{error}")).count()
            > 20
    );
}

#[test]
fn a_file_that_changes_between_passes_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.parquet");
    write(&path, &table(20), WriterProperties::default());
    let source = open(&[&path], &TableOptions::default()).unwrap();
    write(&path, &table(30), WriterProperties::default());
    assert!(pieces(&*source, 0).unwrap_err().to_string().contains("changed"));
}
