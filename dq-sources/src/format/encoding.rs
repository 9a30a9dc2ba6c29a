//! Turning a text file in another encoding into UTF-8.

use std::io::{self, BufRead, Write};

use dq_core::{Error, Result};
use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::options::TableOptions;
use crate::store::InputFile;

/// `input`, or a copy in UTF-8 if it is in the encoding that was given or that its byte-order mark names.
pub(super) fn in_utf8(input: InputFile, options: &TableOptions) -> Result<InputFile> {
    let marked = Encoding::for_bom(&input.bytes(0, 3)?).map(|(encoding, _)| encoding);
    let Some(encoding) = marked.or(options.encoding).filter(|encoding| *encoding != UTF_8) else {
        return Ok(input);
    };
    let reader = input.reader()?;
    let mut invalid_line = None;
    let copy = input.decoded(|copy| {
        invalid_line = transcode(reader, encoding, copy)?;
        Ok(())
    })?;
    match invalid_line {
        None => Ok(copy),
        Some(line) => Err(Error::input(
            format!("{}, line {line}", input.name),
            format!(
                "the text is not valid {}; set `encoding` (--encoding) to the file's own, or save it again",
                encoding.name()
            ),
        )),
    }
}

/// Stops at the first invalid bytes, and gives their line. Replacing them would make different
/// values equal.
fn transcode(
    mut from: impl BufRead,
    encoding: &'static Encoding,
    to: &mut impl Write,
) -> io::Result<Option<usize>> {
    // The decoder turns the bytes that a Windows code page leaves undefined into control characters.
    let is_undefined = |c: char| encoding.is_single_byte() && ('\u{80}'..='\u{9f}').contains(&c);
    let mut decoder = encoding.new_decoder_with_bom_removal();
    let mut text = String::with_capacity(256 << 10);
    let mut line = 1;
    loop {
        let bytes = from.fill_buf()?;
        let is_last = bytes.is_empty();
        text.clear();
        let (result, read) =
            decoder.decode_to_string_without_replacement(bytes, &mut text, is_last);
        from.consume(read);
        let valid = text.split(is_undefined).next().unwrap_or_default();
        line += memchr::memchr_iter(b'\n', valid.as_bytes()).count();
        if valid.len() < text.len() || matches!(result, DecoderResult::Malformed(..)) {
            return Ok(Some(line));
        }
        to.write_all(text.as_bytes())?;
        if is_last && result == DecoderResult::InputEmpty {
            return Ok(None);
        }
    }
}
