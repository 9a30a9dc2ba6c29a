//! What a metric takes, and what makes an argument valid before any table is seen.

use dq_core::text::{Pattern, TimeFormat};
use dq_core::{Comparison, Error, Result, TypeName, Value};

use super::{Arg, Term};

/// One parameter of a metric.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Parameter {
    /// The key in a mapping, and the name in a rule line.
    pub name: &'static str,
    /// What it holds.
    pub kind: ParameterKind,
    /// Whether it must be given.
    pub required: bool,
    /// Whether it is one end of a range. Both ends go by position in a rule line, and one alone by name.
    pub is_range_end: bool,
    /// One line for the reference.
    pub summary: &'static str,
}

/// What a parameter holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKind {
    /// At least and at most this many column names.
    Columns(usize, usize),
    /// The name of a dataset.
    Dataset,
    /// Join terms such as `a = b`.
    Terms,
    /// A SQL expression that is true or false for a row.
    Predicate,
    /// A SQL query.
    Query,
    /// A regular expression.
    Pattern,
    /// A date pattern.
    TimeFormat,
    /// One value, read in the type of the column.
    Value,
    /// A list of such values.
    Values,
    /// A number from 0 to 1.
    Fraction,
    /// A whole number from 1 to this.
    Count(usize),
    /// `true` or `false`.
    Flag,
    /// An operator and a number, such as `> 5`.
    Condition,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Column names with their types.
    Schema,
    /// One part of a value that has several.
    Pick,
}

/// What a null counts as in a test of single rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nulls {
    /// The row is good.
    Pass,
    /// The row is bad.
    Fail,
    /// The row is left out.
    Ignore,
}

impl Parameter {
    /// One column.
    pub const COLUMN: Self = Self::required("columns", ParameterKind::Columns(1, 1), "The column.");
    /// Two columns.
    pub const PAIR: Self =
        Self::required("columns", ParameterKind::Columns(2, 2), "The two columns.");
    /// Any number of columns.
    pub const COLUMNS: Self =
        Self::required("columns", ParameterKind::Columns(1, usize::MAX), "One or more columns.");
    /// `nulls: pass`, `fail` or `ignore`.
    pub const NULLS: Self = Self::optional(
        "nulls",
        ParameterKind::Choice(&["pass", "fail", "ignore"]),
        "What a null counts as.",
    );
    pub(crate) const TARGET: Self = Self::optional(
        "target",
        ParameterKind::Dataset,
        "The other dataset. Default: `target`, or the only one.",
    );
    pub(crate) const TARGET_WHERE: Self =
        Self::optional("target_where", ParameterKind::Predicate, "A filter on the other dataset.");
    pub(crate) const SAME_GROUP: Self = Self::optional(
        "same_group",
        ParameterKind::Flag,
        "With `by`, whether a group is compared with only the same group of the other dataset, if \
         that has the columns. Default: true.",
    );
    pub(crate) const AS_TEXT: Self = Self::optional(
        "as_text",
        ParameterKind::Flag,
        "Whether to order text by its characters even where it holds numbers, dates or durations.",
    );

    /// A parameter that must be given.
    pub const fn required(name: &'static str, kind: ParameterKind, summary: &'static str) -> Self {
        Self { name, kind, required: true, is_range_end: false, summary }
    }

    /// One end of a range, which may be left out.
    pub(crate) const fn range_end(name: &'static str, summary: &'static str) -> Self {
        Self { is_range_end: true, ..Self::optional(name, ParameterKind::Value, summary) }
    }

    /// A parameter that may be left out.
    pub const fn optional(name: &'static str, kind: ParameterKind, summary: &'static str) -> Self {
        Self { name, kind, required: false, is_range_end: false, summary }
    }

    /// The other key that means this parameter.
    pub fn alias(&self) -> Option<&'static str> {
        match self.name {
            "columns" => Some("column"),
            "match" => Some("on"),
            _ => None,
        }
    }

    /// Checks `arg`, and gives it in the one form that all its spellings share.
    pub fn normalise(&self, arg: &Arg) -> Result<Arg> {
        let needs = |what: &str| Error::Invalid(format!("`{}` needs {what}, not {arg}", self.name));
        let items = || {
            let is_flat = !arg.items().is_empty() && arg.texts().len() == arg.items().len();
            is_flat.then(|| arg.texts())
        };
        match (self.kind, arg) {
            (ParameterKind::Columns(fewest, most), _) => match items() {
                Some(names) if (fewest..=most).contains(&names.len()) => Ok(names.into()),
                _ if most == 1 => Err(needs("one column (use `for_each` for several)")),
                _ if fewest == most => Err(needs(&format!("exactly {most} columns"))),
                _ => Err(needs("one or more columns")),
            },
            (ParameterKind::Values, _) if arg.items().contains(&Arg::Null) => {
                Err(needs("values other than null (`nulls` says what a null counts as)"))
            }
            (ParameterKind::Values, _) => {
                items().map(Arg::from).ok_or_else(|| needs("a list of values"))
            }
            (ParameterKind::Terms, _) => {
                Ok(Term::list(arg)?.iter().map(Term::to_string).collect::<Vec<_>>().into())
            }
            (ParameterKind::Schema, _) => {
                let entries = Self::schema(arg)
                    .ok_or_else(|| needs("names with types, as in {id: integer}"))?;
                let typed = entries.into_iter().map(|(name, text)| {
                    Ok((name.to_owned(), text.parse::<TypeName>()?.to_string().into()))
                });
                Ok(Arg::Map(typed.collect::<Result<_>>()?))
            }
            (ParameterKind::Pick, Arg::List(_)) => Err(needs("one part")),
            (ParameterKind::Pick, _) => Ok(arg.clone()),
            (ParameterKind::Choice(words), Arg::Null) if words.contains(&"null") => {
                Ok("null".into())
            }
            (ParameterKind::Predicate | ParameterKind::Query, Arg::Text(sql))
                if !sql.trim().is_empty() =>
            {
                Ok(sql.trim().into())
            }
            // What holds a variable is checked again once that is filled in.
            (_, Arg::Text(text)) if text.contains("${var.") => Ok(arg.clone()),
            (_, Arg::Text(text)) => {
                self.normalise_text(text)?.map(Arg::Text).map_err(|what| needs(&what))
            }
            _ => Err(needs("one value")),
        }
    }

    /// The inner error says what was needed.
    fn normalise_text(&self, text: &str) -> Result<Result<String, String>> {
        let kept = || text.to_owned();
        Ok(match self.kind {
            ParameterKind::Pattern => Ok(Pattern::new(text).map(|_| kept())?),
            ParameterKind::TimeFormat => Ok(TimeFormat::new(text).map(|_| kept())?),
            ParameterKind::Fraction => {
                fraction(text).map(|_| kept()).ok_or("a number from 0 to 1".into())
            }
            ParameterKind::Count(most) => {
                let count =
                    text.trim().parse::<usize>().ok().filter(|count| (1..=most).contains(count));
                count
                    .map(|count| count.to_string())
                    .ok_or(format!("a whole number from 1 to {most}"))
            }
            ParameterKind::Flag => match text.trim().to_lowercase().as_str() {
                "true" | "yes" => Ok("true".into()),
                "false" | "no" => Ok("false".into()),
                _ => Err("true or false".into()),
            },
            ParameterKind::Condition => condition(text)
                .map(|(operator, number)| format!("{operator} {number}"))
                .ok_or("an operator and a number in quotes, as in \"> 5\"".into()),
            ParameterKind::Choice(words) => {
                match words.iter().find(|word| word.eq_ignore_ascii_case(text.trim())) {
                    Some(word) => Ok((*word).to_owned()),
                    None => return Err(Error::unknown("choice", text, words)),
                }
            }
            ParameterKind::Predicate | ParameterKind::Query => Err("some SQL".into()),
            _ => Ok(kept()),
        })
    }

    /// A mapping, or a list of names and one-entry mappings. A name alone has any type.
    fn schema(arg: &Arg) -> Option<Vec<(&str, &str)>> {
        let mut entries = Vec::new();
        for item in arg.items() {
            match item {
                Arg::Text(name) => entries.push((name.as_str(), "any")),
                Arg::Map(map) => {
                    for (name, type_name) in map {
                        entries.push((name.as_str(), type_name.text()?));
                    }
                }
                _ => return None,
            }
        }
        (!entries.is_empty()).then_some(entries)
    }
}

/// Reads `0.25` or `25%`.
pub(crate) fn fraction(text: &str) -> Option<f64> {
    let number = match text.trim().strip_suffix('%') {
        Some(percent) => Value::Decimal(Value::number(percent)?.to_decimal()? / 100),
        None => Value::number(text)?,
    };
    number.to_float().filter(|fraction| (0.0..=1.0).contains(fraction))
}

/// Reads `> 5`.
pub(crate) fn condition(text: &str) -> Option<(Comparison, Value)> {
    let (operator, number) = Comparison::strip(text.trim())?;
    Some((operator, Value::number(number)?))
}
