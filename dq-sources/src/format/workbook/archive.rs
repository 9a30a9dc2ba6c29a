//! Checks on a workbook's zip archive that calamine does not make.

use std::io::{self, Cursor, Read};

use dq_core::{Error, Result};
use memchr::memmem;
use zip::ZipArchive;

use crate::format::compression::{MAX_EXPANSION, max_decompressed};
use crate::store::InputFile;

pub(super) const FORMAT: &str = "a workbook";

/// Reads every entry to its end, which verifies its checksum. calamine stops at the last cell, and
/// so would accept damaged values.
pub(super) fn verify(input: &InputFile, content: &[u8]) -> Result<()> {
    // An .xls file is not a zip archive, and calamine reports a file that is not a workbook.
    let Ok(mut archive) = ZipArchive::new(Cursor::new(content)) else { return Ok(()) };
    let mut room = max_decompressed(input.len);
    for index in 0..archive.len() {
        room -= input.guarded(FORMAT, || {
            io::copy(&mut archive.by_index(index)?.take(room), &mut io::sink())
        })?;
        if room == 0 {
            return Err(Error::Limit(format!(
                "{} decompresses to more than the limit of {MAX_EXPANSION} times its size",
                input.name
            )));
        }
    }
    Ok(())
}

/// Whether the writer left its formulas for a spreadsheet program to compute. XlsxWriter and its like
/// then store 0 for each of them.
pub(super) fn awaits_calculation(content: &[u8]) -> bool {
    /// Larger than any real `workbook.xml`, even with thousands of sheets and names.
    const MAX_BYTES: u64 = 64 << 20;
    let settings = || -> io::Result<Vec<u8>> {
        let mut archive = ZipArchive::new(Cursor::new(content))?;
        let mut xml = Vec::new();
        archive.by_name("xl/workbook.xml")?.take(MAX_BYTES).read_to_end(&mut xml)?;
        Ok(xml)
    };
    let marks = [r#"fullCalcOnLoad="1""#, r#"fullCalcOnLoad="true""#, r#"calcOnSave="0""#];
    let xml = settings().unwrap_or_default();
    marks.iter().any(|mark| memmem::find(&xml, mark.as_bytes()).is_some())
}
