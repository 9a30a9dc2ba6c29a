//! [`Repository`] on any [`Database`].

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use dq_core::{Result, Value};

use super::database::{self, Access, Cell, Database, Statement};
use super::{rows, schema};
use crate::repository::{Point, Query, Repository, Window};
use crate::run::{Run, RunKey, Series, group_keys};

pub(super) struct Store<D>(Mutex<D>);

impl<D: Database> Store<D> {
    /// A store that is damaged or too new is refused here, before anything is computed.
    pub(super) fn open(database: D) -> Result<Self> {
        let store = Self(Mutex::new(database));
        store.transaction(Access::Read, |database| database.verify())?;
        Ok(store)
    }

    /// A store that nobody has written to has no tables yet, and reads as empty.
    fn transaction<T: Default>(
        &self,
        access: Access,
        work: impl FnOnce(&mut D) -> Result<T>,
    ) -> Result<T> {
        let mut database = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !database.begin(access)? {
            return Ok(T::default());
        }
        let outcome = schema::prepare(&mut *database, access)
            .and_then(|has_tables| if has_tables { work(&mut database) } else { Ok(T::default()) })
            .and_then(|value| database.run("COMMIT").map(|()| value));
        // If this fails too the connection is gone, and the transaction with it.
        outcome.inspect_err(|_| _ = database.run("ROLLBACK"))
    }
}

/// Selects `columns` of the runs that `query` selects.
fn matching(columns: &str, query: &Query) -> Statement {
    let mut sql = Statement::new(format!("SELECT {columns} FROM dq_runs WHERE 1 = 1"));
    sql.and("name = ?", query.name.clone());
    sql.and("run_at >= ?", query.since);
    sql.and("run_at <= ?", query.until);
    sql.and("status = ?", query.status.clone());
    sql.and("tags = ?", query.exact_tags.then(|| rows::tags(&query.tags)));
    sql.and(
        "EXISTS (SELECT 1 FROM dq_metrics WHERE run_id = dq_runs.id AND metric = ?)",
        query.metric.clone(),
    );
    for (name, value) in query.tags.iter().filter(|_| !query.exact_tags) {
        let has_tag = " AND EXISTS (SELECT 1 FROM dq_tags WHERE run_id = dq_runs.id AND tag = ? AND value = ?)";
        sql.push(has_tag, [name.clone().into(), value.clone().into()]);
    }
    sql.push(" ORDER BY run_at DESC, name DESC, tags DESC", []);
    sql.limit(query.limit);
    sql
}

fn read(database: &mut impl Database, query: &Query) -> Result<Vec<Run>> {
    let (mut runs, mut positions) = (Vec::new(), HashMap::new());
    database.query(&matching(&format!("id, {}", rows::RUN), query), &mut |row| {
        positions.insert(i64::try_from(row.next()).ok()?, runs.len());
        runs.push(rows::run(row)?);
        Some(())
    })?;
    let mut children =
        |table: &str, columns: &str, add: fn(&mut Run, &mut database::Row) -> Option<()>| {
            let mut sql = matching("id", query)
                .within(&format!("SELECT run_id, {columns} FROM {table} WHERE run_id IN"));
            sql.and("metric = ?", query.metric.clone());
            sql.push(" ORDER BY run_id, position", []);
            database.query(&sql, &mut |row| {
                add(&mut runs[*positions.get(&row.next().try_into().ok()?)?], row)
            })
        };
    if query.metrics {
        children("dq_metrics", rows::METRIC, |run, row| {
            rows::metric(row).map(|metric| run.metrics.push(metric))
        })?;
    }
    if query.verdicts {
        children("dq_verdicts", rows::VERDICT, |run, row| {
            rows::verdict(row).map(|verdict| run.verdicts.push(verdict))
        })?;
    }
    Ok(runs)
}

fn remove(database: &mut impl Database, query: &Query) -> Result<u64> {
    let mut sql = matching("id", query).within("DELETE FROM dq_runs WHERE id IN");
    sql.push(" RETURNING id", []);
    let mut removed = 0;
    database.query(&sql, &mut |_| {
        removed += 1;
        Some(())
    })?;
    Ok(removed)
}

fn write(database: &mut impl Database, run: &Run) -> Result<()> {
    remove(database, &Query::of(&run.key))?;
    let (mut sql, mut id) =
        (Statement::insert("dq_runs", rows::RUN, vec![rows::of_run(run)]), Cell::Null);
    sql.push(" RETURNING id", []);
    database.query(&sql, &mut |row| {
        id = row.next();
        Some(())
    })?;
    let tags = run
        .key
        .tags
        .iter()
        .map(|(name, value)| vec![id.clone(), name.clone().into(), value.clone().into()]);
    database.insert("dq_tags", "run_id, tag, value", tags)?;
    let placed =
        |(cells, position): (Vec<Cell>, i64)| [vec![id.clone(), position.into()], cells].concat();
    let metrics =
        run.metrics.iter().map(|metric| rows::of_metric(&run.key, metric)).zip(1..).map(placed);
    database.insert(
        "dq_metrics",
        &format!("run_id, position, {}, {}", rows::METRIC, rows::METRIC_COPIES),
        metrics,
    )?;
    let verdicts = run.verdicts.iter().map(rows::of_verdict).zip(1..).map(placed);
    database.insert(
        "dq_verdicts",
        &format!("run_id, position, {}, {}", rows::VERDICT, rows::VERDICT_COPIES),
        verdicts,
    )
}

impl<D: Database> Repository for Store<D> {
    fn save(&self, run: &Run) -> Result<()> {
        self.transaction(Access::Write, |database| write(database, &run.merged_with(None)))
    }

    fn append(&self, run: &Run) -> Result<()> {
        self.transaction(Access::Write, |database| {
            let earlier =
                read(database, &Query::of(&run.key).with_metrics().with_verdicts())?.pop();
            write(database, &run.merged_with(earlier))
        })
    }

    fn runs(&self, query: &Query) -> Result<Vec<Run>> {
        self.transaction(Access::Read, |database| read(database, query))
    }

    fn forget(&self, query: &Query) -> Result<u64> {
        self.transaction(Access::Write, |database| remove(database, query))
    }

    fn past(
        &self,
        key: &RunKey,
        series: &Series,
        group: &[(String, Value)],
        window: Window,
    ) -> Result<Vec<Point>> {
        let statement = |group: String| {
            let mut sql = Statement::new("SELECT run_at, typed FROM dq_metrics WHERE in_baseline");
            sql.and("series = ?", Some(rows::series(key, series, &group)));
            sql.and("run_at >= ?", window.start);
            sql.and("run_at < ?", Some(window.end_before(key)));
            sql.push(" ORDER BY run_at DESC", []);
            sql.limit(window.limit);
            sql
        };
        let statements: Vec<_> = group_keys(group).into_iter().map(statement).collect();
        self.transaction(Access::Read, |database| {
            let mut points: Vec<Point> = Vec::new();
            for sql in &statements {
                database.query(sql, &mut |row| rows::point(row).map(|point| points.push(point)))?;
            }
            points.sort_by_key(|point| std::cmp::Reverse(point.at));
            points.truncate(window.limit.unwrap_or(usize::MAX));
            points.reverse();
            Ok(points)
        })
    }
}
