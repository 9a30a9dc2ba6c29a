//! The shared scan: units of work run in parallel and merge in input order.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use dq_core::{Error, Result, Source, Values};
use rayon::prelude::*;

use super::merger::Merger;
use super::schedule::{Schedule, Selection};
use super::unit;
use crate::algebra::{Input, InputKind, foreign};
use crate::measure::States;
use crate::plan::{MAIN, Plan, Table};

/// Folds `table`, which stands at `index` among the plan's tables, into `states`.
pub(crate) fn scan_table(
    plan: &Plan,
    index: usize,
    table: &Table,
    selection: Selection,
    states: &mut States,
) -> Result<()> {
    let schedule = Schedule::new(plan, index, table, selection);
    let parts = selection.parts.cloned().unwrap_or(0..table.parts());
    for index in &schedule.from_footer {
        let (node, rows) = (&plan.nodes[*index], table.row_count().unwrap_or(0));
        let nulls = node
            .columns
            .first()
            .and_then(|column| table.null_count(column.stored_in().0))
            .unwrap_or(0);
        let counts = Values::counts(rows.saturating_sub(nulls), nulls);
        let input = match node.analyzer.input_kind() {
            InputKind::Rows => Input::Rows(&[], rows as usize),
            _ => Input::Values(&counts),
        };
        states.nodes[*index].change(|state| node.analyzer.update(state, input));
    }

    let tasks = &schedule.tasks;
    let mergers: Vec<_> =
        tasks.iter().map(|_| Mutex::new(Merger::new(table, parts.clone()))).collect();
    in_order(parts.len() * tasks.len(), plan, |unit| {
        let (part, task) = (parts.start + unit / tasks.len(), unit % tasks.len());
        let failed = mergers[task].lock().unwrap_or_else(PoisonError::into_inner).failed();
        let scanned = unit::run(plan, table, &tasks[task], part, &failed)?;
        mergers[task].lock().unwrap_or_else(PoisonError::into_inner).add(part, scanned);
        Ok(())
    })?;

    for (position, (task, merger)) in tasks.iter().zip(mergers).enumerate() {
        let Some(scanned) = merger.into_inner().unwrap_or_else(PoisonError::into_inner).merged
        else {
            continue;
        };
        task.nodes
            .iter()
            .zip(scanned.states)
            .for_each(|(node, state)| states.nodes[*node].merge(state));
        for (scope, groups) in task.grouped.iter().zip(scanned.groups) {
            states.groups.get_mut(&scope.scope).ok_or_else(foreign)?.merge(groups);
        }
        match (position, scanned.rejected) {
            // They go with the count of rows, so that several scans of one part count them once.
            (0, _) if selection.nodes.is_some_and(|wanted| !wanted[0]) => {}
            (0, rejected) if index == MAIN => states.rejected += rejected,
            (0, 1..) => {
                let problem =
                    "has rows that cannot be read, and only the main table's can be quarantined";
                return Err(Error::input(
                    format!("the dataset `{}`", plan.tables[index].0),
                    problem,
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Runs units `0..count` in parallel, starting them in order. The error is that of the first unit
/// that fails, whatever the number of threads.
pub(super) fn in_order(
    count: usize,
    plan: &Plan,
    work: impl Fn(usize) -> Result<()> + Sync,
) -> Result<()> {
    let progress = &plan.settings.progress;
    progress.expect(count);
    let stopped = AtomicBool::new(false);
    let attempt = |unit: usize| {
        let error = work(unit).err();
        stopped.fetch_or(error.is_some(), Relaxed);
        progress.advance();
        Some((unit, error?))
    };
    let units = (0..count).take_while(|_| !stopped.load(Relaxed));
    let first = units.par_bridge().filter_map(attempt).min_by_key(|(unit, _)| *unit);
    first.map_or(Ok(()), |(_, error)| Err(plan.redact(error)))
}
