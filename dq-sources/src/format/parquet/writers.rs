//! Which writers' footer statistics are trusted.
//!
//! Many writers have stored wrong null counts or bounds, most often for dictionary columns, and
//! nothing in a file shows it. The files of all other writers are scanned.

/// A writer's name as it starts `created_by`, and its first trusted major and minor version.
const TRUSTED: [(&str, [u32; 2]); 4] = [
    // Arrow C++ and pyarrow. Dictionary columns had no nulls until 6, and wrong bounds until 12.
    ("parquet-cpp-arrow", [12, 0]),
    // Parquet for Java, as in Spark, Hive and Flink. Text had no defined order until 1.10.
    ("parquet-mr", [1, 10]),
    // Arrow for Rust, and DataFusion, which puts its own name on the same writer. Earlier
    // versions left out nulls among a dictionary's values, among other faults.
    ("parquet-rs", [55, 0]),
    ("datafusion", [48, 0]),
];

/// `created_by` is as in `parquet-mr version 1.13.1 (build …)`.
pub(super) fn has_trusted_statistics(created_by: &str) -> bool {
    let Some((name, version)) = created_by.split_once(" version ") else { return false };
    let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(str::parse::<u32>);
    let (Some(Ok(major)), Some(Ok(minor))) = (numbers.next(), numbers.next()) else { return false };
    TRUSTED.iter().any(|(trusted, since)| *trusted == name && [major, minor] >= *since)
}
