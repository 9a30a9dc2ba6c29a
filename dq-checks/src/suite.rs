//! Suites and checks, as data and as builders.

use std::collections::BTreeMap;

use dq_analyzers::{MetricSpec, Registry};
use dq_core::{Error, Result, Tz, Value};

use crate::constraint::Constraint;
use crate::level::Level;
use crate::notification::Notification;

/// Checks on one table.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Suite {
    /// Its name in reports.
    pub name: String,
    /// The values of `${var.NAME}`.
    pub vars: BTreeMap<String, String>,
    /// The zone of times that name none, and where a day starts.
    pub timezone: Tz,
    /// The table to check.
    pub data: TableSpec,
    /// Other tables, by name.
    pub datasets: BTreeMap<String, TableSpec>,
    /// Where runs are kept, as written. Opening it is left to the caller.
    pub repository: Option<String>,
    /// Where alerts are sent.
    pub notify: Vec<Notification>,
    /// In the order that they are reported.
    pub checks: Vec<Check>,
}

/// Where a table is and how to read it. Opening it is left to the caller.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableSpec {
    /// As written, so perhaps with `${var.NAME}` and `${env.NAME}`.
    pub locations: Vec<String>,
    /// SQL that its rows must all satisfy.
    pub filters: Vec<String>,
    /// Columns with their declared types.
    pub types: Vec<(String, String)>,
    /// The reader's options, each with its values.
    pub options: Vec<(String, Vec<String>)>,
}

/// Constraints that share a name and a level.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Check {
    /// Its name in reports.
    pub name: String,
    /// What a failure means.
    pub level: Level,
    /// In the order that they are reported.
    pub constraints: Vec<Constraint>,
}

impl Suite {
    /// A suite with no checks yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            vars: BTreeMap::new(),
            timezone: Tz::UTC,
            data: TableSpec::default(),
            datasets: BTreeMap::new(),
            repository: None,
            notify: Vec::new(),
            checks: Vec::new(),
        }
    }

    /// Adds a check.
    pub fn check(mut self, check: Check) -> Self {
        self.checks.push(check);
        self
    }

    /// Keeps only the checks with these names, in any letter case. A name that none has is an error.
    pub fn only(mut self, names: &[impl AsRef<str>]) -> Result<Self> {
        let is_called =
            |check: &Check, name: &str| check.name.to_lowercase() == name.trim().to_lowercase();
        let names = names.iter().map(AsRef::as_ref);
        if let Some(unknown) =
            names.clone().find(|name| !self.checks.iter().any(|check| is_called(check, name)))
        {
            return Err(Error::unknown(
                "check",
                unknown,
                self.checks.iter().map(|check| &check.name),
            ));
        }
        self.checks.retain(|check| names.clone().any(|name| is_called(check, name)));
        Ok(self)
    }

    /// Narrows the table for the whole suite.
    pub fn filter(mut self, sql: impl Into<String>) -> Self {
        self.data.filters.push(sql.into());
        self
    }

    /// Sets a variable.
    pub fn var(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.vars.insert(name.into(), value.to_string());
        self
    }

    /// Sets the zone.
    pub fn timezone(self, timezone: Tz) -> Self {
        Self { timezone, ..self }
    }
}

impl Check {
    /// A check whose failure blocks.
    pub fn error(name: impl Into<String>) -> Self {
        Self { name: name.into(), level: Level::Error, constraints: Vec::new() }
    }

    /// A check whose failure only alerts.
    pub fn warning(name: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::error(name) }
    }

    /// Adds a constraint.
    pub fn constraint(mut self, constraint: Constraint) -> Self {
        self.constraints.push(constraint);
        self
    }

    /// Adds a rule line that names one of dq's own metrics.
    pub fn rule(self, line: &str) -> Result<Self> {
        Ok(self
            .constraint(Constraint::parse(line, &crate::registry::registry(Registry::default()))?))
    }

    /// Adds a constraint that `assertion` is true of a metric's value.
    pub fn metric(
        self,
        metric: MetricSpec,
        assertion: impl Fn(&Value) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.constraint(Constraint::new(metric).satisfies("the caller's assertion", assertion))
    }
}
