//! A metric with its arguments, as data.

use std::collections::BTreeMap;
use std::fmt;

use dq_core::Value;

/// What to measure. Values stay as they were written until they meet a column's type.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct MetricSpec {
    /// The name in the [`Registry`](crate::Registry).
    pub name: String,
    /// Arguments by parameter name.
    pub args: BTreeMap<String, Arg>,
    /// SQL that a row must satisfy to be in scope.
    pub filter: Option<String>,
    /// Columns to measure each combination of separately.
    pub group_by: Vec<String>,
    /// The dataset to measure in place of the main table.
    pub dataset: Option<String>,
}

/// An argument of a metric.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Arg {
    /// `null`.
    Null,
    /// A name, number, word or piece of text.
    Text(String),
    /// `[a, b]`.
    List(Vec<Arg>),
    /// `{a: b}`, or in a rule line also `{a=b}`.
    Map(Vec<(String, Arg)>),
}

impl MetricSpec {
    /// The metric `name` with no arguments yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Sets the one column.
    pub fn column(self, column: &str) -> Self {
        self.arg("columns", [column])
    }

    /// Sets an argument.
    pub fn arg(mut self, name: &str, value: impl Into<Arg>) -> Self {
        self.args.insert(name.to_owned(), value.into());
        self
    }

    /// Sets the filter.
    pub fn filter(self, sql: impl Into<String>) -> Self {
        Self { filter: Some(sql.into()), ..self }
    }

    /// Adds a column to group by.
    pub fn by(mut self, column: impl Into<String>) -> Self {
        self.group_by.push(column.into());
        self
    }

    /// An argument that is `true` or `false`, if it was given.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.args.get(name).and_then(Arg::text).map(|text| text == "true")
    }

    /// The names in the `columns` argument.
    pub fn columns(&self) -> Vec<&str> {
        self.args.get("columns").map(Arg::texts).unwrap_or_default()
    }
}

impl Arg {
    /// The text, unless this is null, a list or a map.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list, or this alone.
    pub fn items(&self) -> &[Arg] {
        match self {
            Self::List(items) => items,
            single => std::slice::from_ref(single),
        }
    }

    /// The [`items`](Self::items) that are text.
    pub fn texts(&self) -> Vec<&str> {
        self.items().iter().filter_map(Self::text).collect()
    }

    /// The same shape with each piece of text replaced.
    pub(crate) fn try_map<E>(
        &self,
        change: &impl Fn(&str) -> Result<String, E>,
    ) -> Result<Self, E> {
        Ok(match self {
            Self::Null => Self::Null,
            Self::Text(text) => Self::Text(change(text)?),
            Self::List(items) => {
                Self::List(items.iter().map(|item| item.try_map(change)).collect::<Result<_, E>>()?)
            }
            Self::Map(entries) => {
                let entries =
                    entries.iter().map(|(key, value)| Ok((key.clone(), value.try_map(change)?)));
                Self::Map(entries.collect::<Result<_, E>>()?)
            }
        })
    }
}

/// As a rule line writes it.
impl fmt::Display for Arg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Text(text) => {
                let is_number = dq_core::text::number_shape(text.as_bytes())
                    .is_some_and(|shape| !shape.has_leading_zero);
                if is_number || text == "true" || text == "false" {
                    f.write_str(text)
                } else {
                    f.write_str(&quote_text(text))
                }
            }
            Self::List(items) => {
                write!(f, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Map(entries) => {
                let entries: Vec<_> = entries
                    .iter()
                    .map(|(key, value)| format!("{}={value}", quote_name(key)))
                    .collect();
                write!(f, "{{{}}}", entries.join(", "))
            }
        }
    }
}

/// `text` in single quotes, as a rule line writes it.
pub fn quote_text(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// A column's name, in backticks if a rule line needs them.
pub fn quote_name(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.')
        && !["null", "where", "by"].iter().any(|word| name.eq_ignore_ascii_case(word));
    if is_plain { name.to_owned() } else { format!("`{}`", name.replace('`', "``")) }
}

macro_rules! arg_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Arg {
            fn from(value: $source) -> Self {
                Self::Text(value.to_string())
            }
        }
    )*};
}

arg_from!(&str, String, bool, i32, i64, u64, f64, Value);

impl<T: Into<Arg>, const N: usize> From<[T; N]> for Arg {
    fn from(items: [T; N]) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Arg>> From<Vec<T>> for Arg {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
