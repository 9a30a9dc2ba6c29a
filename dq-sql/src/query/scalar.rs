//! A query whose result is one value.

use datafusion::logical_expr::LogicalPlanBuilder;
use dq_core::{Error, Query, Result, Value};

use super::planned::{PlannedQuery, value_at};
use crate::errors::planning;

pub(crate) struct ScalarQuery(PlannedQuery);

impl ScalarQuery {
    pub(crate) fn new(mut query: PlannedQuery) -> Result<Self> {
        if let columns @ (0 | 2..) = query.plan.schema().fields().len() {
            return Err(Error::Sql(format!(
                "the query returns {columns} columns, but must return one"
            )));
        }
        // A second row is enough to show that there are too many.
        let limited = LogicalPlanBuilder::from(query.plan).limit(0, Some(2));
        query.plan = limited.and_then(LogicalPlanBuilder::build).map_err(planning)?;
        Ok(Self(query))
    }
}

impl Query for ScalarQuery {
    fn run(&self) -> Result<Value> {
        let mut batches = Vec::new();
        self.0.each_batch(&self.0.plan, |batch| batches.push(batch))?;
        let mut rows = batches
            .iter()
            .flat_map(|batch| (0..batch.num_rows()).map(|row| value_at(batch.column(0), row)));
        match (rows.next(), rows.next()) {
            (Some(_), Some(_)) => Err(Error::Sql(
                "the query returns more than one row, but must return one; aggregate them".into(),
            )),
            (Some(value), None) => value,
            (None, _) => Ok(Value::Null),
        }
    }
}
