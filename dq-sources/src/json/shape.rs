//! What the values under one key have been, and the type that holds them all.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, TimeUnit};
use dq_core::schema::{MOSTLY_TYPED, WHY_TEXT};
use dq_core::text::{self, TextClass, number_shape};

use super::value::{Json, Kind, Members};
use crate::TableOptions;
use crate::csv::{is_null, read_time};

/// Objects with more keys than this are maps, not records.
pub(super) const MOST_KEYS: usize = 10_000;

const BOOLEAN: u16 = 1;
const INTEGER: u16 = 1 << 1;
/// Past 64 bits.
const WIDE: u16 = 1 << 2;
const FRACTION: u16 = 1 << 3;
const DATE: u16 = 1 << 4;
const CLOCK: u16 = 1 << 5;
const ZONE: u16 = 1 << 6;
const NANOSECONDS: u16 = 1 << 7;
const TEXT: u16 = 1 << 8;
const ARRAY: u16 = 1 << 9;
const OBJECT: u16 = 1 << 10;
const NUMBERS: u16 = INTEGER | WIDE | FRACTION;
const TIMES: u16 = DATE | CLOCK | ZONE | NANOSECONDS;

#[derive(Default)]
pub(super) struct Shape {
    seen: u16,
    /// Text such as `NA`, which is null unless the column is text.
    has_null_words: bool,
    typed: u64,
    texts: u64,
    /// The first value that is just text, and where it is.
    first_text: Option<(String, String)>,
    item: Option<Box<Shape>>,
    pub(super) members: Vec<(String, Shape)>,
    by_name: HashMap<String, usize, foldhash::fast::RandomState>,
    /// How many objects it has seen, and the last of its parent's that it was in.
    objects: u64,
    last_in: u64,
}

impl Shape {
    /// `place` says where the row is.
    pub(super) fn observe_members(
        &mut self,
        members: &Members,
        place: &dyn Fn() -> String,
        options: &TableOptions,
    ) -> Result<(), String> {
        self.objects += 1;
        for (position, (name, value)) in members.0.iter().enumerate() {
            let is_in_order = self.members.get(position).is_some_and(|(known, _)| *known == name.0);
            let Some(index) = is_in_order.then_some(position).or_else(|| self.index(&name.0))
            else {
                continue;
            };
            let member = &mut self.members[index].1;
            if std::mem::replace(&mut member.last_in, self.objects) == self.objects {
                return Err(format!(
                    "the key `{}` is in one object twice; keep one of its values",
                    name.0
                ));
            }
            member.observe(*value, place, options)?;
        }
        Ok(())
    }

    fn index(&mut self, name: &str) -> Option<usize> {
        if !self.by_name.contains_key(name) && self.members.len() <= MOST_KEYS {
            self.by_name.insert(name.to_owned(), self.members.len());
            self.members.push((name.to_owned(), Self::default()));
        }
        self.by_name.get(name).copied()
    }

    fn observe(
        &mut self,
        value: Json,
        place: &dyn Fn() -> String,
        options: &TableOptions,
    ) -> Result<(), String> {
        let written = || value.text().unwrap_or_default();
        let kind = match value.kind() {
            Kind::Null => return Ok(()),
            Kind::Boolean => BOOLEAN,
            Kind::Number => match written() {
                digits if digits.parse::<i64>().is_ok() => INTEGER,
                digits
                    if digits.len() <= 38
                        && number_shape(digits.as_bytes())
                            .is_some_and(|shape| shape.is_integral) =>
                {
                    WIDE
                }
                _ => FRACTION,
            },
            Kind::Text if self.seen & TEXT != 0 && self.typed == 0 => TEXT,
            Kind::Text if is_null(written().trim_ascii().as_bytes(), options) => {
                self.has_null_words = true;
                return Ok(());
            }
            Kind::Text => match read_time(
                written().trim_ascii().as_bytes(),
                None,
                options.date_format.as_ref(),
            ) {
                Some(time) if time.has_clock => {
                    CLOCK
                        | (u16::from(time.offset.is_some()) * ZONE)
                        | (u16::from(time.local % 1000 != 0) * NANOSECONDS)
                }
                Some(_) => DATE,
                None => TEXT,
            },
            Kind::Array => {
                let item = self.item.get_or_insert_default();
                value
                    .items()
                    .map_err(|error| error.to_string())?
                    .into_iter()
                    .try_for_each(|value| item.observe(value, place, options))?;
                ARRAY
            }
            Kind::Object => self
                .observe_members(
                    &value.members().map_err(|error| error.to_string())?,
                    place,
                    options,
                )
                .map(|()| OBJECT)?,
        };
        self.seen |= kind;
        if kind == TEXT {
            self.texts += 1;
            self.first_text.get_or_insert_with(|| (dq_core::names::excerpt(&written()), place()));
        } else {
            self.typed += 1;
        }
        Ok(())
    }

    pub(super) fn merge(&mut self, later: Self) {
        self.seen |= later.seen;
        self.has_null_words |= later.has_null_words;
        self.typed += later.typed;
        self.texts += later.texts;
        self.first_text = self.first_text.take().or(later.first_text);
        later.item.into_iter().for_each(|item| self.item.get_or_insert_default().merge(*item));
        for (name, member) in later.members {
            self.index(&name)
                .into_iter()
                .zip([member])
                .for_each(|(index, member)| self.members[index].1.merge(member));
        }
    }

    /// Whether its members look like a table's columns or hold its rows, and are not one row's cells.
    pub(super) fn wraps_a_table(&self) -> bool {
        let holds_rows = |shape: &Shape| {
            shape.item.as_ref().is_some_and(|item| item.seen & (OBJECT | ARRAY) != 0)
        };
        let mut shapes = self.members.iter().map(|(_, shape)| shape);
        shapes.clone().any(holds_rows) || shapes.all(|shape| shape.seen & (OBJECT | ARRAY) != 0)
    }

    /// A declared timestamp is as fine as its values, and has a zone if they do.
    pub(super) fn timestamp(&self) -> DataType {
        let unit =
            if self.seen & NANOSECONDS == 0 { TimeUnit::Microsecond } else { TimeUnit::Nanosecond };
        DataType::Timestamp(unit, (self.seen & ZONE != 0).then(|| "UTC".into()))
    }

    pub(super) fn field(&self, name: &str, options: &TableOptions) -> Field {
        let only = |kinds: u16| self.seen != 0 && self.seen & !kinds == 0;
        let data_type = match &self.item {
            _ if self.seen == 0 && !self.has_null_words => DataType::Null,
            _ if only(BOOLEAN) => DataType::Boolean,
            _ if only(INTEGER) => DataType::Int64,
            _ if only(INTEGER | WIDE) => DataType::Decimal128(38, 0),
            _ if only(NUMBERS) => DataType::Float64,
            _ if only(DATE) => DataType::Date32,
            _ if only(TIMES) => self.timestamp(),
            Some(item) if only(ARRAY) => DataType::List(Arc::new(Field::new_list_field(
                item.field("", options).data_type().clone(),
                true,
            ))),
            _ if only(OBJECT) && (1..=MOST_KEYS).contains(&self.members.len()) => DataType::Struct(
                self.members.iter().map(|(name, shape)| shape.field(name, options)).collect(),
            ),
            _ => {
                return Field::new(name, DataType::Utf8, true)
                    .with_metadata(self.why_text(options));
            }
        };
        Field::new(name, data_type, true)
    }

    fn why_text(&self, options: &TableOptions) -> HashMap<String, String> {
        let Some((value, place)) = &self.first_text else {
            return HashMap::from_iter((self.typed > 0).then(|| {
                (WHY_TEXT.to_owned(), "its values are of several JSON types".to_owned())
            }));
        };
        let why = match text::classify(value) {
            TextClass::Integral | TextClass::Fractional | TextClass::Boolean => {
                "which is in quotes; declare the type under `types`"
            }
            TextClass::Date | TextClass::Timestamp => {
                "which could start with the day or with the month; set `date_format` (--date-format)"
            }
            _ if self.typed > 0 => {
                "which is not like the other values; mend it, list it in `null_values`, or declare the type under `types`"
            }
            _ => "which is not a number or a date",
        };
        let why = (
            WHY_TEXT.to_owned(),
            format!("{place} holds {}, {why}", options.quote(value.as_bytes())),
        );
        let is_mostly_typed = self.typed >= self.texts
            || matches!(text::classify(value), TextClass::Date | TextClass::Timestamp);
        [why]
            .into_iter()
            .chain(is_mostly_typed.then(|| (MOSTLY_TYPED.to_owned(), String::new())))
            .collect()
    }
}
