//! The whole scan of a file on every core: reading, decoding and all the metrics of a small suite.

mod common;

use criterion::Throughput;
use dq_analyzers::MetricSpec;
use dq_sources::{RowWriter, TableOptions, open};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::common::{ROWS, criterion, measure, table};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (folder, batch) = (tempfile::tempdir()?, table(0.02)?);
    let (parquet, csv) = (folder.path().join("table.parquet"), folder.path().join("table.csv"));
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_max_row_group_row_count(Some(ROWS / 8));
    let mut writer = ArrowWriter::try_new(
        std::fs::File::create(&parquet)?,
        batch.schema(),
        Some(properties.build()),
    )?;
    writer.write(&batch)?;
    writer.close()?;
    let mut writer = RowWriter::create(&csv, batch.schema(), false)?;
    writer.write(&batch)?;
    writer.finish()?.commit()?;

    let on = |metric: &str, column: &str| MetricSpec::new(metric).column(column);
    let few_values = [
        on("mean", "qty"),
        on("stddev", "qty"),
        on("max", "day"),
        on("completeness", "code"),
        on("count_distinct", "code"),
        on("pattern_match", "code").arg("pattern", r"^C\d+$"),
    ];
    let many_values = [
        on("min", "id"),
        on("mean", "amount"),
        on("stddev", "amount"),
        on("max_length", "comment"),
    ];

    let mut criterion = criterion().configure_from_args();
    for (name, specs) in [("few values", &few_values[..]), ("many values", &many_values)] {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(ROWS as u64));
        for (reader, path, plain_parquet) in [
            ("Parquet", &parquet, false),
            ("Parquet, plain path", &parquet, true),
            ("CSV", &csv, false),
        ] {
            let mut options = TableOptions::default();
            options.plain_parquet = plain_parquet;
            group.bench_function(reader, |bencher| {
                bencher.iter(|| {
                    open(&[path], &options)
                        .and_then(|source| measure(source, specs))
                        .expect("the scan runs")
                })
            });
        }
    }
    Ok(())
}
