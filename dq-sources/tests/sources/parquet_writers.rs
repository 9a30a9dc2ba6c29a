//! Parquet as real writers store it.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field, Schema};
use arrow::util::display::array_value_to_string;
use dq_core::{ColumnStatistics, Form, Request, Source};
use dq_sources::{RowWriter, TableOptions, from_batches, open};
use parquet::arrow::ArrowWriter;
use parquet::basic::LogicalType;
use parquet::data_type::{Int96, Int96Type};
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader, ParquetMetaDataWriter};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use tempfile::tempdir;

fn write(path: &Path, batch: &RecordBatch, properties: WriterPropertiesBuilder) {
    let file = File::create(path).unwrap();
    let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).unwrap();
    writer.close().unwrap();
}

fn batch(array: impl Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter([("v", Arc::new(array) as ArrayRef)]).unwrap()
}

fn opened(path: &Path) -> Arc<dyn Source> {
    open(&[path], &TableOptions::default()).unwrap()
}

fn arrays(source: &dyn Source, column: usize) -> Vec<ArrayRef> {
    let request = Request::new(vec![(column, Form::Typed)]);
    let batches = (0..source.parts()).flat_map(|part| source.read(part, &request).unwrap());
    batches.map(|batch| batch.unwrap().columns[0].to_array().unwrap()).collect()
}

fn texts(source: &dyn Source, column: usize) -> Vec<String> {
    let texts = |array: ArrayRef| {
        (0..array.len()).map(move |row| array_value_to_string(&array, row).unwrap())
    };
    arrays(source, column).into_iter().flat_map(texts).collect()
}

fn with_metadata(entries: &[(&str, &str)]) -> WriterPropertiesBuilder {
    let entries =
        entries.iter().map(|(key, value)| KeyValue::new((*key).into(), value.to_string()));
    WriterProperties::builder().set_key_value_metadata(Some(entries.collect()))
}

fn has_bounds(source: &dyn Source) -> bool {
    matches!(source.column_statistics(0), Some(ColumnStatistics::MinMax { min, .. }) if min.is_valid(0))
}

#[test]
fn statistics_are_used_only_from_trusted_writers() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("t.parquet");
    for (writer, is_trusted) in [
        ("parquet-cpp-arrow version 12.0.1", true),
        ("parquet-mr version 1.13.1 (build 1234)", true),
        ("parquet-rs version 60.2.0", true),
        ("parquet-cpp-arrow version 11.0.0", false),
        ("parquet-cpp version 1.5.1-SNAPSHOT", false),
        ("parquet-mr version 1.8.1", false),
        ("fastparquet-python version 2024.5.0 (build 0)", false),
        ("Polars", false),
        ("", false),
    ] {
        let properties = WriterProperties::builder().set_created_by(writer.into());
        write(&path, &batch(Int32Array::from(vec![Some(1), None])), properties);
        let source = opened(&path);
        assert_eq!(source.null_count(0), is_trusted.then_some(1), "{writer}");
        assert_eq!(has_bounds(source.as_ref()), is_trusted, "{writer}");
        let Some(ColumnStatistics::MinMax { may_have_nulls, .. }) = source.column_statistics(0)
        else {
            panic!()
        };
        assert!(may_have_nulls.value(0));
    }
}

#[test]
fn int96_is_an_instant_in_any_year_and_at_any_depth() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("t.parquet");
    let schema = "message m {
        required int96 flat;
        required group inner { required int96 at; }
        required group list (LIST) { repeated group list { required int96 element; } }
    }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut file =
        SerializedFileWriter::new(File::create(&path).unwrap(), schema, Default::default())
            .unwrap();
    let mut group = file.next_row_group().unwrap();
    // The Julian day number of 31 December 9999.
    let last_day = [Int96::from(vec![0, 0, 5_373_484])];
    for levels in [None, None, Some((&[1][..], &[0][..]))] {
        let mut column = group.next_column().unwrap().unwrap();
        let (definitions, repetitions) = levels.unzip();
        column.typed::<Int96Type>().write_batch(&last_day, definitions, repetitions).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    file.close().unwrap();
    let source = opened(&path);
    assert_eq!(
        [0, 1, 2].map(|column| texts(source.as_ref(), column).concat()),
        ["9999-12-31T00:00:00Z", "{at: 9999-12-31T00:00:00Z}", "[9999-12-31T00:00:00Z]"]
    );
}

/// The stored numbers, and those that it read back, are from Spark 4 in its LEGACY mode.
#[test]
fn julian_dates_are_rebased_as_spark_does() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("t.parquet");
    let stored = Date32Array::from(vec![-719_164, -354_220, -141_428, -141_427]);
    let rebased = ["0001-01-01", "1000-03-01", "1582-10-04", "1582-10-15"];
    let version = "org.apache.spark.version";
    let legacy = [(version, "3.5.1"), ("org.apache.spark.legacyDateTime", "")];
    for metadata in [&legacy[..], &[(version, "2.4.8")], &[("writer.date.proleptic", "false")]] {
        write(&path, &batch(stored.clone()), with_metadata(metadata));
        assert_eq!(texts(opened(&path).as_ref(), 0), rebased);
        assert!(!has_bounds(opened(&path).as_ref()));
    }
    write(&path, &batch(stored.clone()), with_metadata(&[(version, "3.5.1")]));
    assert_eq!(texts(opened(&path).as_ref(), 0)[2], "1582-10-14");

    let item = Arc::new(Field::new_list_field(DataType::Date32, true));
    let list = ListArray::new(item, OffsetBuffer::from_lengths([1, 3]), Arc::new(stored), None);
    write(&path, &batch(list), with_metadata(&legacy));
    assert_eq!(texts(opened(&path).as_ref(), 0)[0], "[0001-01-01]");

    for (zone, pairs) in [
        ("UTC", [(-62_135_769_600, -62_135_596_800), (-12_219_292_801, -12_220_156_801)]),
        (
            "America/Los_Angeles",
            [(-30_604_536_000, -30_605_054_822), (-3_773_721_600, -3_773_722_022)],
        ),
        ("Europe/Paris", [(-2_209_035_600, -2_209_032_561), (-2_208_902_961, -2_208_902_961)]),
    ] {
        let times = |seconds: [i64; 2]| {
            TimestampMicrosecondArray::from_iter_values(seconds.map(|second| second * 1_000_000))
                .with_timezone("UTC")
        };
        let metadata = [legacy[0], legacy[1], ("org.apache.spark.timeZone", zone)];
        write(&path, &batch(times(pairs.map(|pair| pair.0))), with_metadata(&metadata));
        let read = arrays(opened(&path).as_ref(), 0);
        assert_eq!(read[0].to_data(), times(pairs.map(|pair| pair.1)).to_data(), "{zone}");
    }
}

#[test]
fn a_uuid_is_its_text_and_is_written_back_as_a_uuid() {
    let bytes = 0x0011_2233_4455_6677_8899_AABB_CCDD_EEFF_u128.to_be_bytes();
    let text = "00112233-4455-6677-8899-aabbccddeeff";
    let ids: ArrayRef = Arc::new(FixedSizeBinaryArray::try_from_iter([bytes].iter()).unwrap());
    let id = Field::new("id", ids.data_type().clone(), true)
        .with_metadata([("ARROW:extension:name".to_owned(), "arrow.uuid".to_owned())]);
    let inner = StructArray::new(vec![id.clone()].into(), vec![ids.clone()], None);
    let schema = Schema::new(vec![id, Field::new("inner", inner.data_type().clone(), true)]);
    let table = RecordBatch::try_new(Arc::new(schema), vec![ids, Arc::new(inner)]).unwrap();

    let folder = tempdir().unwrap();
    let [parquet, arrow, copy] =
        ["t.parquet", "t.arrow", "copy.parquet"].map(|it| folder.path().join(it));
    write(&parquet, &table, WriterProperties::builder());
    let file = File::create(&arrow).unwrap();
    let mut writer = arrow::ipc::writer::FileWriter::try_new(file, &table.schema()).unwrap();
    writer.write(&table).unwrap();
    writer.finish().unwrap();
    let in_memory = from_batches(&table.schema(), vec![table], &TableOptions::default()).unwrap();
    for source in [opened(&parquet), opened(&arrow), in_memory] {
        let source = source.as_ref();
        assert_eq!(
            [0, 1].map(|it| texts(source, it).concat()),
            [text.to_owned(), format!("{{id: {text}}}")]
        );
        assert!(!has_bounds(source));

        let rows = RecordBatch::try_new(
            source.schema(),
            [0, 1].map(|it| arrays(source, it).remove(0)).into(),
        );
        let mut writer = RowWriter::create(&copy, source.schema(), false).unwrap();
        writer.write(&rows.unwrap()).unwrap();
        writer.finish().unwrap().commit().unwrap();
        let footer =
            ParquetMetaDataReader::new().parse_and_finish(&File::open(&copy).unwrap()).unwrap();
        for leaf in footer.file_metadata().schema_descr().columns() {
            assert_eq!(leaf.logical_type_ref(), Some(&LogicalType::Uuid));
        }
        assert_eq!(texts(opened(&copy).as_ref(), 0), [text]);
    }
}

#[test]
fn structs_are_merged_by_the_names_of_their_fields() {
    let point = |fields: &[(&str, ArrayRef)]| StructArray::try_from(fields.to_vec()).unwrap();
    let old = point(&[
        ("x", Arc::new(Int32Array::from(vec![1]))),
        ("gone", Arc::new(BooleanArray::from(vec![true]))),
    ]);
    let new = point(&[
        ("tag", Arc::new(StringArray::from(vec!["a"]))),
        ("X", Arc::new(Int64Array::from(vec![2]))),
    ]);
    let item = |of: &StructArray| Arc::new(Field::new_list_field(of.data_type().clone(), true));
    let old_list =
        ListArray::new(item(&old), OffsetBuffer::from_lengths([1]), Arc::new(old.clone()), None);
    let new_list = LargeListArray::new(
        item(&new),
        OffsetBuffer::from_lengths([1]),
        Arc::new(new.clone()),
        None,
    );
    let expected = ["{x: 1, gone: true, tag: }", "{x: 2, gone: , tag: a}"];
    for (files, expected) in [
        ([batch(old), batch(new)], expected.map(String::from)),
        ([batch(old_list), batch(new_list)], expected.map(|it| format!("[{it}]"))),
    ] {
        let folder = tempdir().unwrap();
        for (number, file) in files.iter().enumerate() {
            write(
                &folder.path().join(format!("{number}.parquet")),
                file,
                WriterProperties::builder(),
            );
        }
        assert_eq!(texts(opened(folder.path()).as_ref(), 0), expected);
    }
}

#[test]
fn a_dictionary_offset_of_zero_means_that_there_is_none() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("t.parquet");
    for has_dictionary in [false, true] {
        let properties = WriterProperties::builder().set_dictionary_enabled(has_dictionary);
        write(&path, &batch(Int32Array::from(vec![7, 8])), properties);
        let footer =
            ParquetMetaDataReader::new().parse_and_finish(&File::open(&path).unwrap()).unwrap();
        let (group, chunk) = (footer.row_group(0).clone(), footer.row_group(0).column(0).clone());
        let (start, length) = chunk.byte_range();
        let chunk = chunk
            .into_builder()
            .set_dictionary_page_offset(Some(0))
            .set_data_page_offset(start as i64);
        let group = group.into_builder().set_column_metadata(vec![chunk.build().unwrap()]);
        let footer = footer.into_builder().set_row_groups(vec![group.build().unwrap()]).build();
        let mut bytes = std::fs::read(&path).unwrap()[..(start + length) as usize].to_vec();
        ParquetMetaDataWriter::new(&mut bytes, &footer).finish().unwrap();
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(texts(opened(&path).as_ref(), 0), ["7", "8"]);
    }
}
