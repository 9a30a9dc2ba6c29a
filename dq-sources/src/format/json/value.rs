//! One JSON value, parsed only as far as is needed, so that numbers keep every digit.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::tape::{Tape, Token};
use crate::typing::{Cell, CellKind};

/// The deepest nesting of arrays and objects in a row.
pub(super) const MAX_DEPTH: usize = 64;

/// Python writes these words, which are not valid JSON. Each is replaced before parsing by a number
/// that does not occur in real data.
pub(super) const NOT_FINITE: [(&str, &str); 3] =
    [("NaN", "0e999999"), ("Infinity", "1e999999"), ("-Infinity", "-1e999999")];

/// A well-formed value, as it was written.
#[derive(Clone, Copy)]
pub(super) struct Json<'a> {
    written: &'a str,
    /// The tokens inside it, if it is part of a [`Tape`].
    inside: Option<&'a [Token<'a>]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Null,
    Boolean,
    Number,
    Text,
    Array,
    Object,
}

/// The members of an object, in order and with any repeats.
#[derive(Default)]
pub(super) struct Members<'a>(pub(super) Vec<(Name<'a>, Json<'a>)>);

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Name<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

impl<'a> Json<'a> {
    /// The whole value that `tape` was made from.
    pub(super) fn of_tape(tape: &'a Tape<'a>) -> Option<Self> {
        Self::take(&mut tape.tokens())
    }

    /// Removes the first value from `tokens`, and returns it.
    fn take(tokens: &mut &'a [Token<'a>]) -> Option<Self> {
        let first = tokens.split_off_first()?;
        Some(Self { written: first.written, inside: tokens.split_off(..first.tokens_inside) })
    }

    /// Whether it is an array or an object whose contents cannot be read without a
    /// [`tape`](Self::tape).
    pub(super) fn needs_tape(self) -> bool {
        self.inside.is_none() && matches!(self.kind(), Kind::Array | Kind::Object)
    }

    pub(super) fn tape(self) -> Tape<'a> {
        Tape::of(self.written)
    }

    pub(super) fn kind(self) -> Kind {
        match self.written.as_bytes().first() {
            Some(b'n') | None => Kind::Null,
            Some(b't' | b'f') => Kind::Boolean,
            Some(b'"') => Kind::Text,
            Some(b'[') => Kind::Array,
            Some(b'{') => Kind::Object,
            Some(_) => Kind::Number,
        }
    }

    /// A string without its quotes and escapes, or any other value as it was written. A string with
    /// an invalid escape keeps its escapes.
    pub(super) fn text(self) -> Option<Cow<'a, str>> {
        let written = self.written;
        Some(match self.kind() {
            Kind::Null => return None,
            Kind::Text if written.contains('\\') => serde_json::from_str::<String>(written)
                .map_or(written[1..written.len() - 1].into(), Cow::from),
            Kind::Text => written[1..written.len() - 1].into(),
            _ => NOT_FINITE
                .iter()
                .find(|(_, number)| *number == written)
                .map_or(written, |(word, _)| word)
                .into(),
        })
    }

    pub(super) fn is_nan(self) -> bool {
        self.written == NOT_FINITE[0].1
    }

    pub(super) fn cell(self) -> Option<Cell<'a>> {
        let kind = if self.kind() == Kind::Text { CellKind::Text } else { CellKind::Native };
        Some(match self.text()? {
            Cow::Borrowed(text) => Cell::of_str(text, kind),
            Cow::Owned(text) => Cell::new(text.into_bytes().into(), kind),
        })
    }

    /// The items of an array on a tape. For an object, its keys and values in turn.
    pub(super) fn items(self) -> impl Iterator<Item = Json<'a>> {
        debug_assert!(!self.needs_tape());
        let mut tokens = self.inside.unwrap_or_default();
        std::iter::from_fn(move || Self::take(&mut tokens))
    }

    /// The members of an object on a tape.
    pub(super) fn members(self) -> serde_json::Result<Members<'a>> {
        let mut items = self.items();
        let mut members = Vec::new();
        while let (Some(key), Some(value)) = (items.next(), items.next()) {
            let name = match key.written.contains('\\') {
                true => serde_json::from_str(key.written)?,
                false => Name(key.text().unwrap_or_default()),
            };
            members.push((name, value));
        }
        Ok(Members(members))
    }
}

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry::<_, &RawValue>()? {
            self.0.push((name, Json { written: value.get(), inside: None }));
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn rebuilt(value: Json) -> Value {
        let text = value.text().unwrap_or("null".into());
        let whole = match value.kind() {
            Kind::Text => return Value::String(text.into_owned()),
            _ => serde_json::from_str(&text).unwrap(),
        };
        let from_parts: Value = match value.kind() {
            Kind::Array => value.items().map(rebuilt).collect(),
            Kind::Object => {
                let members = value.members().unwrap().0.into_iter();
                members.map(|(name, value)| (name.0, rebuilt(value))).collect()
            }
            _ => return whole,
        };
        assert_eq!(from_parts, whole);
        whole
    }

    #[test]
    fn finds_what_serde_json_does() {
        let texts = [
            "[]",
            "{ }",
            r#"[1,-2.5e+3 , true,null,[[],{}],"",false]"#,
            r#"{"a\"]":{"\\":["}\\\"","é,:"],"\u00e9":{"c":[0]}},"d":1}"#,
            "{\r\n\t\"a\" : [ 1\n, { \"b\" : null\t} ] }",
        ];
        for text in texts {
            let expected: Value = serde_json::from_str(text).unwrap();
            assert_eq!(rebuilt(Json::of_tape(&Tape::of(text)).unwrap()), expected, "{text}");
        }
    }
}
