//! SQL for dq: DataFusion's, with Spark's semantics. This is the only crate that knows DataFusion.
//!
//! `/` is true division, a zero divisor or a bad cast gives null, names ignore case, `"x"` is text,
//! NaN sorts greatest, and `now()` is the run's time. Text that is used as a number or a date and is not
//! one is an error.
//!
//! SQL goes through `parse`, `syntax`, DataFusion's planner, `coercion`, DataFusion's optimizer and `guards`.
//!
//! ```
//! use dq_core::arrow::array::{BooleanArray, Int64Array};
//! use dq_core::arrow::datatypes::{DataType, Field, Schema};
//! use dq_core::{Environment, SqlEngine};
//! use std::sync::Arc;
//!
//! let schema = Schema::new(vec![Field::new("qty", DataType::Int64, true)]);
//! let predicate = dq_sql::DataFusion::default().predicate("3 / QTY = 1.5", &schema, &Environment::default())?;
//! let outcomes = predicate.evaluate(&[Arc::new(Int64Array::from(vec![2, 3, 0]))], 3)?;
//! assert_eq!(outcomes, BooleanArray::from(vec![Some(true), Some(false), None]));
//! # Ok::<(), dq_core::Error>(())
//! ```

mod catalog;
mod coercion;
mod convert;
mod decimal;
mod errors;
mod functions;
mod guards;
mod parse;
mod predicate;
mod pruning;
mod query;
mod syntax;
mod udf;
mod written;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{Fields, Schema};
use catalog::{Catalog, FunctionLibrary};
use dq_core::{
    ColumnFinder, Environment, Predicate, PruningStatistics, Query, Result, RowsQuery, Source,
    SqlEngine,
};

/// The [`SqlEngine`]. Making one costs nothing until it is first used.
#[derive(Default)]
pub struct DataFusion {
    library: OnceLock<FunctionLibrary>,
    /// The columns of the tables that were last asked about, with the latest last. A wide table may
    /// have a rule for each column, and jobs that share the engine ask in turns.
    recent_tables: Mutex<Vec<(Fields, Arc<ColumnFinder>)>>,
}

impl DataFusion {
    /// The name of every function that SQL can call.
    pub fn function_names(&self) -> Vec<String> {
        self.library.get_or_init(FunctionLibrary::new).names()
    }

    fn finder(&self, schema: &Schema) -> Arc<ColumnFinder> {
        const MAX_RECENT_TABLES: usize = 32;
        let mut recent = self.recent_tables.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |fields: &Fields| std::ptr::eq(&fields[..], &schema.fields()[..]);
        let finder = match recent.iter().position(|(fields, _)| is_same(fields)) {
            Some(position) => recent.remove(position).1,
            None => Arc::new(ColumnFinder::new(Arc::new(schema.clone()))),
        };
        if recent.len() == MAX_RECENT_TABLES {
            recent.remove(0);
        }
        recent.push((schema.fields().clone(), finder.clone()));
        finder
    }

    fn catalog(&self, environment: &Environment) -> Result<Catalog<'_>> {
        Catalog::new(self.library.get_or_init(FunctionLibrary::new), environment)
    }
}

impl SqlEngine for DataFusion {
    fn check_predicate(&self, sql: &str, environment: &Environment) -> Result<()> {
        parse::expression(sql, environment).map(drop)
    }

    fn check_query(&self, sql: &str, environment: &Environment) -> Result<()> {
        parse::query(sql, environment).map(drop)
    }

    fn predicate(
        &self,
        sql: &str,
        schema: &Schema,
        environment: &Environment,
    ) -> Result<Arc<dyn Predicate>> {
        predicate::compile(
            parse::expression(sql, environment)?,
            &self.finder(schema),
            &self.catalog(environment)?,
        )
    }

    fn may_match(
        &self,
        sql: &str,
        schema: &Schema,
        statistics: &PruningStatistics,
        environment: &Environment,
    ) -> BooleanBuffer {
        match (parse::expression(sql, environment), self.catalog(environment)) {
            (Ok(filter), Ok(catalog)) => {
                let finder = &self.finder(schema);
                pruning::Pruner { schema, finder, statistics, catalog: &catalog }.may_match(&filter)
            }
            _ => BooleanBuffer::new_set(statistics.parts),
        }
    }

    fn query(
        &self,
        sql: &str,
        tables: &[(String, Arc<dyn Source>)],
        environment: &Environment,
        memory_limit: Option<usize>,
    ) -> Result<Box<dyn Query>> {
        query::on_own_thread(|| {
            let query = parse::query(sql, environment)?;
            let planned = query::plan(query, tables, self.catalog(environment)?, memory_limit)?;
            Ok(Box::new(query::ScalarQuery::new(planned)?) as _)
        })
    }

    fn rows_query(
        &self,
        sql: &str,
        tables: &[(String, Arc<dyn Source>)],
        environment: &Environment,
        memory_limit: Option<usize>,
    ) -> Result<Box<dyn RowsQuery>> {
        query::on_own_thread(|| {
            let query = parse::query(sql, environment)?;
            Ok(Box::new(query::plan(query, tables, self.catalog(environment)?, memory_limit)?) as _)
        })
    }
}
