//! Finding where fields and records end.
//!
//! A quote opens a field only at its start; elsewhere, as in `5" nail`, it is an ordinary
//! character. The vectorised splitter looks at 64 bytes at a time and assumes that there are no
//! such quotes. When it meets one it hands the whole block to the scalar splitter, which also
//! handles comments and escapes.

use memchr::memmem;
use multiversion::multiversion;
use wide::u8x16;

use super::dialect::Dialect;

/// The whole records at the start of some bytes.
#[derive(Debug, Default)]
pub(crate) struct Split {
    /// 0, and then the position after each field's separator or newline.
    pub(crate) bounds: Vec<u32>,
    pub(crate) records: usize,
    /// Where a quote opened a field that runs over a line break and has text after its closing quote.
    /// That is most likely a stray quote which has swallowed rows, so splitting stopped there.
    pub(crate) stray_quote: Option<usize>,
    pub(crate) quotes: QuoteUse,
}

/// What the vectorised splitter saw of quotes. Both fields are false if the scalar one was used.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct QuoteUse {
    /// Every quote is the first or the last byte of its field.
    pub(crate) are_only_at_edges: bool,
    pub(crate) hold_no_line_break: bool,
}

impl Split {
    /// Splits `bytes`, which are under 4 GB.
    pub(crate) fn fill(&mut self, bytes: &[u8], dialect: Dialect) {
        let bytes = &bytes[..memchr::memrchr(dialect.newline, bytes).map_or(0, |last| last + 1)];
        self.stray_quote = None;
        let is_simple = !has_comment_or_escape(bytes, dialect);
        match is_simple.then(|| vectorised(bytes, dialect, &mut self.bounds)).flatten() {
            Some(found) => (self.records, self.quotes) = found,
            None => self.fill_scalar(bytes, dialect),
        }
        while self
            .bounds
            .pop_if(|bound| *bound > 0 && bytes[*bound as usize - 1] != dialect.newline)
            .is_some()
        {}
    }

    /// The bytes that the records take up.
    pub(crate) fn len(&self) -> usize {
        self.bounds.last().map_or(0, |end| *end as usize)
    }

    pub(crate) fn fill_scalar(&mut self, bytes: &[u8], dialect: Dialect) {
        let Dialect { separator, newline, quote, .. } = dialect;
        self.bounds.clear();
        self.bounds.push(0);
        self.records = 0;
        self.quotes = QuoteUse::default();
        let mut at = 0;
        while at < bytes.len() {
            let starts_record = at == 0 || bytes[at - 1] == newline;
            let mut start = at;
            while dialect.padded && bytes.get(start) == Some(&b' ') {
                start += 1;
            }
            let end = if starts_record && dialect.comment == Some(bytes[at]) {
                memchr::memchr(newline, &bytes[at..]).map(|length| at + length)
            } else if bytes.get(start) == Some(&quote) {
                let Some(closed) = after_closing_quote(bytes, start, dialect) else { return };
                let Some(end) = find(bytes, closed, [separator, newline], dialect) else { return };
                let has_text_after = !bytes[closed..end].trim_ascii().is_empty();
                if has_text_after && bytes[start..closed].contains(&newline) {
                    self.stray_quote = Some(start);
                    return;
                }
                Some(end)
            } else {
                find(bytes, at, [separator, newline], dialect)
            };
            let Some(end) = end else { return };
            self.records += usize::from(bytes[end] == newline);
            at = end + 1;
            self.bounds.push(at as u32);
        }
    }
}

pub(super) fn has_comment_or_escape(bytes: &[u8], dialect: Dialect) -> bool {
    let starts_line = |mark: u8| {
        bytes.starts_with(&[mark]) || memmem::find(bytes, &[dialect.newline, mark]).is_some()
    };
    dialect.comment.is_some_and(starts_line)
        || (dialect.has_escapes
            && memchr::memchr_iter(b'\\', bytes).any(|at| dialect.is_escape(&bytes[at..])))
}

/// The first of the `wanted` bytes from `at` on that is not escaped.
fn find(bytes: &[u8], mut at: usize, wanted: [u8; 2], dialect: Dialect) -> Option<usize> {
    while !wanted.contains(bytes.get(at)?) || dialect.is_escape(&bytes[at..]) {
        at += if dialect.is_escape(&bytes[at..]) { 2 } else { 1 };
    }
    Some(at)
}

/// The position after the quote that closes the one at `start`. A doubled quote closes nothing.
pub(super) fn after_closing_quote(bytes: &[u8], start: usize, dialect: Dialect) -> Option<usize> {
    let mut at = start;
    while bytes.get(at) == Some(&dialect.quote) {
        at = find(bytes, at + 1, [dialect.quote; 2], dialect)? + 1;
    }
    Some(at)
}

#[inline(always)]
fn positions_of(block: &[u8; 64], byte: u8) -> u64 {
    let lanes = block.as_chunks::<16>().0.iter().rev();
    lanes.fold(0, |bits, lane| {
        bits << 16 | u64::from(u8x16::from_array(*lane).simd_eq(u8x16::splat(byte)).to_bitmask())
    })
}

/// Gives the number of records and the use of quotes, or `None` if a quote stands anywhere but at a field's edge.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
pub(super) fn vectorised(
    bytes: &[u8],
    dialect: Dialect,
    bounds: &mut Vec<u32>,
) -> Option<(usize, QuoteUse)> {
    let Dialect { separator, newline, quote, .. } = dialect;
    let (blocks, rest) = bytes.as_chunks::<64>();
    let mut last = [b'x'; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut count = 1;
    let mut records = 0;
    let mut doubled_quotes = 0;
    let mut quoted_newlines = 0;
    // State that carries over from one block of 64 bytes to the next.
    let mut in_quotes = 0u64;
    let mut may_open = 1u64;
    let mut just_closed = 0u64;
    let mut needs_newline = 0u64;

    for (index, block) in blocks.iter().chain([&last]).enumerate() {
        let real = if index < blocks.len() { u64::MAX } else { (1 << rest.len()) - 1 };
        let quotes = positions_of(block, quote);
        let mut newlines = positions_of(block, newline);
        let mut ends = (positions_of(block, separator) | newlines) & real;
        let mut closing = 0;
        if quotes | in_quotes | just_closed | needs_newline != 0 {
            let inside =
                [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ bits << shift)
                    ^ in_quotes;
            quoted_newlines |= newlines & inside;
            ends &= !inside;
            newlines &= !inside;
            closing = quotes & !inside;
            let opening = quotes & inside;
            doubled_quotes |= (closing << 1 | just_closed) & opening;
            let returns = (closing << 1 | just_closed) & !(ends | opening);
            let misplaced = (opening & !((ends | closing) << 1 | may_open))
                | ((returns << 1 | needs_newline) & !newlines);
            if misplaced != 0 || (returns != 0 && returns & !positions_of(block, b'\r') != 0) {
                return None;
            }
            in_quotes = ((inside as i64) >> 63) as u64;
            just_closed = closing >> 63;
            needs_newline = returns >> 63;
        }
        may_open = (ends | closing) >> 63;
        records += newlines.count_ones() as usize;

        if bounds.len() < count + 64 {
            bounds.resize(count + 4096, 0);
        }
        // Bounds are written eight at a time, even past the last one, to avoid a branch for each.
        let found = ends.count_ones() as usize;
        let base = (index * 64) as u32 + 1;
        for eight in bounds[count..count + 64].as_chunks_mut::<8>().0 {
            for bound in eight {
                *bound = base + ends.trailing_zeros();
                ends &= ends.wrapping_sub(1);
            }
            if ends == 0 {
                break;
            }
        }
        count += found;
    }
    bounds.truncate(count);
    bounds[0] = 0;
    let quotes = QuoteUse {
        are_only_at_edges: doubled_quotes == 0,
        hold_no_line_break: quoted_newlines == 0,
    };
    Some((records, quotes))
}
