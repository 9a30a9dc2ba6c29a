//! What a file's extension says about its format.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileFormat {
    Parquet,
    Csv,
    Json,
    Arrow,
    Workbook,
    /// A table format or a codec that dq cannot read. It is an error, since skipping it would drop
    /// rows.
    Unsupported,
}

/// The format that a name's extension gives, and whether a codec's extension follows it.
pub(crate) fn format_by_name(name: &str) -> (Option<FileFormat>, bool) {
    let name = name.to_lowercase();
    let decompressed =
        [".gz", ".gzip", ".zst", ".zstd"].iter().find_map(|ending| name.strip_suffix(ending));
    let plain = decompressed.unwrap_or(&name);
    // A file that was rotated or downloaded twice has a number after its extension.
    let unnumbered = plain.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('.');
    let format = match unnumbered.unwrap_or(plain).rsplit_once('.').unwrap_or_default().1 {
        "parquet" | "parq" | "pq" => Some(FileFormat::Parquet),
        "csv" | "tsv" | "tab" | "psv" => Some(FileFormat::Csv),
        "json" | "jsonl" | "ndjson" => Some(FileFormat::Json),
        "arrow" | "arrows" | "feather" | "ipc" => Some(FileFormat::Arrow),
        "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Some(FileFormat::Workbook),
        "orc" | "avro" | "zip" | "bz2" | "xz" | "lz4" | "snappy" | "tar" | "tgz" => {
            Some(FileFormat::Unsupported)
        }
        _ => None,
    };
    (format, decompressed.is_some())
}

pub(super) fn is_named_as_table(name: &str) -> bool {
    format_by_name(name) != (None, false)
}
