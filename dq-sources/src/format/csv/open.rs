//! Opening one file: finding its layout, and leaving out its totals and its footer.

use dq_core::Result;

use super::file::CsvFile;
use super::footer;
use super::sniff::{Head, Layout};
use super::totals::{TotalsCandidate, TotalsMatch};
use crate::format::encoding::in_utf8;
use crate::options::{Header, TableOptions};
use crate::store::InputFile;

pub(super) fn open_file(input: InputFile, options: &TableOptions) -> Result<CsvFile> {
    let input = in_utf8(input, options)?;
    let head = Head::read(&input, options)?;
    let layout = Layout::of(&head)?;
    let header_encoding = simdutf8::compat::from_utf8(&head.bytes[..layout.data_start]).map(drop);

    let mut file = CsvFile::new(input, layout, options);
    if let Err(error) = header_encoding {
        return Err(file.not_utf8(error.valid_up_to() as u64));
    }
    file.end_before(file.input.len)?;
    if let Some(footer) = footer::find(&file, options)? {
        file.footer_lines = footer.lines;
        file.end_before(footer.start)?;
    }
    if options.header == Header::Detect {
        skip_leading_totals(&mut file, options)?;
    }
    Ok(file)
}

/// Statistical tables often have their totals first.
fn skip_leading_totals(file: &mut CsvFile, options: &TableOptions) -> Result<()> {
    let [line, neighbours @ ..] = file.layout.labelled_start.as_slice() else { return Ok(()) };
    let rows = file.data.end.min(line.bytes.end as u64)..file.data.end;
    let candidate = TotalsCandidate { line, neighbours, rows };
    if candidate.classify(file, options)? == TotalsMatch::Totals {
        file.data.start = candidate.rows.start;
        file.has_leading_totals = true;
    }
    Ok(())
}
