//! Metrics that are queries.

use std::sync::Arc;

use dq_core::text::expand;
use dq_core::{Metric, Result, RowsQuery, Source};

use crate::measure::Measure;
use crate::plan::{Binder, Definition, Kind, MAIN};
use crate::spec::{Parameter, ParameterKind};

const PARAMETERS: &[Parameter] = &[
    Parameter::required("sql", ParameterKind::Query, "The query."),
    Parameter::TARGET,
    Parameter::TARGET_WHERE,
];

pub(crate) const CUSTOM_SQL: Definition = Definition::new(
    "custom_sql",
    "The one value that a query returns. Its tables are `data` (or `${src_table}`), \
     `${target_table}` and the datasets by name. It can read those and do nothing else.",
    PARAMETERS,
    custom_sql,
)
.of_kind(Kind::Query)
.with_example("custom_sql('select count(*) from data where shipped < ordered') = 0")
.with_nulls("As in SQL.")
.in_deequ(&["customSql"])
.in_dolphinscheduler(&["custom_sql", "multi_table_value_comparison"]);

pub(crate) const UNEXPECTED_ROWS: Definition = Definition::new(
    "unexpected_rows",
    "The number of rows that a query returns. They are the examples of a failure, but need not be \
     rows of the table, so none is quarantined. Its tables are those of `custom_sql`.",
    PARAMETERS,
    unexpected_rows,
)
.of_kind(Kind::Query)
.zero_by_default()
.with_example("unexpected_rows('select id, ordered, shipped from data where shipped < ordered')")
.known_elsewhere_as(&["failed_rows", "singular_test"])
.with_nulls("As in SQL.");

fn custom_sql(binder: &mut Binder) -> Result<Measure> {
    let QueryInput { sql, tables, memory_limit } = query_input(binder)?;
    let settings = binder.settings();
    let query = settings.sql_engine()?.query(&sql, &tables, &settings.environment, memory_limit)?;
    Ok(Measure::new(move |_| Ok(Metric::new(query.run()?))))
}

fn unexpected_rows(binder: &mut Binder) -> Result<Measure> {
    let QueryInput { sql, tables, memory_limit } = query_input(binder)?;
    let settings = binder.settings();
    let query =
        settings.sql_engine()?.rows_query(&sql, &tables, &settings.environment, memory_limit)?;
    let query: Arc<dyn RowsQuery> = query.into();
    let result_rows = Some(query.clone());
    Ok(Measure { result_rows, ..Measure::new(move |_| Ok(Metric::new(query.count()?))) })
}

struct QueryInput {
    /// With the names of tables in place of their placeholders.
    sql: String,
    /// With the rule's filters applied.
    tables: Vec<(String, Arc<dyn Source>)>,
    memory_limit: Option<usize>,
}

fn query_input(binder: &mut Binder) -> Result<QueryInput> {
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
    if reads_clock(&sql) || binder.spec().filter.as_deref().is_some_and(reads_clock) {
        binder.depends_on_time();
    }
    Ok(QueryInput { sql, tables, memory_limit })
}

/// Whether `sql` names a function of the clock.
fn reads_clock(sql: &str) -> bool {
    let sql = sql.to_lowercase();
    ["now(", "current_date", "current_time", "unix_timestamp()"]
        .iter()
        .any(|name| sql.contains(name))
}
