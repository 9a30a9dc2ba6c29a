//! What a metric is given to read its arguments and ask for states.

use std::collections::HashSet;
use std::slice;
use std::sync::Arc;

use arrow::datatypes::{DataType, SchemaRef};
use dq_core::schema::holds_inferred_scale;
use dq_core::{
    Analyzer, ColumnRef, Comparison, Environment, Error, Predicate, Result, RowAnalyzer, Source,
};

use super::{Aggregate, Bound, Direction, Kind, MAIN, Pairing, Plan, Settings, Table};
use crate::algebra::{of_rows, of_values};
use crate::keys::{Encoder, KeyTable};
use crate::measure::Slot;
use crate::resources::Memory;
use crate::spec::{Arg, MetricSpec, Nulls, ParameterKind, Term};
use crate::states::{Count, Extremes, Moments, TestCounts, Total};

/// Binds one metric to the rows in its scope.
pub struct Binder<'a> {
    plan: &'a mut Plan,
    /// With its variables filled in, except in SQL.
    spec: &'a MetricSpec,
    scope: usize,
    /// The nodes that the metric has asked for, in any table.
    nodes: &'a mut Vec<usize>,
    /// The columns used so far, with repeats, for the report.
    used: Vec<String>,
    /// The first keys of the rows in scope that it has asked for.
    keys: Option<Arc<Encoder>>,
    /// Whether it has compiled SQL that reads the clock.
    reads_clock: bool,
    /// Whether its value depends on the clock in a way that its own states do not.
    value_reads_clock: bool,
    pairing: Option<Pairing>,
}

impl<'a> Binder<'a> {
    fn new(
        plan: &'a mut Plan,
        spec: &'a MetricSpec,
        scope: usize,
        nodes: &'a mut Vec<usize>,
    ) -> Self {
        Self {
            plan,
            spec,
            scope,
            nodes,
            used: Vec::new(),
            keys: None,
            reads_clock: false,
            value_reads_clock: false,
            pairing: None,
        }
    }
}

impl Binder<'_> {
    pub(super) fn bind(plan: &mut Plan, spec: &MetricSpec) -> Result<Bound> {
        let definition = *plan.settings.registry.get(&spec.name)?;
        let (written, mut spec) = (spec.clone(), spec.clone());
        for (key, arg) in &mut spec.args {
            let kind = definition.parameter(key).map(|parameter| parameter.kind);
            if !matches!(kind, Some(ParameterKind::Predicate | ParameterKind::Query)) {
                *arg = arg.try_map(&|text| plan.settings.environment.fill(text))?;
            }
        }
        let spec = definition.normalise(&spec)?;
        let table = spec.dataset.as_deref().map_or(Ok(MAIN), |name| plan.dataset(name))?;
        let scope = plan.scope(table, spec.filter.as_deref(), &spec.group_by)?;
        let whole_table = plan.scope(table, None, &[])?;
        let mut nodes = Vec::new();
        let mut binder = Binder::new(plan, &spec, scope, &mut nodes);
        let measure = (definition.bind)(&mut binder)?;
        let mut seen = HashSet::new();
        binder.used.retain(|name| seen.insert(name.clone()));
        let is_inferred = |name: &String| binder.find(name).is_ok_and(|it| it.has_inferred_scale());
        let has_any = |(_, table): &(String, Table)| {
            table.schema().fields().iter().any(|field| holds_inferred_scale(field))
        };
        let has_inferred_scale = match definition.kind {
            Kind::Query => binder.tables().iter().any(has_any),
            _ => binder.used.iter().any(is_inferred),
        };
        Ok(Bound {
            has_inferred_scale,
            definition,
            measure,
            scope,
            keys: binder.keys,
            spec: written,
            pairing: binder.pairing,
            table_rows: binder.plan.scopes[whole_table].rows,
            reads_clock: binder.reads_clock
                || binder.value_reads_clock
                || binder.plan.scope_reads_clock(scope),
            columns: binder.used,
            nodes,
        })
    }

    /// An argument, if it was given.
    pub fn arg(&self, name: &str) -> Option<&Arg> {
        self.spec.args.get(name)
    }

    /// An argument that is one piece of text, if it was given.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.arg(name).and_then(Arg::text)
    }

    /// An argument that must be there.
    pub fn required(&self, name: &str) -> Result<&str> {
        self.text(name)
            .ok_or_else(|| Error::Invalid(format!("`{}` needs `{name}`", self.spec.name)))
    }

    /// A [`ParameterKind::Flag`], if it was given.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.spec.flag(name)
    }

    /// A [`ParameterKind::Count`], if it was given.
    pub fn count(&self, name: &str) -> Option<usize> {
        self.text(name)?.parse().ok()
    }

    /// A [`ParameterKind::Fraction`], if it was given.
    pub fn fraction(&self, name: &str) -> Option<f64> {
        crate::spec::fraction(self.text(name)?)
    }

    /// The `nulls` argument, or `default`.
    pub fn nulls(&self, default: Nulls) -> Nulls {
        match self.text("nulls") {
            Some("pass") => Nulls::Pass,
            Some("fail") => Nulls::Fail,
            Some("ignore") => Nulls::Ignore,
            _ => default,
        }
    }

    /// The run's time, zone and variables.
    pub fn environment(&self) -> &Environment {
        &self.plan.settings.environment
    }

    /// The columns named in `columns`.
    pub fn columns(&self) -> Result<Vec<ColumnRef>> {
        self.any_columns()?.into_iter().map(ColumnRef::readable).collect()
    }

    /// The first column named in `columns`.
    pub fn column(&self) -> Result<ColumnRef> {
        self.any_column()?.readable()
    }

    /// As [`column`](Self::column), if it holds numbers.
    pub fn numeric_column(&self) -> Result<ColumnRef> {
        numeric(self.column()?)
    }

    /// As [`columns`](Self::columns), if they all hold numbers.
    pub fn numeric_columns(&self) -> Result<Vec<ColumnRef>> {
        self.columns()?.into_iter().map(numeric).collect()
    }

    /// As [`column`](Self::column), for reading as text: an integer is its digits, and a field of a
    /// text file is as it was written.
    pub fn text_column(&self) -> Result<ColumnRef> {
        let column = self.as_written(self.any_column()?);
        match column.data_type() {
            DataType::Utf8 | DataType::Null => column.readable(),
            integer if integer.is_integer() => Ok(column),
            _ => Err(column.wrong_type("text or integers")),
        }
    }

    /// Asks for the state of `analyzer` on a column.
    pub fn fold<A: Analyzer>(&mut self, column: &ColumnRef, analyzer: A) -> Slot<A::State> {
        self.add(slice::from_ref(column), Aggregate::Custom(of_values(analyzer)))
    }

    /// Asks for the state of `analyzer` on several columns.
    pub fn fold_rows<A: RowAnalyzer>(
        &mut self,
        columns: &[ColumnRef],
        analyzer: A,
    ) -> Slot<A::State> {
        self.add(columns, Aggregate::Custom(of_rows(analyzer)))
    }

    pub(crate) fn null_count(&mut self, column: &ColumnRef) -> Slot<Count> {
        self.add(slice::from_ref(column), Aggregate::NullCount)
    }

    /// `test` describes the predicate, apart from its columns.
    pub(crate) fn test_count(
        &mut self,
        test: &str,
        predicate: &Arc<dyn Predicate>,
    ) -> Slot<TestCounts> {
        let aggregate =
            Aggregate::TestCount { test: test.to_owned(), predicate: predicate.clone() };
        self.add(predicate.columns(), aggregate)
    }

    pub(crate) fn sum(&mut self, column: &ColumnRef) -> Slot<Total> {
        self.add(slice::from_ref(column), Aggregate::Sum)
    }

    pub(crate) fn extremes(&mut self, column: &ColumnRef) -> Slot<Extremes> {
        self.add(slice::from_ref(column), Aggregate::Extremes)
    }

    pub(crate) fn lengths(&mut self, column: &ColumnRef) -> Slot<Extremes> {
        self.add(slice::from_ref(column), Aggregate::Lengths)
    }

    pub(crate) fn moments(&mut self, column: &ColumnRef) -> Slot<Moments> {
        self.add(slice::from_ref(column), Aggregate::Moments)
    }

    /// Asks for the table of `encoder`'s keys.
    pub(crate) fn keys(&mut self, encoder: &Arc<Encoder>) -> Slot<KeyTable> {
        self.keys.get_or_insert_with(|| encoder.clone());
        self.add(encoder.columns(), Aggregate::Keys(encoder.clone()))
    }

    fn add<S>(&mut self, columns: &[ColumnRef], aggregate: Aggregate) -> Slot<S> {
        self.used.extend(columns.iter().map(|column| column.name().to_owned()));
        let node = self.plan.add_node(self.scope, columns.to_vec(), aggregate, self.reads_clock);
        self.nodes.push(node);
        Slot::new(node)
    }

    /// A column by name, even if it is [unreadable](ColumnRef::readable).
    pub(crate) fn find(&self, name: &str) -> Result<ColumnRef> {
        self.table().column(name).map_err(|error| match (error, self.table_index()) {
            (Error::Unknown { kind, name, advice }, table) if table != MAIN => Error::Unknown {
                kind,
                name,
                advice: format!(" in `{}`{advice}", self.table_name()),
            },
            (error, _) => error,
        })
    }

    pub(crate) fn any_columns(&self) -> Result<Vec<ColumnRef>> {
        self.spec.columns().into_iter().map(|name| self.find(name)).collect()
    }

    pub(crate) fn any_column(&self) -> Result<ColumnRef> {
        let first = self.any_columns()?.into_iter().next();
        first.ok_or_else(|| Error::Invalid(format!("`{}` needs a column", self.spec.name)))
    }

    /// The text of `column` if the table is a text file, and otherwise the column itself.
    pub(crate) fn as_written(&self, column: ColumnRef) -> ColumnRef {
        let is_plain_text =
            *column.data_type() == DataType::Utf8 && column.clone().readable().is_ok();
        let is_nested = self.table().schema().field(column.stored_in().0).data_type().is_nested();
        if self.table().is_text() && !is_plain_text && !is_nested {
            column.written()
        } else {
            column
        }
    }

    /// `column`, or its text if its values have no one reading. That is enough to tell nulls and
    /// equal values apart.
    pub(crate) fn readable_or_written(&self, column: ColumnRef) -> Result<ColumnRef> {
        column.clone().readable().or_else(|_| self.as_written(column).readable())
    }

    /// The schema, once no type in it is a guess.
    pub(crate) fn settled_schema(&self) -> Result<SchemaRef> {
        if self.table().is_provisional() {
            Err(Error::Provisional)
        } else {
            Ok(self.table().schema())
        }
    }

    pub(crate) fn predicate(&mut self, sql: &str) -> Result<Arc<dyn Predicate>> {
        let predicate = self.plan.predicate(self.table_index(), sql)?;
        self.reads_clock |= predicate.reads_clock();
        Ok(predicate)
    }

    /// Says that the same states could give another value at another time.
    pub(crate) fn depends_on_time(&mut self) {
        self.value_reads_clock = true;
    }

    /// The number of rows in scope.
    pub(crate) fn rows(&self) -> Slot<Count> {
        self.plan.scopes[self.scope].rows
    }

    pub(crate) fn spec(&self) -> &MetricSpec {
        self.spec
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.plan.settings
    }

    pub(crate) fn memory(&self) -> Arc<Memory> {
        self.plan.memory.clone()
    }

    pub(crate) fn table_index(&self) -> usize {
        self.plan.scopes[self.scope].table
    }

    pub(crate) fn table(&self) -> &Table {
        &self.tables()[self.table_index()].1
    }

    pub(crate) fn table_name(&self) -> &str {
        &self.tables()[self.table_index()].0
    }

    /// The main table, then the datasets.
    pub(crate) fn tables(&self) -> &[(String, Table)] {
        &self.plan.tables
    }

    /// The dataset called `name`, or else by the `target` argument, or else `target`, or else the
    /// only one.
    pub(crate) fn target_index(&self, name: Option<&str>) -> Result<usize> {
        match name.or(self.text("target")) {
            Some(name) => self.plan.dataset(name),
            None if self.tables().len() == 2 => Ok(1),
            None => self.plan.dataset("target"),
        }
    }

    /// A binder for the rows of the [target](Self::target_index) that `target_where` keeps. They are in
    /// groups if those were [paired](Self::pair_groups).
    pub(crate) fn target(&mut self, name: Option<&str>) -> Result<Binder<'_>> {
        let (table, spec) = (self.target_index(name)?, self.spec);
        let scope = match self.pairing {
            Some(pairing) => pairing.scope,
            None => self.plan.scope(table, target_filter(spec), &[])?,
        };
        self.value_reads_clock |= self.plan.scope_reads_clock(scope);
        Ok(Binder::new(self.plan, spec, scope, self.nodes))
    }

    /// A column of a term's right side, which may start with the name of this binder's dataset.
    pub(crate) fn find_qualified(&self, name: &str) -> Result<ColumnRef> {
        let prefix = format!("{}.", self.table_name());
        self.find(name).or_else(|error| match name.strip_prefix(&prefix) {
            Some(name) => self.find(name),
            None => Err(error),
        })
    }

    /// Has each group compared with the same group of the target, if that has all the columns of `by`.
    /// A column is known there by its own name, unless one of the `=` `terms` gives it another. Gives
    /// whether the groups are paired.
    pub(crate) fn pair_groups(
        &mut self,
        target: Option<&str>,
        terms: &[Term],
        direction: Direction,
    ) -> Result<bool> {
        let Some(groups) = self.plan.scopes[self.scope].groups.clone() else { return Ok(false) };
        let term_of = |column: &ColumnRef| {
            terms.iter().find(|term| {
                term.operator == Comparison::Equal
                    && self.find(&term.left).is_ok_and(|left| left == *column)
            })
        };
        let terms: Vec<_> = groups.columns().iter().map(term_of).collect();
        // Rows that meet those terms are in the same group anyway.
        let is_implied = direction == Direction::OneWay && terms.iter().all(Option::is_some);
        if is_implied || self.flag("same_group") == Some(false) {
            return Ok(false);
        }

        let other = self.target(target)?;
        let mut columns = Vec::new();
        for (left, term) in groups.columns().iter().zip(terms) {
            let right = match other.find_qualified(term.map_or(left.name(), |term| &term.right)) {
                Err(Error::Unknown { .. }) => return Ok(false),
                found => found?,
            };
            // Codes can look like numbers in one text file and not in the other.
            let is_text = *left.data_type() == DataType::Utf8;
            columns.push(if is_text { other.as_written(right) } else { right }.readable()?);
        }
        let table = other.table_index();
        let scope = self.plan.scope_by(table, target_filter(self.spec), columns)?;
        self.pairing = Some(Pairing { scope, direction });
        Ok(true)
    }
}

fn target_filter(spec: &MetricSpec) -> Option<&str> {
    spec.args.get("target_where").and_then(Arg::text)
}

fn numeric(column: ColumnRef) -> Result<ColumnRef> {
    let data_type = column.data_type();
    if data_type.is_numeric() || data_type.is_null() {
        Ok(column)
    } else {
        Err(column.wrong_type("numbers"))
    }
}
