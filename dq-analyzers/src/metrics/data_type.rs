//! What the values of a column look like.

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use dq_core::text::{Spelling, TextClass, classify};
use dq_core::{Analyzer, ColumnRef, Metric, Result, State, Value, Values};
use serde::{Deserialize, Serialize};

use super::predicates::{of_columns, of_values};
use crate::algebra::add_rows;
use crate::measure::Measure;
use crate::plan::{Binder, Definition};
use crate::spec::{Nulls, Parameter, ParameterKind};
use crate::states::keeps_meaning;

/// The keys of the value. `unknown` counts the nulls, and the others follow [`CLASSES`].
const NAMES: [&str; 7] =
    ["unknown", "integral", "fractional", "boolean", "date", "timestamp", "string"];
const CLASSES: [TextClass; 6] = [
    TextClass::Integral,
    TextClass::Fractional,
    TextClass::Boolean,
    TextClass::Date,
    TextClass::Timestamp,
    TextClass::String,
];

pub(crate) const DATA_TYPE: Definition = Definition::new(
    "data_type",
    "How many values are integral, fractional, boolean, date, timestamp or string, and how many \
     are null (`unknown`). Text is typed value by value.",
    &[
        Parameter::COLUMN,
        Parameter::optional("pick", ParameterKind::Choice(&NAMES), "One of the counts."),
    ],
    |binder| {
        let (column, classifier) = classifier(binder)?;
        let picked = binder.text("pick").map(str::to_owned);
        Ok(Measure::of(binder.fold(&column, classifier), move |counts| {
            let all = Value::record(NAMES.into_iter().zip(counts.0.map(Value::from)));
            Metric::new(picked.as_ref().and_then(|name| all.field(name)).unwrap_or(&all).clone())
        }))
    },
)
.with_example("data_type(zip, pick=string) = 0")
.with_nulls("Nulls are counted as `unknown`.")
.in_deequ(&["DataType"]);

pub(crate) const HAS_DATA_TYPE: Definition = Definition::new(
    "has_data_type",
    "The share of values that are of a type; `5` is integral and numeric, but not fractional.",
    &[
        Parameter::COLUMN,
        Parameter::required(
            "type",
            ParameterKind::Choice(&[
                "integral",
                "integer",
                "fractional",
                "float",
                "numeric",
                "boolean",
                "date",
                "timestamp",
                "string",
                "null",
            ]),
            "The type.",
        ),
        Parameter::NULLS,
    ],
    |binder| {
        let (column, classifier) = classifier(binder)?;
        let name = binder.required("type")?;
        let identity = format!("{name} by {}", classifier.identity());
        let wanted = match name {
            "integral" | "integer" => &CLASSES[0..1],
            "fractional" | "float" => &CLASSES[1..2],
            "numeric" => &CLASSES[0..2],
            "boolean" => &CLASSES[2..3],
            "date" => &CLASSES[3..4],
            "timestamp" => &CLASSES[4..5],
            "string" => &CLASSES[5..6],
            _ => &[],
        };
        let test = match wanted {
            [] => of_columns(vec![column], |columns, _| {
                Ok::<BooleanArray, _>(arrow::compute::is_null(&columns[0])?)
            }),
            _ => of_values(&column, move |array| {
                let class_of = classifier.of(array);
                Ok(BooleanBuffer::collect_bool(array.len(), |row| wanted.contains(&class_of(row))))
            }),
        };
        Ok(binder.share(&identity, test, Nulls::Ignore))
    },
)
.ready_made()
.with_example("has_data_type(zip, integral)")
.with_nulls("By default nulls are ignored, except by the type `null`.")
.in_deequ(&["hasDataType"]);

#[derive(Debug, Clone)]
enum Classifier {
    /// A typed column: every value is of its class.
    All(TextClass),
    Text(Spelling),
    /// The fields of a text file's column of numbers, which may be in any local style.
    WrittenNumbers,
}

fn classifier(binder: &Binder) -> Result<(ColumnRef, Classifier)> {
    let column = binder.readable_or_written(binder.any_column()?)?;
    let written = binder.as_written(column.clone());
    let classifier = match column.data_type() {
        DataType::Utf8 => Classifier::Text(column.spelling()),
        number if number.is_numeric() && !number.is_integer() && written != column => {
            return Ok((written, Classifier::WrittenNumbers));
        }
        integer if integer.is_integer() => Classifier::All(TextClass::Integral),
        number if number.is_numeric() => Classifier::All(TextClass::Fractional),
        DataType::Boolean => Classifier::All(TextClass::Boolean),
        DataType::Date32 => Classifier::All(TextClass::Date),
        DataType::Timestamp(..) => Classifier::All(TextClass::Timestamp),
        nested if nested.is_nested() => return Err(column.wrong_type("single values")),
        _ => Classifier::All(TextClass::String),
    };
    Ok((column, classifier))
}

/// What an analyzer of the types of written numbers is called where they are all integers.
pub(crate) fn identity_on_integers(identity: &str) -> Option<String> {
    let is_ours = identity == "number types" || identity.ends_with(" by number types]");
    is_ours.then(|| identity.replace("number types", "types"))
}

impl Classifier {
    fn of(&self, array: &ArrayRef) -> impl Fn(usize) -> TextClass {
        let texts = array.as_string_opt::<i32>();
        move |row| match (self, texts.map(|texts| texts.value(row))) {
            (Self::All(class), _) => *class,
            (Self::Text(spelling), Some(text)) => spelling.classify(text),
            (_, Some(text)) if classify(text) == TextClass::Integral => TextClass::Integral,
            _ => TextClass::Fractional,
        }
    }
}

/// A count for each of [`NAMES`].
#[derive(Serialize, Deserialize)]
struct TypeCounts([u64; 7]);

impl State for TypeCounts {
    fn merge(&mut self, other: Self) -> Result<()> {
        self.0.iter_mut().zip(other.0).try_for_each(|(rows, more)| add_rows(rows, more))
    }
}

impl Analyzer for Classifier {
    type State = TypeCounts;

    fn identity(&self) -> String {
        if matches!(self, Self::WrittenNumbers) { "number types" } else { "types" }.into()
    }

    fn empty(&self) -> TypeCounts {
        TypeCounts([0; 7])
    }

    fn update(&self, counts: &mut TypeCounts, values: &Values) -> Result<()> {
        let position = |class: TextClass| {
            1 + CLASSES.iter().position(|known| *known == class).unwrap_or(CLASSES.len() - 1)
        };
        counts.0[0] += values.nulls();
        if let Self::All(class) = self {
            counts.0[position(*class)] += values.count();
        } else {
            let class_of = self.of(values.array());
            (0..values.array().len())
                .for_each(|index| counts.0[position(class_of(index))] += values.weight(index));
        }
        Ok(())
    }

    fn reads_values(&self) -> bool {
        !matches!(self, Self::All(_))
    }

    fn convert(&self, counts: TypeCounts, from: &DataType, to: &DataType) -> Option<TypeCounts> {
        keeps_meaning(from, to).then_some(counts)
    }
}
