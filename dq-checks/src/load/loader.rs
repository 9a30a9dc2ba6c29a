//! What a suite is read with: the metrics, the SQL engine and the variables.

use std::collections::BTreeMap;
use std::sync::Arc;

use dq_analyzers::{Registry, Settings};
use dq_core::{Result, SqlEngine};

type CheckOption = dyn Fn(&str, &[&str]) -> Result<()> + Send + Sync;

/// Reads suites.
pub struct Loader {
    pub(super) registry: Registry,
    pub(super) sql: Option<Arc<dyn SqlEngine>>,
    /// They take the place of the suite's own.
    pub(super) vars: BTreeMap<String, String>,
    pub(super) table_options: &'static [&'static str],
    pub(super) check_option: Box<CheckOption>,
    pub(super) has_repository: bool,
    /// Text outside the suite that may use variables.
    pub(super) other_uses: Vec<String>,
}

impl Loader {
    /// Knows the metrics of `settings`, checks SQL with its engine, and lets its variables override a suite's.
    pub fn new(settings: &Settings) -> Self {
        Self {
            registry: crate::registry::registry(settings.registry.clone()),
            sql: settings.sql.clone(),
            vars: settings.environment.vars.clone(),
            table_options: &[],
            check_option: Box::new(|_, _| Ok(())),
            has_repository: false,
            other_uses: Vec::new(),
        }
    }

    /// Accepts these keys as options of a table, and has `check` judge their values.
    pub fn with_table_options(
        self,
        names: &'static [&'static str],
        check: impl Fn(&str, &[&str]) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { table_options: names, check_option: Box::new(check), ..self }
    }

    /// Says whether the caller has a repository for a suite that names none. Default: false.
    pub fn with_repository(self, has_repository: bool) -> Self {
        Self { has_repository, ..self }
    }

    /// Counts a variable as used if one of `texts` names it. These are filters and locations that the
    /// caller adds to the suite. A variable that nothing uses is a mistake.
    pub fn with_other_uses(self, texts: impl IntoIterator<Item = String>) -> Self {
        Self { other_uses: texts.into_iter().collect(), ..self }
    }
}
