//! A query whose result is any number of rows.

use datafusion::logical_expr::LogicalPlanBuilder;
use dq_core::{Result, RowsQuery, Value};

use super::planned::{PlannedQuery, value_at};
use crate::errors::planning;

impl RowsQuery for PlannedQuery {
    fn count(&self) -> Result<u64> {
        let mut rows = 0;
        self.each_batch(&self.plan, |batch| rows += batch.num_rows() as u64)?;
        Ok(rows)
    }

    fn first(&self, rows: usize) -> Result<Vec<Vec<(String, Value)>>> {
        let plan = LogicalPlanBuilder::from(self.plan.clone()).limit(0, Some(rows));
        let mut batches = Vec::new();
        self.each_batch(&plan.and_then(LogicalPlanBuilder::build).map_err(planning)?, |batch| {
            batches.push(batch)
        })?;

        let names = self.column_names();
        let mut found = Vec::new();
        for batch in &batches {
            for row in 0..batch.num_rows() {
                let cells = names.iter().zip(batch.columns());
                let cells = cells.map(|(name, array)| Ok((name.clone(), value_at(array, row)?)));
                found.push(cells.collect::<Result<_>>()?);
            }
        }
        Ok(found)
    }
}

impl PlannedQuery {
    /// A name that a join gives twice is told apart by its table.
    fn column_names(&self) -> Vec<String> {
        let schema = self.plan.schema();
        let names = schema.columns().into_iter().map(|column| {
            match schema.fields_with_unqualified_name(&column.name).len() {
                1 => column.name,
                _ => column.flat_name(),
            }
        });
        names.collect()
    }
}
