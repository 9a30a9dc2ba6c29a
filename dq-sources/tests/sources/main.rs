//! Tests of the readers: files keep every value, every null and just their rows, or are refused.

mod compressed;
mod csv;
#[cfg(target_os = "linux")]
mod faults;
mod json;
mod layouts;
#[cfg(unix)]
mod listings;
mod nulls;
mod numbers;
mod parquet_layouts;
mod parquet_writers;
mod support;
mod times;
#[cfg(feature = "excel")]
mod workbooks;
