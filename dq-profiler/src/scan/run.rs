//! Planning the columns of a table, scanning it, and collecting their profiles.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::Schema;
use dq_analyzers::internal::BesideFloats;
use dq_analyzers::{Plan, States};
use dq_core::names::{counted, grouped};
use dq_core::{ColumnRef, Error, Result, Source};
use dq_repository::{Reuse, Scanned};
use rayon::prelude::*;

use super::column::ColumnPlan;
use super::history::{labels, not_stored};
use super::profiled::Profiled;
use super::profiler::Profiler;
use crate::profile::{ColumnProfile, ColumnType, Profile};

/// A column that is to be profiled.
struct Selected {
    column: ColumnRef,
    /// Its name, made unique.
    label: String,
    predefined: Option<ColumnType>,
}

/// Where a column's profile comes from.
enum Origin<'a> {
    Repository(&'a ColumnProfile),
    Scan(Box<ColumnPlan>),
}

impl Profiler {
    /// Reads `source` once.
    pub fn run(self, source: Arc<dyn Source>) -> Result<Profiled> {
        self.validate()?;
        match self.attempt(&source) {
            // What fails on types that were guessed may work on the real ones.
            Err(Error::Provisional | Error::Sql(_) | Error::Column { .. } | Error::Data { .. })
                if source.is_provisional() =>
            {
                self.attempt(&source.settled()?.unwrap_or(source))
            }
            outcome => outcome,
        }
    }

    /// The profile of stored states alone or, without any, the one that is stored under the key.
    pub fn run_without_data(self) -> Result<Profiled> {
        if self.incremental.has_states() {
            let source = self.incremental.table()?;
            return self.run(source);
        }
        let mut profile = self.reusable()?;
        if profile.columns.is_empty() {
            return Err(not_stored("profile"));
        }
        if !self.columns.is_empty() {
            let stored = &profile.columns;
            let find = |name: &String| {
                let found = stored.iter().find(|column| column.name == *name).cloned();
                let known = stored.iter().map(|column| &column.name);
                found.ok_or_else(|| Error::unknown("stored column", name, known))
            };
            profile.columns = self.columns.iter().map(find).collect::<Result<_>>()?;
        }
        Ok(Profiled { profile, profiler: self, scan: None })
    }

    /// Adds to `plan` the states that a run would, so that a cluster's workers can compute them.
    pub fn add_to(&self, plan: &mut Plan) -> Result<()> {
        for selected in self.select(&plan.table().schema())? {
            self.plan_column(plan, &selected);
        }
        Ok(())
    }

    fn select(&self, schema: &Schema) -> Result<Vec<Selected>> {
        let columns: Vec<_> = if self.columns.is_empty() {
            (0..schema.fields().len()).map(|index| ColumnRef::at(schema, index)).collect()
        } else {
            self.columns.iter().map(|name| ColumnRef::find(schema, name)).collect::<Result<_>>()?
        };
        let mut types = HashMap::new();
        for (name, data_type) in &self.predefined {
            types.insert(ColumnRef::find(schema, name)?.name().to_owned(), *data_type);
        }
        let labels: Vec<_> = labels(columns.iter().map(ColumnRef::name)).collect();
        let select = |(column, label): (ColumnRef, String)| {
            let predefined = types.get(column.name()).copied();
            Selected { column, label, predefined }
        };
        Ok(columns.into_iter().zip(labels).map(select).collect())
    }

    fn plan_column(&self, plan: &mut Plan, selected: &Selected) -> ColumnPlan {
        let column = selected.column.renamed(selected.label.clone());
        ColumnPlan::new(plan, &column, self, selected.predefined)
    }

    /// Adds to `plan` the columns that are not in `stored`.
    fn plan_columns<'a>(
        &self,
        plan: &mut Plan,
        selected: &[Selected],
        stored: &'a Profile,
    ) -> Result<Vec<Origin<'a>>> {
        let names = stored.columns.iter().map(|column| column.name.as_str());
        let stored: HashMap<_, _> = labels(names).zip(&stored.columns).collect();
        let origin = |selected: &Selected| match stored.get(&selected.label) {
            Some(column) => Ok(Origin::Repository(column)),
            None if self.reuse == Reuse::Required => {
                Err(not_stored(&format!("profile of `{}`", selected.column.name())))
            }
            None => Ok(Origin::Scan(Box::new(self.plan_column(plan, selected)))),
        };
        selected.iter().map(origin).collect()
    }

    fn attempt(&self, source: &Arc<dyn Source>) -> Result<Profiled> {
        let mut table =
            self.incremental.joined(source.clone(), BesideFloats::Floats, &self.settings)?;
        for sql in &self.filters {
            table = table.filtered(Some(sql), &self.settings)?;
        }
        let selected = self.select(&table.schema())?;
        let mut plan = Plan::new(table, self.settings.clone());
        let stored = self.reusable()?;
        let origins = self.plan_columns(&mut plan, &selected, &stored)?;
        let reused =
            origins.iter().filter(|origin| matches!(origin, Origin::Repository(_))).count();

        let (rows, states, mut notes) = if reused > 0 && reused == origins.len() {
            (stored.rows, plan.empty_states(), Vec::new())
        } else {
            let Scanned { states, notes, .. } =
                self.incremental.scan(self.executor.as_ref(), &plan)?;
            (plan.rows(&states)?, states, notes)
        };
        if reused > 0 {
            let all = counted(origins.len() as u64, "column");
            notes.push(format!("reused {} of {all}", grouped(reused as u64)));
        }
        if states.rejected() > 0 {
            let rejected = counted(states.rejected(), "row");
            notes.push(format!("left out {rejected} that could not be read"));
        }

        let columns = self.describe(&selected, &origins, &states)?;
        let profile = Profile { rows, columns, notes: [source.notes(), notes].concat() };
        let scan = (reused == 0).then_some((plan, states));
        Ok(Profiled { profile, profiler: self.clone(), scan })
    }

    fn describe(
        &self,
        selected: &[Selected],
        origins: &[Origin],
        states: &States,
    ) -> Result<Vec<ColumnProfile>> {
        let describe = |(selected, origin): (&Selected, &Origin)| {
            let mut profile = match origin {
                Origin::Repository(stored) => (*stored).clone(),
                Origin::Scan(planned) => planned.profile(states, self)?,
            };
            selected.column.name().clone_into(&mut profile.name);
            Ok(profile)
        };
        // In two steps, so that the error is the first column's at any number of threads.
        let outcomes: Vec<_> = selected.par_iter().zip(origins).map(describe).collect();
        outcomes.into_iter().collect()
    }
}
