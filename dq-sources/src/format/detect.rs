//! Telling each file's format from its content, its name and the files beside it.

use std::collections::HashSet;

use dq_core::Result;

use super::compression::decompressed;
use crate::parallel::try_each;
use crate::snapshot::{DataFile, FileFormat, format_by_name};
use crate::store::InputFile;

/// How many bytes are read to detect a file's format.
pub(super) const START_BYTES: usize = 256;

/// Each of `files`, decompressed, with its format if it holds a table.
pub(super) fn detect_all(files: &[DataFile]) -> Result<Vec<(Option<FileFormat>, InputFile)>> {
    let mut detected = try_each(files, detect)?;
    detect_by_neighbours(&mut detected)?;
    Ok(detected)
}

/// Whether a file is remote and named as Parquet. Its name is then trusted, which saves a request.
pub(super) fn is_remote_parquet(input: &InputFile) -> bool {
    input.is_remote() && format_by_name(&input.name) == (Some(FileFormat::Parquet), false)
}

fn detect(file: &DataFile) -> Result<(Option<FileFormat>, InputFile)> {
    let mut input = file.input.clone();
    if is_remote_parquet(&input) {
        return Ok((Some(FileFormat::Parquet), input));
    }
    let mut start = input.bytes(0, START_BYTES)?;
    if let Some(content) = decompressed(&input, &start)? {
        start = content.bytes(0, START_BYTES)?;
        input = content;
    }
    Ok((format_of(file, &input, &start)?, input))
}

/// The file's format, if it holds a table. `start` is the first bytes of its decompressed content.
pub(super) fn format_of(
    file: &DataFile,
    input: &InputFile,
    start: &[u8],
) -> Result<Option<FileFormat>> {
    let (named, is_compressed) = format_by_name(&file.input.name);
    // In a `key=value` folder any file is data, as is one that is named as Hive and Hadoop do.
    let name = file.file_name();
    let starts_with_number = name.bytes().take(6).all(|byte| byte.is_ascii_digit());
    let is_numbered = name.starts_with("part-")
        || (starts_with_number && name.contains('_') && !name.contains('.'));
    let is_data = file.is_named || is_compressed || is_numbered || !file.folders.is_empty();
    let text = if starts_as_json(start) { FileFormat::Json } else { FileFormat::Csv };
    Ok(match (format_by_content(input, start)?, named) {
        (_, Some(FileFormat::Unsupported)) => named,
        (Some(FileFormat::Workbook), None) if !is_data => None,
        (found, _) => found.or(named).or(is_data.then_some(text)),
    })
}

fn format_by_content(input: &InputFile, start: &[u8]) -> Result<Option<FileFormat>> {
    Ok(match start {
        // A page header follows the magic bytes, so a truncated file is still recognised.
        [b'P', b'A', b'R', b'1', 0x15, ..] => Some(FileFormat::Parquet),
        [b'P', b'A', b'R', b'1', ..] if input.bytes(input.len - 4, 4)? == b"PAR1" => {
            Some(FileFormat::Parquet)
        }
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xFF, 0xFF, 0xFF, 0xFF, ..] => {
            Some(FileFormat::Arrow)
        }
        [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => Some(FileFormat::Workbook),
        [b'O', b'b', b'j', 1, ..]
        | [b'O', b'R', b'C', ..0x20, ..]
        | [0xFD, b'7', b'z', ..]
        | [b'B', b'Z', b'h', _, b'1', b'A', ..] => Some(FileFormat::Unsupported),
        _ => None,
    })
}

/// Whether a file starts like JSON rows.
fn starts_as_json(start: &[u8]) -> bool {
    let mut marks = start
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(start)
        .iter()
        .filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{' | b']'))
    )
}

/// Gives a format to each unrecognised file that has the same header as one of the table's CSV
/// files, or that is JSON in a table of JSON files.
fn detect_by_neighbours(found: &mut [(Option<FileFormat>, InputFile)]) -> Result<()> {
    const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
    if found.iter().all(|(format, _)| format.is_some()) {
        return Ok(());
    }
    let header = |start: &[u8]| -> Vec<u8> {
        let text = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start).iter();
        let line = text.take(START_BYTES - BYTE_ORDER_MARK.len());
        line.take_while(|byte| !b"\r\n".contains(byte)).map(u8::to_ascii_lowercase).collect()
    };
    let of_format = |wanted| found.iter().filter(move |(format, _)| *format == Some(wanted));
    let has_json = of_format(FileFormat::Json).next().is_some();
    let csv_files: Vec<_> = of_format(FileFormat::Csv).collect();
    let headers = try_each(csv_files, |(_, input)| Ok(header(&input.bytes(0, START_BYTES)?)))?;
    let headers: HashSet<_> = headers.into_iter().filter(|header| !header.is_empty()).collect();
    for (format, input) in found.iter_mut().filter(|(format, _)| format.is_none()) {
        let start = input.bytes(0, START_BYTES)?;
        if headers.contains(&header(&start)) {
            *format = Some(FileFormat::Csv);
        } else if has_json && starts_as_json(&start) {
            *format = Some(FileFormat::Json);
        }
    }
    Ok(())
}
