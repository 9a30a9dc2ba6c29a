use std::sync::Arc;

use dq_core::text::expand;
use dq_core::{Metric, Result, Source};

use crate::measure::Measure;
use crate::plan::{Binder, Definition, Kind, MAIN};
use crate::spec::{Parameter, ParameterKind};

pub(crate) const CUSTOM_SQL: Definition = Definition::new(
    "custom_sql",
    "The one value that a query returns. Its tables are `data` (or `${src_table}`), \
     `${target_table}` and the datasets by name. It can read those and do nothing else.",
    &[
        Parameter::required("sql", ParameterKind::Query, "The query."),
        Parameter::TARGET,
        Parameter::TARGET_WHERE,
    ],
    custom_sql,
)
.of_kind(Kind::Query)
.with_example("custom_sql('select count(*) from data where shipped < ordered') = 0")
.with_nulls("As in SQL.")
.in_deequ(&["customSql"])
.in_dolphinscheduler(&["custom_sql", "multi_table_value_comparison"]);

fn custom_sql(binder: &mut Binder) -> Result<Measure> {
    let (settings, own) = (binder.settings(), binder.table_index());
    let mut uses_target = binder.text("target_where").is_some();
    let target = || {
        if own == MAIN || binder.text("target").is_some() {
            binder.target_index(None)
        } else {
            Ok(own)
        }
    };
    let sql = expand(binder.required("sql")?, |placeholder| {
        let table = match placeholder {
            "src_table" => MAIN,
            "target_table" => target()?,
            _ => return Ok(None),
        };
        uses_target |= table != MAIN;
        Ok(Some(format!("`{}`", binder.tables()[table].0.replace('`', "``"))))
    })?;
    let target = uses_target.then(target).transpose()?;

    let tables = binder.tables().iter().enumerate().map(|(index, (name, table))| {
        let table = table
            .clone()
            .filtered(binder.spec().filter.as_deref().filter(|_| index == own), settings)?;
        let table = table
            .filtered(binder.text("target_where").filter(|_| Some(index) == target), settings)?;
        Ok((name.clone(), Arc::new(table) as Arc<dyn Source>))
    });
    let tables = tables.collect::<Result<Vec<_>>>()?;
    let memory_limit = settings.memory_limit.map(|_| binder.memory().working_bytes());
    let query = settings.sql_engine()?.query(&sql, &tables, &settings.environment, memory_limit)?;
    if reads_clock(&sql) || binder.spec().filter.as_deref().is_some_and(reads_clock) {
        binder.depends_on_time();
    }
    Ok(Measure::new(move |_| Ok(Metric::new(query.run()?))))
}

/// Whether `sql` names a function of the clock.
fn reads_clock(sql: &str) -> bool {
    let sql = sql.to_lowercase();
    ["now(", "current_date", "current_time", "unix_timestamp()"]
        .iter()
        .any(|name| sql.contains(name))
}
