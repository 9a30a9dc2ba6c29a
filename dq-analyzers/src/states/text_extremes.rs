use arrow::array::Array;
use dq_core::names::excerpt;
use dq_core::text::{Spelling, TextKind};
use dq_core::{Analyzer, Error, Message, Result, State, Tz, Value, Values};
use serde::{Deserialize, Serialize};

use super::Extremes;

/// The extremes of text by the values that it holds.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TextExtremes {
    values: Extremes,
    /// The same as dates, which serve unless some value has a time of day.
    dates: Extremes,
    has_clock: bool,
    /// The first text of each kind that was seen.
    examples: Vec<Example>,
}

#[derive(Serialize, Deserialize)]
struct Example {
    kind: Option<TextKind>,
    is_readable: bool,
    text: String,
}

impl TextExtremes {
    /// The extremes, or `None` if all the text is plain. Text of several kinds is an error.
    pub(crate) fn by_value(&self, column: &str) -> Result<Option<&Extremes>> {
        let Some(kind) = self.examples.iter().find_map(|example| example.kind) else {
            return Ok(None);
        };
        let is_stray = |example: &&Example| example.kind != Some(kind) || !example.is_readable;
        if let Some(stray) = self.examples.iter().find(is_stray) {
            let problem = Message::from("is text that cannot be ordered by value: ")
                + Message::data(crate::spec::quote_text(&excerpt(&stray.text)), "a value")
                + format!(
                    " is not {}; declare its type, filter such rows out, or give `as_text=true` \
                     to order it by its characters",
                    kind.description()
                );
            return Err(Error::in_column(column, problem));
        }
        Ok(Some(if kind == TextKind::Time && !self.has_clock { &self.dates } else { &self.values }))
    }

    fn note(&mut self, kind: Option<TextKind>, is_readable: bool, text: &str) {
        let is_alike = |known: &Example| known.kind == kind && known.is_readable == is_readable;
        if !self.examples.iter().any(is_alike) {
            self.examples.push(Example { kind, is_readable, text: text.to_owned() });
        }
    }
}

impl State for TextExtremes {
    fn merge(&mut self, other: Self) -> Result<()> {
        self.has_clock |= other.has_clock;
        for example in &other.examples {
            self.note(example.kind, example.is_readable, &example.text);
        }
        self.values.merge(other.values)?;
        self.dates.merge(other.dates)
    }
}

/// Finds [`TextExtremes`].
pub(crate) struct FindTextExtremes {
    /// That of times that name none.
    pub(crate) zone: Tz,
    pub(crate) spelling: Spelling,
}

impl Analyzer for FindTextExtremes {
    type State = TextExtremes;

    fn identity(&self) -> String {
        "extremes by value".into()
    }

    fn empty(&self) -> TextExtremes {
        TextExtremes::default()
    }

    fn update(&self, state: &mut TextExtremes, values: &Values) -> Result<()> {
        let only = |value: Value| Extremes { min: value.clone(), max: value, nulls: 0 };
        let texts = values.text()?;
        for text in (0..texts.len()).map(|index| texts.value(index)) {
            let kind = self.spelling.kind(text);
            let value = kind.and_then(|kind| self.spelling.read(kind, text, self.zone));
            state.note(kind, value.is_some(), text);
            let Some(value) = value else { continue };
            state.values.merge(only(value))?;
            if kind == Some(TextKind::Time) && !state.has_clock {
                match self.spelling.time(text).filter(|time| !time.has_clock) {
                    Some(day) => {
                        let days = day.local.div_euclid(dq_core::text::DAY);
                        state.dates.merge(only(Value::Date(days as i32)))?;
                    }
                    None => state.has_clock = true,
                }
            }
        }
        Ok(())
    }
}
