//! Messages that keep quoted data in parts of its own, so that it can be redacted.

use std::collections::HashMap;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use super::names::excerpt;

/// A message that can be given with or without the cells that it quotes.
///
/// It does not implement `Display`, so that nobody flattens one without choosing which.
///
/// ```
/// use dq_core::Message;
///
/// let message = Message::from("line 3 holds ") + Message::cell("n/a") + ", which is not a number";
/// assert_eq!(message.in_full(), "line 3 holds `n/a`, which is not a number");
/// assert_eq!(message.redacted(), "line 3 holds a value, which is not a number");
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message(Vec<Part>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
enum Part {
    Text(String),
    Data { text: String, placeholder: String },
}

impl Message {
    /// The start of a cell, in backticks.
    pub fn cell(value: &str) -> Self {
        Self::data(format!("`{}`", excerpt(value)), "a value")
    }

    /// Any `text` that is or may quote data, with the `placeholder` that redaction leaves of it.
    pub fn data(text: impl Into<String>, placeholder: impl Into<String>) -> Self {
        Self(vec![Part::Data { text: text.into(), placeholder: placeholder.into() }])
    }

    /// The text with what it quotes.
    pub fn in_full(&self) -> String {
        let texts = self.0.iter().map(|(Part::Text(text) | Part::Data { text, .. })| text.as_str());
        texts.collect()
    }

    /// The text with a placeholder for whatever it quotes.
    pub fn redacted(&self) -> String {
        let texts = self.0.iter().map(|part| match part {
            Part::Text(text) => text.as_str(),
            Part::Data { placeholder, .. } => placeholder.as_str(),
        });
        texts.collect()
    }

    /// What it quotes.
    pub fn quotes(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| match part {
            Part::Text(_) => None,
            Part::Data { text, .. } => Some(text.as_str()),
        })
    }

    /// Whether it quotes anything.
    pub fn quotes_data(&self) -> bool {
        self.quotes().next().is_some()
    }
}

#[doc(hidden)]
impl Message {
    /// The entries of a field's metadata that hold this under `key`, whose own value is plain text.
    pub fn to_metadata(&self, key: &str) -> HashMap<String, String> {
        let mut metadata = HashMap::from([(key.to_owned(), self.in_full())]);
        if self.quotes_data() {
            metadata.insert(parts_key(key), serde_json::to_string(self).unwrap_or_default());
        }
        metadata
    }

    /// The message under `key` in the metadata of `field`.
    pub fn from_metadata(field: &arrow::datatypes::Field, key: &str) -> Option<Self> {
        let text = field.metadata().get(key)?;
        let parts = field.metadata().get(&parts_key(key));
        let parsed = parts.and_then(|parts| serde_json::from_str(parts).ok());
        Some(parsed.unwrap_or_else(|| text.as_str().into()))
    }
}

fn parts_key(key: &str) -> String {
    format!("{key}.parts")
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl<T: Into<Message>> Add<T> for Message {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

#[cfg(test)]
mod tests {
    use arrow::datatypes::{DataType, Field};

    use super::*;

    #[test]
    fn a_cell_that_reads_like_a_message_is_redacted_also_after_a_stay_in_metadata() {
        let message = Message::from("it holds ") + Message::cell("a`, and `b\n") + "; fix it";
        let field = Field::new("x", DataType::Utf8, true).with_metadata(message.to_metadata("why"));
        let loaded = Message::from_metadata(&field, "why").unwrap();
        assert_eq!(loaded.in_full(), "it holds `a`, and `b\n`; fix it");
        assert_eq!(loaded.redacted(), "it holds a value; fix it");
    }
}
