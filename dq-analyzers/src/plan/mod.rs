//! From metrics to the states that they need, each computed once. A plan is data: executors run it.

mod binder;
mod definition;
mod empty_states;
mod node;
mod registry;
mod settings;
mod table;
mod widened;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

pub use binder::Binder;
pub use definition::{Definition, Kind};
use dq_core::{Analyzer, ColumnRef, Error, Predicate, Result, Value};
pub(crate) use node::{Aggregate, Node, marked_value, signature, sql_identity};
pub use registry::Registry;
pub use settings::Settings;
pub use table::Table;
pub use widened::BesideFloats;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::algebra::of_values;
use crate::keys::Encoder;
use crate::measure::{Measure, Slot, States};
use crate::resources::Memory;
use crate::spec::MetricSpec;
use crate::states::Count;

/// The index of the main table among a plan's tables.
pub(crate) const MAIN: usize = 0;

/// A set of metrics bound to tables, and the one scan that serves them all.
pub struct Plan {
    pub(crate) settings: Settings,
    /// The main table, then the datasets, each with its name.
    pub(crate) tables: Vec<(String, Table)>,
    pub(crate) scopes: Vec<Scope>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) metrics: Vec<Bound>,
    pub(crate) memory: Arc<Memory>,
    nodes_by_identity: HashMap<String, usize>,
    predicates: HashMap<(usize, String), Arc<dyn Predicate>>,
    scopes_by_label: HashMap<String, usize>,
    grouped_scopes: usize,
    no_rows: OnceLock<States>,
}

/// A metric in a [`Plan`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct MetricId(pub(crate) usize);

/// Some rows of a table, perhaps in groups.
pub(crate) struct Scope {
    pub(crate) table: usize,
    pub(crate) filter: Option<Arc<dyn Predicate>>,
    pub(crate) groups: Option<Arc<Encoder>>,
    /// Such as ` where a > 1 by b`. Equal labels mean equal scopes.
    pub(crate) label: String,
    /// Those that are over its rows. If it has groups, their states are its columns, in this order.
    pub(crate) nodes: Vec<usize>,
    /// The first of them, which counts its rows.
    pub(crate) rows: Slot<Count>,
}

impl Scope {
    /// The columns that decide which rows are in it, and in which group.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &ColumnRef> {
        let filter = self.filter.iter().flat_map(|filter| filter.columns());
        filter.chain(self.groups.iter().flat_map(|groups| groups.columns()))
    }
}

pub(crate) struct Bound {
    pub(crate) definition: Definition,
    pub(crate) measure: Measure,
    pub(crate) scope: usize,
    /// How its rows become keys, if it has a table of those.
    pub(crate) keys: Option<Arc<Encoder>>,
    pub(crate) spec: MetricSpec,
    /// The nodes that it asked for.
    pub(crate) nodes: Vec<usize>,
    /// If its groups are compared with those of another dataset.
    pub(crate) pairing: Option<Pairing>,
    /// Counts the rows of its table, whatever its own filter.
    pub(crate) table_rows: Slot<Count>,
    /// Whether the same rows could give another value at another time.
    reads_clock: bool,
    columns: Vec<String>,
    /// Whether it reads a decimal whose scale was inferred, so that final zeros say nothing.
    pub(crate) has_inferred_scale: bool,
}

impl Bound {
    /// The scopes whose groups it is measured in.
    pub(crate) fn listed_scopes(&self) -> impl Iterator<Item = usize> {
        let other = self.pairing.filter(|pairing| pairing.direction == Direction::BothWays);
        [self.scope].into_iter().chain(other.map(|pairing| pairing.scope))
    }
}

/// How the groups of a two-table metric meet those of the other dataset.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pairing {
    /// The other dataset's rows, in groups.
    pub(crate) scope: usize,
    pub(crate) direction: Direction,
}

/// Whose groups a two-table metric measures.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Direction {
    /// Those of its own table: the other dataset may have more, as a lookup table does.
    OneWay,
    /// Those of either table.
    BothWays,
}

impl Plan {
    /// A plan for `table` with no metrics yet.
    pub fn new(table: Table, settings: Settings) -> Self {
        let mut plan = Self {
            memory: Arc::new(Memory::new(
                settings.memory_limit,
                settings.shared_memory.as_ref(),
                settings.spill_folder.clone(),
                settings.progress.clone(),
            )),
            settings,
            tables: vec![("data".to_owned(), table)],
            scopes: Vec::new(),
            nodes: Vec::new(),
            metrics: Vec::new(),
            nodes_by_identity: HashMap::new(),
            predicates: HashMap::new(),
            scopes_by_label: HashMap::new(),
            grouped_scopes: 0,
            no_rows: OnceLock::new(),
        };
        plan.add_scope(MAIN, None, None, String::new());
        plan
    }

    /// Makes another table available by name. It is read only if a metric uses it.
    pub fn add_dataset(&mut self, name: impl Into<String>, table: Table) {
        self.tables.push((name.into(), table));
    }

    /// Binds a metric. An error leaves the plan as it was, so the other metrics still run.
    pub fn add(&mut self, spec: &MetricSpec) -> Result<MetricId> {
        let (nodes, scopes) = (self.nodes.len(), self.scopes.len());
        match Binder::bind(self, spec) {
            Ok(bound) => {
                self.metrics.push(bound);
                Ok(MetricId(self.metrics.len() - 1))
            }
            Err(error) => {
                for node in self.nodes.drain(nodes..) {
                    self.nodes_by_identity.remove(&node.identity);
                    self.scopes[node.scope].nodes.pop();
                }
                for scope in self.scopes.drain(scopes..) {
                    self.scopes_by_label.remove(&scope.label);
                    self.grouped_scopes -= usize::from(scope.groups.is_some());
                }
                Err(error)
            }
        }
    }

    /// The main table.
    pub fn table(&self) -> &Table {
        &self.tables[MAIN].1
    }

    /// The settings that the plan was made with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The columns of the measured table that a metric is about.
    ///
    /// # Panics
    /// If `metric` is not of this plan.
    pub fn columns(&self, metric: MetricId) -> &[String] {
        &self.metrics[metric.0].columns
    }

    /// The registry's entry for a metric.
    ///
    /// # Panics
    /// If `metric` is not of this plan.
    pub fn definition(&self, metric: MetricId) -> &Definition {
        &self.metrics[metric.0].definition
    }

    /// `error` without any cell that it may quote, if the settings ask for that.
    pub(crate) fn redact(&self, error: Error) -> Error {
        error.redacted_unless(self.settings.quote_cells)
    }

    pub(crate) fn count_node(&self, scope: usize) -> usize {
        self.scopes[scope].rows.node()
    }

    /// The table that `name` names among the datasets.
    fn dataset(&self, name: &str) -> Result<usize> {
        let datasets = || self.tables.iter().enumerate().skip(1);
        let found = datasets()
            .find(|(_, (known, _))| known == name)
            .or_else(|| datasets().find(|(_, (known, _))| known.eq_ignore_ascii_case(name)));
        found.map(|(index, _)| index).ok_or_else(|| match self.tables.len() {
            1 => Error::Unknown {
                kind: "dataset",
                name: name.to_owned(),
                advice: format!("; name it under `datasets:` or with --dataset {name}=LOCATION"),
            },
            _ => Error::unknown("dataset", name, datasets().map(|(_, (known, _))| known)),
        })
    }

    /// Compiles `sql`, once for each table.
    fn predicate(&mut self, table: usize, sql: &str) -> Result<Arc<dyn Predicate>> {
        let key = (table, sql.to_owned());
        if let Some(known) = self.predicates.get(&key) {
            return Ok(known.clone());
        }
        let schema = self.tables[table].1.sql_schema();
        let predicate =
            self.settings.sql_engine()?.predicate(sql, &schema, &self.settings.environment)?;
        self.predicates.insert(key, predicate.clone());
        Ok(predicate)
    }

    fn scope(&mut self, table: usize, filter: Option<&str>, group_by: &[String]) -> Result<usize> {
        let groups = group_by.iter().map(|name| self.tables[table].1.column(name)?.readable());
        self.scope_by(table, filter, groups.collect::<Result<_>>()?)
    }

    fn scope_by(
        &mut self,
        table: usize,
        filter: Option<&str>,
        groups: Vec<ColumnRef>,
    ) -> Result<usize> {
        let mut label =
            if table == MAIN { String::new() } else { format!(" in {}", self.tables[table].0) };
        let predicate = filter.map(|sql| self.predicate(table, sql)).transpose()?;
        if let Some(sql) = filter {
            label += &format!(" where {}", sql_identity(sql, &self.settings.environment)?);
        }
        if !groups.is_empty() {
            label += &format!(" by {}", signature(&groups));
        }
        if let Some(known) = self.scopes_by_label.get(&label) {
            return Ok(*known);
        }
        let groups = (!groups.is_empty()).then(|| Arc::new(Encoder::of(groups)));
        Ok(self.add_scope(table, predicate, groups, label))
    }

    fn add_scope(
        &mut self,
        table: usize,
        filter: Option<Arc<dyn Predicate>>,
        groups: Option<Arc<Encoder>>,
        label: String,
    ) -> usize {
        let scope = self.scopes.len();
        self.scopes_by_label.insert(label.clone(), scope);
        self.grouped_scopes += usize::from(groups.is_some());
        let rows = Slot::new(self.nodes.len());
        self.scopes.push(Scope { table, filter, groups, label, nodes: Vec::new(), rows });
        self.add_node(scope, Vec::new(), Aggregate::RowCount, false);
        scope
    }

    fn scope_reads_clock(&self, scope: usize) -> bool {
        let Scope { table, filter, .. } = &self.scopes[scope];
        filter.as_ref().is_some_and(|filter| filter.reads_clock())
            || self.tables[*table].1.reads_clock()
    }

    fn add_node(
        &mut self,
        scope: usize,
        columns: Vec<ColumnRef>,
        aggregate: Aggregate,
        reads_clock: bool,
    ) -> usize {
        let label = &self.scopes[scope].label;
        let reads_clock = reads_clock || self.scope_reads_clock(scope);
        let clock = match reads_clock {
            true => format!(" at {}", Value::from(self.settings.environment.now)),
            false => String::new(),
        };
        let analyzer = aggregate.analyzer(&self.memory);
        let identity = format!("{}({}){label}{clock}", analyzer.identity(), signature(&columns));
        *self.nodes_by_identity.entry(identity.clone()).or_insert_with(|| {
            let before = self.nodes.last().map_or(0, |node| node.fingerprint);
            let fingerprint = xxh3_64_with_seed(identity.as_bytes(), before);
            let position = self.scopes[scope].nodes.len();
            self.scopes[scope].nodes.push(self.nodes.len());
            self.nodes.push(Node {
                aggregate,
                columns,
                scope,
                position,
                analyzer,
                identity,
                clock,
                reads_clock,
                fingerprint,
            });
            self.no_rows.take();
            self.nodes.len() - 1
        })
    }
}

#[doc(hidden)]
impl Plan {
    /// Asks for the state of `analyzer` on a column of the main table, apart from any metric.
    pub fn fold<A: Analyzer>(&mut self, column: &ColumnRef, analyzer: A) -> Slot<A::State> {
        let aggregate = Aggregate::Custom(of_values(analyzer));
        Slot::new(self.add_node(0, vec![column.clone()], aggregate, false))
    }

    /// Whether the same rows could give `metric` another value at another time.
    pub fn depends_on_time(&self, metric: MetricId) -> bool {
        self.metrics[metric.0].reads_clock
    }

    /// Whether a dataset, or else the main table, has every one of the columns.
    pub fn has_columns(&self, dataset: Option<&str>, columns: &[String]) -> bool {
        let Ok(table) = dataset.map_or(Ok(MAIN), |name| self.dataset(name)) else { return false };
        let is_missing =
            |name: &String| matches!(self.tables[table].1.column(name), Err(Error::Unknown { .. }));
        !columns.iter().any(is_missing)
    }

    /// Differs between plans whose states would not merge.
    pub fn fingerprint(&self) -> u64 {
        self.nodes.last().map_or(0, |node| node.fingerprint)
    }
}
