//! A registry entry: all that the parser, the planner and the reference know of a metric.

use dq_core::{Error, Result};

use super::Binder;
use crate::measure::Measure;
use crate::spec::{MetricSpec, Parameter};

/// A metric's name, parameters and description, and how to bind it to a table.
///
/// A metric of your own is a [`State`](dq_core::State), an [`Analyzer`](dq_core::Analyzer) that
/// fills it, and a definition in the [`Registry`](crate::Registry). Filters, groups and threads
/// need nothing more.
///
/// ```
/// use dq_analyzers::arrow::array::{RecordBatch, StringArray};
/// use dq_analyzers::dq_core::{Analyzer, Error, MemorySource, Metric, Result, State, Value, Values};
/// use dq_analyzers::{Definition, Measure, MetricSpec, Parameter, Plan, Registry, Settings, Table};
/// use std::sync::Arc;
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Words(u64);
///
/// impl State for Words {
///     fn merge(&mut self, other: Self) -> Result<()> {
///         self.0 += other.0;
///         Ok(())
///     }
/// }
///
/// struct CountWords;
///
/// impl Analyzer for CountWords {
///     type State = Words;
///
///     fn identity(&self) -> String {
///         "words".into()
///     }
///
///     fn empty(&self) -> Words {
///         Words(0)
///     }
///
///     fn update(&self, words: &mut Words, values: &Values) -> Result<()> {
///         for (index, text) in values.text()?.iter().flatten().enumerate() {
///             words.0 += text.split_whitespace().count() as u64 * values.weight(index);
///         }
///         Ok(())
///     }
/// }
///
/// const WORD_COUNT: Definition =
///     Definition::new("word_count", "The words in a column.", &[Parameter::COLUMN], |binder| {
///         let column = binder.text_column()?;
///         Ok(Measure::of(binder.fold(&column, CountWords), |words| Metric::new(words.0)))
///     });
///
/// let notes = Arc::new(StringArray::from(vec![Some("left at door"), None, Some("fragile")]));
/// let source = MemorySource::of(RecordBatch::try_from_iter([("note", notes as _)])?)?;
/// let mut settings = Settings::default();
/// settings.registry = Registry::default().with(WORD_COUNT);
/// let mut plan = Plan::new(Table::new(Arc::new(source), None, &settings)?, settings);
/// let words = plan.add(&MetricSpec::new("word_count").column("note"))?;
/// assert_eq!(plan.measure(words, &plan.scan()?)?[0].metric.value, Value::Integer(4));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Definition {
    /// The name in suites.
    pub name: &'static str,
    /// What it measures.
    pub summary: &'static str,
    /// What a null counts as.
    pub nulls: &'static str,
    /// Its parameters, in the order that a rule line gives them.
    pub parameters: &'static [Parameter],
    /// How it is computed.
    pub kind: Kind,
    /// A rule line that uses it.
    pub example: &'static str,
    /// Whether it is judged as `= 1` when a constraint gives no assertion.
    pub defaults_to_one: bool,
    /// Likewise, as `= 0`.
    pub defaults_to_zero: bool,
    /// Other names that work.
    pub aliases: &'static [&'static str],
    /// Its methods or analyzers in Deequ.
    pub deequ: &'static [&'static str],
    /// Its rules in DolphinScheduler.
    pub dolphinscheduler: &'static [&'static str],
    /// Other names that people try, which are answered with this one.
    pub elsewhere: &'static [&'static str],
    pub(crate) bind: fn(&mut Binder) -> Result<Measure>,
}

/// How a metric is computed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// From a state of bounded size.
    Fold,
    /// From an exact table of keys, which grows with the data and can spill.
    Keys,
    /// From the schema alone.
    Schema,
    /// From states of this table and of another dataset.
    TwoTables,
    /// By reading the whole table apart from the shared scan.
    Query,
}

impl Definition {
    /// A [`Kind::Fold`] with no default assertion.
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        parameters: &'static [Parameter],
        bind: fn(&mut Binder) -> Result<Measure>,
    ) -> Self {
        Self {
            name,
            summary,
            parameters,
            kind: Kind::Fold,
            example: "",
            defaults_to_one: false,
            defaults_to_zero: false,
            aliases: &[],
            elsewhere: &[],
            nulls: "",
            deequ: &[],
            dolphinscheduler: &[],
            bind,
        }
    }

    /// Sets [`kind`](Self::kind).
    pub const fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// Sets [`example`](Self::example).
    pub const fn with_example(self, example: &'static str) -> Self {
        Self { example, ..self }
    }

    /// Sets [`defaults_to_one`](Self::defaults_to_one).
    pub const fn ready_made(self) -> Self {
        Self { defaults_to_one: true, ..self }
    }

    /// Sets [`defaults_to_zero`](Self::defaults_to_zero).
    pub const fn zero_by_default(self) -> Self {
        Self { defaults_to_zero: true, ..self }
    }

    /// Sets [`aliases`](Self::aliases).
    pub const fn with_aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// Sets [`nulls`](Self::nulls).
    pub const fn with_nulls(self, nulls: &'static str) -> Self {
        Self { nulls, ..self }
    }

    /// Sets [`deequ`](Self::deequ).
    pub(crate) const fn in_deequ(self, deequ: &'static [&'static str]) -> Self {
        Self { deequ, ..self }
    }

    /// Sets [`dolphinscheduler`](Self::dolphinscheduler).
    pub(crate) const fn in_dolphinscheduler(
        self,
        dolphinscheduler: &'static [&'static str],
    ) -> Self {
        Self { dolphinscheduler, ..self }
    }

    /// Sets [`elsewhere`](Self::elsewhere).
    pub(crate) const fn known_elsewhere_as(self, elsewhere: &'static [&'static str]) -> Self {
        Self { elsewhere, ..self }
    }

    /// Whether the states of parts of a table merge into the answer for the whole.
    pub fn merges(&self) -> bool {
        self.kind != Kind::Query
    }

    /// The parameter that `key` names.
    pub fn parameter(&self, key: &str) -> Option<&'static Parameter> {
        self.parameters
            .iter()
            .find(|parameter| parameter.name == key || parameter.alias() == Some(key))
    }

    /// Checks `spec` and gives it in the one form that all its spellings share.
    pub fn normalise(&self, spec: &MetricSpec) -> Result<MetricSpec> {
        let mut normal =
            MetricSpec { name: self.name.to_owned(), args: Default::default(), ..spec.clone() };
        normal.filter = normal.filter.map(|sql| sql.trim().to_owned());
        for (key, arg) in &spec.args {
            let parameter = self.parameter(key).ok_or_else(|| Error::Unknown {
                kind: "parameter",
                name: key.clone(),
                advice: format!(
                    " for `{}`{}",
                    self.name,
                    dq_core::names::advice(key, self.parameters.iter().map(|p| p.name))
                ),
            })?;
            if normal.args.insert(parameter.name.to_owned(), parameter.normalise(arg)?).is_some() {
                return Err(Error::Invalid(format!("`{}` is given twice", parameter.name)));
            }
        }
        if let Some(missing) =
            self.parameters.iter().find(|p| p.required && !normal.args.contains_key(p.name))
        {
            let example = if self.example.is_empty() {
                String::new()
            } else {
                format!(", as in {}", self.example)
            };
            return Err(Error::Invalid(format!(
                "`{}` needs `{}`{example}",
                self.name, missing.name
            )));
        }
        let refused = match self.kind {
            Kind::Schema if spec.filter.is_some() => Some("where"),
            Kind::Schema | Kind::Query if !spec.group_by.is_empty() => Some("by"),
            _ => None,
        };
        match refused {
            Some(word) => Err(Error::Invalid(format!(
                "`{}` is about the whole table and takes no `{word}`",
                self.name
            ))),
            None => Ok(normal),
        }
    }
}
