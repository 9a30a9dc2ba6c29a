//! `min` and `max` of text. Text that spells numbers, dates or times is ordered by value.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue, internal_err};
use datafusion::logical_expr::{Accumulator, AggregateUDF, Volatility, create_udaf};
use dq_core::names::excerpt;
use dq_core::text::{Spelling, TextKind};
use dq_core::{Error, Message, Tz, Value};

use crate::errors::external;

pub(crate) fn function(is_max: bool, zone: Tz, spelling: Spelling) -> AggregateUDF {
    let wanted = if is_max { Ordering::Greater } else { Ordering::Less };
    create_udaf(
        if is_max { "max_of_text" } else { "min_of_text" },
        vec![DataType::Utf8],
        Arc::new(DataType::Utf8),
        Volatility::Immutable,
        Arc::new(move |_| {
            Ok(Box::new(Extreme {
                wanted,
                zone,
                spelling: spelling.clone(),
                by_kind: Default::default(),
                as_text: None,
            }))
        }),
        Arc::new(
            [DataType::Utf8, DataType::UInt64]
                .iter()
                .cycle()
                .take(2 * KIND_NAMES.len())
                .cloned()
                .chain([DataType::Utf8])
                .collect(),
        ),
    )
}

/// The kinds of value that a text can hold. The last is for everything else.
const KIND_NAMES: [&str; 5] = ["numbers", "dates", "times", "ambiguous values", "words"];
const NUMBER: usize = 0;
const DATE: usize = 1;
const TIME: usize = 2;
const UNREADABLE: usize = 3;
const WORD: usize = 4;

#[derive(Debug, Default)]
struct KindExtreme {
    count: u64,
    /// The extreme so far, by value and then by text.
    extreme: Option<(Value, String)>,
}

#[derive(Debug)]
struct Extreme {
    wanted: Ordering,
    zone: Tz,
    spelling: Spelling,
    by_kind: [KindExtreme; KIND_NAMES.len()],
    /// The extreme in the order of characters.
    as_text: Option<String>,
}

impl Extreme {
    fn read(&self, text: &str) -> (usize, Value) {
        let kind = self.spelling.kind(text).filter(|kind| *kind != TextKind::Month);
        let Some(kind) = kind else { return (WORD, Value::Null) };
        match self.spelling.read(kind, text, self.zone) {
            Some(Value::Timestamp(instant)) => (DATE, Value::Integer(instant)),
            Some(Value::Duration(length)) => (TIME, Value::Integer(length)),
            Some(number) => (NUMBER, number),
            None => (UNREADABLE, Value::Null),
        }
    }

    fn add(&mut self, text: &str, count: u64) {
        if self.as_text.as_deref().is_none_or(|best| text.cmp(best) == self.wanted) {
            self.as_text = Some(text.to_owned());
        }
        let (index, value) = self.read(text);
        let kind = &mut self.by_kind[index];
        kind.count += count;
        let is_better = kind.extreme.as_ref().is_none_or(|(best, best_text)| {
            let by_value = match (&value, best) {
                (Value::Integer(value), Value::Integer(best)) => value.cmp(best),
                _ => value.to_decimal().cmp(&best.to_decimal()),
            };
            by_value.then_with(|| text.cmp(best_text)) == self.wanted
        });
        if is_better {
            kind.extreme = Some((value, text.to_owned()));
        }
    }

    /// The result loses its column's spelling, so it is refused if that would change its meaning.
    fn result(&self, extreme: Option<String>) -> Result<ScalarValue> {
        if let Some(text) = &extreme
            && let Some(kind) = self.spelling.kind(text)
            && let Some(without_spelling) =
                TextKind::of(text).and_then(|kind| kind.read(text, self.zone))
            && self.spelling.read(kind, text, self.zone) != Some(without_spelling)
        {
            let problem = " would lose its table's `decimal` or `date_format` as the `min` or `max` of text; cast the column to a number or a date";
            let text = Message::data(format!("'{}'", excerpt(text)), "a value");
            return Err(external(Error::data(text + problem)));
        }
        Ok(ScalarValue::Utf8(extreme))
    }

    fn text_of(&self, kind: usize) -> Option<String> {
        self.by_kind[kind].extreme.as_ref().map(|(_, text)| text.clone())
    }
}

impl Accumulator for Extreme {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        values[0].as_string::<i32>().iter().flatten().for_each(|text| self.add(text, 1));
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let count = |kind: usize| self.by_kind[kind].count;
        let total: u64 = self.by_kind.iter().map(|kind| kind.count).sum();
        if 2 * count(WORD) > total || total == 0 {
            return Ok(ScalarValue::Utf8(self.as_text.clone()));
        }
        let (_, usual) = (count(NUMBER), NUMBER).max((count(DATE), DATE)).max((count(TIME), TIME));
        let mut others = (0..KIND_NAMES.len()).filter(|kind| *kind != usual);
        match others.find_map(|kind| self.text_of(kind)) {
            None => self.result(self.text_of(usual)),
            Some(stray) => {
                let problem = format!(
                    " cannot be ordered {} for `min` or `max`; convert the text with cast or to_date, or cast it to string to order it as text",
                    if count(usual) == 0 {
                        "by value".into()
                    } else {
                        format!("among {}", KIND_NAMES[usual])
                    },
                );
                let stray = Message::data(format!("'{}'", excerpt(&stray)), "a value");
                Err(external(Error::data(stray + problem)))
            }
        }
    }

    fn size(&self) -> usize {
        let texts = self.by_kind.iter().flat_map(|kind| &kind.extreme).map(|(_, text)| text);
        size_of::<Self>() + texts.chain(&self.as_text).map(String::capacity).sum::<usize>()
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let by_kind = (0..KIND_NAMES.len()).flat_map(|kind| {
            [ScalarValue::Utf8(self.text_of(kind)), self.by_kind[kind].count.into()]
        });
        Ok(by_kind.chain([ScalarValue::Utf8(self.as_text.clone())]).collect())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        let (by_kind, [as_text]) = states.as_chunks::<2>() else {
            return internal_err!("the state of `min` or `max` has the wrong shape");
        };
        for [texts, counts] in by_kind {
            let counts = counts.as_primitive::<arrow::datatypes::UInt64Type>().values();
            for (text, count) in texts.as_string::<i32>().iter().zip(counts) {
                text.into_iter().for_each(|text| self.add(text, *count));
            }
        }
        as_text.as_string::<i32>().iter().flatten().for_each(|text| self.add(text, 0));
        Ok(())
    }
}
