//! Join terms such as `code = ref`.

use std::fmt;

use dq_core::{Comparison, Error, Result};

use super::{Arg, quote_name};

/// A column of this table, an operator, and a column of the other.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Term {
    pub(crate) left: String,
    pub(crate) operator: Comparison,
    pub(crate) right: String,
}

impl Term {
    pub(crate) fn equal(left: &str, right: &str) -> Self {
        Self { left: left.to_owned(), operator: Comparison::Equal, right: right.to_owned() }
    }

    /// Reads `a = b`, a lone `a` for `a = a`, `{a: b}`, or a list of these.
    pub(crate) fn list(arg: &Arg) -> Result<Vec<Self>> {
        let invalid =
            |item: &Arg| Error::Invalid(format!("{item} is not a join term such as `code = ref`"));
        let mut terms = Vec::new();
        for item in arg.items() {
            match item {
                Arg::Text(text) => terms.push(Self::parse(text).ok_or_else(|| invalid(item))?),
                Arg::Map(pairs) => {
                    for (left, right) in pairs {
                        terms.push(Self::equal(left, right.text().ok_or_else(|| invalid(item))?));
                    }
                }
                _ => return Err(invalid(item)),
            }
        }
        if terms.is_empty() { Err(invalid(arg)) } else { Ok(terms) }
    }

    fn parse(text: &str) -> Option<Self> {
        let (left, rest) = name(text)?;
        if rest.is_empty() {
            return Some(Self::equal(&left, &left));
        }
        let (operator, rest) = Comparison::strip(rest)?;
        let (right, rest) = name(rest)?;
        rest.is_empty().then_some(Self { left, operator, right })
    }
}

/// A name in backticks, or whatever stands before an operator.
fn name(text: &str) -> Option<(String, &str)> {
    let text = text.trim();
    let Some(mut rest) = text.strip_prefix('`') else {
        let end = text
            .char_indices()
            .map(|(at, _)| at)
            .find(|at| Comparison::strip(&text[*at..]).is_some());
        let (name, rest) = text.split_at(end.unwrap_or(text.len()));
        return (!name.is_empty()).then(|| (name.trim_end().to_owned(), rest));
    };
    let mut name = String::new();
    loop {
        let (piece, after) = rest.split_once('`')?;
        name.push_str(piece);
        match after.strip_prefix('`') {
            Some(more) => (name, rest) = (name + "`", more),
            None => return Some((name, after.trim_start())),
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", quote_name(&self.left), self.operator, quote_name(&self.right))
    }
}
