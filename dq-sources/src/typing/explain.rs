//! Explaining why a column stays text: the value that caused it, and how to fix it.

use arrow::datatypes::{DataType, Field};
use dq_core::schema::{MARKED_TEXT, MOSTLY_TYPED, UNREADABLE, WHY_TEXT};
use dq_core::text::{Numeral, TextClass, classify, number_shape};
use dq_core::{Message, Result};

use super::cell::CellKind;
use super::column_type::{ColumnType, WHY_AMBIGUOUS};
use super::statistics::{Example, MARKS, Position, TypeStatistics};
use crate::options::TableOptions;

const REMEDY: &str = "fix it, list it in `null_values`, or declare the type under `types`";
const IF_NUMBER: &str = "declare the type under `types` if it is a number";

/// Why a column stays text although each of its values is a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Obstacle {
    OtherUnit,
    NoPercentSign,
    PhoneNumber,
    TooManyDigits,
}

pub(super) type Locate<'a> = dyn Fn(Position) -> Result<String> + 'a;

pub(super) struct Explainer<'a> {
    pub(super) options: &'a TableOptions,
    pub(super) locate: &'a Locate<'a>,
}

impl Explainer<'_> {
    fn holds(&self, example: &Example) -> Result<Message> {
        let place = (self.locate)(example.position)?;
        Ok(Message::from(format!("{place} holds ")) + self.options.quote(&example.text))
    }

    pub(super) fn ambiguous_number(&self, name: &str, example: &Example) -> Result<ColumnType> {
        let choice = "whose mark could be for decimals or for thousands; \
                      set `decimal` (--decimal) to point or comma";
        self.ambiguous(name, example, choice)
    }

    pub(super) fn ambiguous_time(&self, name: &str, example: &Example) -> Result<ColumnType> {
        let choice = "which could start with the day or with the month; \
                      set `date_format` (--date-format) to dd/MM/yyyy or MM/dd/yyyy";
        self.ambiguous(name, example, choice)
    }

    fn ambiguous(&self, name: &str, example: &Example, choice: &str) -> Result<ColumnType> {
        let why = self.holds(example)? + ", " + choice;
        let mut metadata = why.to_metadata(WHY_AMBIGUOUS);
        metadata.extend((Message::from("is ambiguous: ") + why).to_metadata(UNREADABLE));
        Ok(ColumnType::new(Field::new(name, DataType::Utf8, true).with_metadata(metadata), false))
    }

    pub(super) fn obstacle(&self, name: &str, example: &Example, why: Obstacle) -> Result<Field> {
        let reason = match why {
            Obstacle::OtherUnit => {
                "whose currency or unit is not that of the earlier values; give the column one"
                    .into()
            }
            Obstacle::NoPercentSign => {
                format!("which lacks the percent sign of the others; {REMEDY}")
            }
            Obstacle::PhoneNumber => format!("whose plus sign marks a phone number; {IF_NUMBER}"),
            Obstacle::TooManyDigits => "which no type holds exactly beside the other values; \
                 list a NaN in `null_values`, or declare the type under `types`"
                .into(),
        };
        self.field(name, example, &reason, why != Obstacle::PhoneNumber)
    }

    /// A text column, with the first value that kept it from the type that fits it best.
    pub(super) fn text(
        &self,
        name: &str,
        statistics: &TypeStatistics,
        marks: &[usize],
        styles: &[usize],
    ) -> Result<Field> {
        // This is checked first, because phone numbers with spaces do not parse as numbers at all.
        if let Some(phone_number) = statistics.numbers[0].requirements.phone_number() {
            return self.obstacle(name, phone_number, Obstacle::PhoneNumber);
        }
        let numbers = marks.iter().map(|mark| &statistics.numbers[*mark]);
        let times = styles.iter().map(|style| &statistics.times[*style]);
        let boolean = &statistics.boolean;
        let failures = numbers
            .map(|number| (number.valid, &number.first_invalid, "a number"))
            .chain(times.map(|time| (time.valid, &time.first_invalid, "a date like the others")))
            .chain([(boolean.valid, &boolean.first_invalid, "true or false")])
            .filter_map(|(valid, example, wanted)| Some((valid, example.as_ref()?, wanted)));
        let best = failures.rev().max_by_key(|(valid, example, _)| (*valid, example.position));
        let Some((valid, example, wanted)) = best else {
            return Ok(Field::new(name, DataType::Utf8, true));
        };

        let class = classify(&String::from_utf8_lossy(&example.text));
        let is_marked = example.kind == CellKind::Text
            && (class == TextClass::Boolean
                || MARKS.iter().any(|mark| Numeral::parse(&example.text, *mark).is_some()));
        let is_mostly_typed = valid * 2 >= statistics.sampled;
        let (reason, is_mostly_typed) = match class {
            _ if number_shape(&example.text).is_some_and(|shape| shape.has_leading_zero) => {
                (format!("whose leading zero marks a code; {IF_NUMBER}"), false)
            }
            _ if is_marked => {
                (format!("which the file marks as text; {IF_NUMBER}"), is_mostly_typed)
            }
            TextClass::Date | TextClass::Timestamp if self.options.date_format.is_some() => {
                ("which is not in the `date_format`; fix one of the two".into(), true)
            }
            _ if valid == 0 => ("which is not a number or a date".into(), false),
            _ => (format!("which is not {wanted}; {REMEDY}"), is_mostly_typed),
        };
        let mut field = self.field(name, example, &reason, is_mostly_typed)?;
        if statistics.has_marked_numbers || is_marked {
            field.metadata_mut().insert(MARKED_TEXT.to_owned(), String::new());
        }
        Ok(field)
    }

    fn field(
        &self,
        name: &str,
        example: &Example,
        reason: &str,
        is_mostly_typed: bool,
    ) -> Result<Field> {
        let mut metadata = (self.holds(example)? + ", " + reason).to_metadata(WHY_TEXT);
        if is_mostly_typed {
            metadata.insert(MOSTLY_TYPED.to_owned(), String::new());
        }
        Ok(Field::new(name, DataType::Utf8, true).with_metadata(metadata))
    }
}

/// What a user should know about the types of a table's `columns`.
pub(crate) fn notes_on<'a>(
    columns: impl Iterator<Item = &'a ColumnType>,
    options: &TableOptions,
) -> Vec<String> {
    /// The most columns that get a note.
    const MAX_NOTES: usize = 3;
    let note = |(position, column): (usize, &ColumnType)| {
        let name = dq_core::names::column(column.field.name(), position, options.quote_cells);
        let metadata = column.field.metadata();
        if column.is_truncated {
            return Some(format!(
                "{name} is read to the microsecond, since it has years that a finer type cannot hold"
            ));
        }
        let why = metadata.get(WHY_TEXT).filter(|_| metadata.contains_key(MOSTLY_TYPED))?;
        Some(format!("{name} is read as text: {why}"))
    };
    columns.enumerate().filter_map(note).take(MAX_NOTES).collect()
}
