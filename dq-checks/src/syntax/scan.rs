//! Quotes and brackets, which hide what is inside them from the rest of a rule line.

use dq_core::names::excerpt;
use dq_core::{Error, Result};

use crate::limits::MAX_BRACKET_DEPTH;

const QUOTES: [char; 3] = ['\'', '"', '`'];

/// Splits quoted text off the start of `text`. Inside, a doubled quote is one, and a backslash is itself.
pub(super) fn quoted(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|first| QUOTES.contains(first))?;
    let (mut inside, mut rest) = (String::new(), &text[1..]);
    loop {
        let (piece, after) = rest.split_once(quote)?;
        inside.push_str(piece);
        let Some(more) = after.strip_prefix(quote) else { return Some((inside, after)) };
        inside.push(quote);
        rest = more;
    }
}

/// The inside of `text`, if all of it is one piece of quoted text.
pub(super) fn wholly_quoted(text: &str) -> Option<String> {
    quoted(text).filter(|(_, rest)| rest.is_empty()).map(|(inside, _)| inside)
}

/// The characters of `text` that are outside all quotes and brackets, with their positions. The
/// outermost brackets themselves are among them.
pub(super) fn top_level(text: &str) -> Result<Vec<(usize, char)>> {
    let unclosed = |at: usize| {
        Error::Invalid(format!(
            "the {} in `{}` is never closed",
            &text[at..=at],
            excerpt(&text[at..])
        ))
    };
    let (mut found, mut open, mut at) = (Vec::new(), Vec::new(), 0);
    while let Some(next) = text[at..].chars().next() {
        match next {
            _ if QUOTES.contains(&next) => {
                at = text.len() - quoted(&text[at..]).ok_or_else(|| unclosed(at))?.1.len();
                continue;
            }
            ')' | ']' | '}'
                if !open.pop().is_some_and(|(_, opening)| {
                    matches!((opening, next), ('(', ')') | ('[', ']') | ('{', '}'))
                }) =>
            {
                return Err(Error::Invalid(format!(
                    "the {next} in `{}` closes nothing",
                    excerpt(text)
                )));
            }
            _ => {}
        }
        if open.is_empty() {
            found.push((at, next));
        }
        if matches!(next, '(' | '[' | '{') {
            open.push((at, next));
        }
        if open.len() > MAX_BRACKET_DEPTH {
            return Err(Error::Limit(format!(
                "brackets are nested deeper than the limit of {MAX_BRACKET_DEPTH}"
            )));
        }
        at += next.len_utf8();
    }
    open.first().map_or(Ok(found), |(at, _)| Err(unclosed(*at)))
}

/// `text` split at its top-level commas. Empty text has no items.
pub(super) fn split_at_commas(text: &str) -> Result<Vec<&str>> {
    let commas = top_level(text)?.into_iter().filter(|(_, found)| *found == ',').map(|(at, _)| at);
    let mut start = 0;
    let mut items: Vec<_> = commas
        .chain([text.len()])
        .map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim())
        .collect();
    items.pop_if(|last| last.is_empty());
    if items.contains(&"") {
        Err(Error::Invalid(format!("there is nothing between two commas in `{}`", excerpt(text))))
    } else {
        Ok(items)
    }
}

pub(super) fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// What follows `word`, if `text` starts with it in any letter case.
pub(super) fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    (start.eq_ignore_ascii_case(word) && !rest.starts_with(is_word_part)).then(|| rest.trim_start())
}

/// Where `word` stands on its own in `text`, outside quotes and brackets.
pub(super) fn top_level_words(text: &str, word: &str) -> Result<Vec<usize>> {
    let stands_alone = |at: &usize| {
        !text[..*at].ends_with(|c| is_word_part(c) || c == '.')
            && after_word(&text[*at..], word).is_some()
    };
    Ok(top_level(text)?.into_iter().map(|(at, _)| at).filter(stands_alone).collect())
}
