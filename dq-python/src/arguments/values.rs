//! The value of a keyword, and the ways in which it sets a field.
//!
//! An error is the rest of a sentence that starts with the keyword.

use std::str::FromStr;

use dq_core::text::without_passwords;
use dq_jobs::{Choice, parse};
use dq_repository::Reuse;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

/// As `dq._options.keywords` gives it. Paths, dates and numbers are text, and one value is a list of one.
#[derive(Clone, FromPyObject, Serialize, Deserialize)]
pub(crate) enum Value {
    Bool(bool),
    List(Vec<String>),
    Mapping(Vec<(String, String)>),
}

impl Value {
    /// The items of a list, or the values of a mapping.
    pub(super) fn texts(&self) -> Vec<String> {
        match self {
            Self::Bool(value) => vec![value.to_string()],
            Self::List(items) => items.clone(),
            Self::Mapping(entries) => entries.iter().map(|(_, value)| value.clone()).collect(),
        }
    }

    fn list(&self) -> Result<Vec<String>, String> {
        match self {
            Self::Mapping(_) => Err("cannot be a dict".into()),
            _ => Ok(self.texts()),
        }
    }

    /// `None` for an empty list.
    fn single(&self) -> Result<Option<String>, String> {
        let mut items = self.list()?;
        if items.len() > 1 {
            return Err("takes one value, not a list".into());
        }
        Ok(items.pop())
    }

    fn parse<T>(
        &self,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let Some(text) = self.single()? else { return Ok(None) };
        match parse(&text) {
            Some(value) => Ok(Some(value)),
            None => Err(format!("cannot be `{}`; {expected}", without_passwords(&text))),
        }
    }

    /// A list in which an item may also be several words with commas between them.
    fn words(&self) -> Result<Vec<String>, String> {
        Ok(self.list()?.iter().flat_map(|item| item.split(',')).map(str::to_owned).collect())
    }

    /// A mapping, or a list of `NAME=VALUE`. An error quotes nothing, since a value may be a secret.
    fn pairs<T: for<'a> From<&'a str>>(&self) -> Result<Vec<(String, T)>, String> {
        let owned = |name: &str, value: &str| (name.trim().to_owned(), value.into());
        let pairs = match self {
            Self::Mapping(entries) => {
                Some(entries.iter().map(|(name, value)| owned(name, value)).collect())
            }
            Self::List(items) => items
                .iter()
                .map(|item| parse::pair(item).map(|(name, value)| owned(name, value)))
                .collect(),
            Self::Bool(_) => None,
        };
        pairs.ok_or_else(|| "must be a dict of names and values".into())
    }
}

/// Sets one field of a job.
pub(super) type Setter<'a> = Box<dyn FnMut(&Value) -> Result<(), String> + 'a>;

fn setter<'a, T>(field: &'a mut T, read: impl Fn(&Value) -> Result<T, String> + 'a) -> Setter<'a> {
    Box::new(move |value| {
        *field = read(value)?;
        Ok(())
    })
}

pub(super) fn switch(field: &mut bool) -> Setter<'_> {
    setter(field, |value| match value {
        Value::Bool(is_set) => Ok(*is_set),
        _ => Err("must be True or False".into()),
    })
}

/// For text or a path.
pub(super) fn text<T: From<String>>(field: &mut Option<T>) -> Setter<'_> {
    setter(field, |value| Ok(value.single()?.map(T::from)))
}

pub(super) fn list<T: From<String>>(field: &mut Vec<T>) -> Setter<'_> {
    setter(field, |value| Ok(value.list()?.into_iter().map(T::from).collect()))
}

pub(super) fn words(field: &mut Vec<String>) -> Setter<'_> {
    setter(field, Value::words)
}

/// An empty list leaves the default.
pub(super) fn optional_words(field: &mut Option<Vec<String>>) -> Setter<'_> {
    setter(field, |value| Ok(Some(value.words()?).filter(|words| !words.is_empty())))
}

pub(super) fn pairs<T: for<'a> From<&'a str>>(field: &mut Vec<(String, T)>) -> Setter<'_> {
    setter(field, Value::pairs)
}

/// `kind` describes the numbers that a `T` can be.
pub(super) fn number<'a, T: FromStr>(field: &'a mut Option<T>, kind: &str) -> Setter<'a> {
    let expected = format!("it must be {kind}");
    setter(field, move |value| value.parse(&expected, |text| text.parse().ok()))
}

pub(super) fn count<T: FromStr>(field: &mut Option<T>) -> Setter<'_> {
    number(field, "a whole number from 0")
}

pub(super) fn size(field: &mut Option<usize>) -> Setter<'_> {
    setter(field, |value| value.parse("give bytes, or a size such as \"2GB\"", parse::size))
}

pub(super) fn choice<C: Choice + Default>(field: &mut C) -> Setter<'_> {
    setter(field, |value| {
        let expected = format!("its possible values are {}", C::names().join(", "));
        Ok(value.parse(&expected, C::from_name)?.unwrap_or_default())
    })
}

pub(super) fn reuse(field: &mut Option<Reuse>) -> Setter<'_> {
    setter(field, |value| match value {
        Value::Bool(is_set) => Ok(is_set.then_some(Reuse::Available)),
        _ => value.parse("it must be True, False or \"required\"", parse::reuse),
    })
}
