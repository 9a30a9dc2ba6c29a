//! A [`Source`] as a DataFusion table that reads only the columns in use.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, Field, Fields, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchReceiverStream;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use dq_core::{Batch, ColumnRef, Form, Request, Source};

use crate::convert::canonical;
use crate::errors::external;

#[derive(Clone)]
pub(super) struct SourceTable {
    source: Arc<dyn Source>,
    schema: SchemaRef,
    /// For each of its columns, the index in the source.
    columns: Vec<usize>,
}

impl SourceTable {
    pub(super) fn new(source: Arc<dyn Source>) -> Self {
        let schema = Arc::new(Schema::new(in_lower_case(source.schema().fields())));
        Self { columns: (0..schema.fields().len()).collect(), source, schema }
    }

    fn record_batch(&self, batch: &Batch) -> dq_core::Result<RecordBatch> {
        let arrays = batch.columns.iter().map(|column| column.to_array().map(canonical));
        let arrays = arrays.collect::<dq_core::Result<Vec<ArrayRef>>>()?;
        Ok(RecordBatch::try_new_with_options(
            self.schema.clone(),
            arrays,
            &RecordBatchOptions::new().with_row_count(Some(batch.rows)),
        )?)
    }
}

/// Puts names in lower case, as the query's are, so that case is ignored. Names that differ only in
/// case are left alone, and of identical names only the first can be used.
fn in_lower_case(fields: &Fields) -> Fields {
    let mut counts = std::collections::HashMap::<String, usize>::new();
    fields.iter().for_each(|field| *counts.entry(field.name().to_lowercase()).or_default() += 1);
    let mut seen = std::collections::HashSet::new();
    let named = fields.iter().enumerate().map(|(position, field)| {
        let lower_case = field.name().to_lowercase();
        let name = if counts[&lower_case] == 1 { lower_case } else { field.name().clone() };
        Field::clone(field).with_name(if seen.insert(name.clone()) {
            name
        } else {
            format!("{name} ({})", position + 1)
        })
    });
    named.collect()
}

/// The names that [`in_lower_case`] left with capitals: those of struct fields, and those that it could not change.
pub(super) fn names_with_capitals(
    fields: &Fields,
    found: &mut Vec<(String, bool)>,
    is_nested: bool,
) {
    for field in fields {
        if *field.name() != field.name().to_lowercase() {
            found.push((field.name().clone(), is_nested));
        }
        if let DataType::Struct(children) = field.data_type() {
            names_with_capitals(children, found, true);
        }
    }
}

impl fmt::Debug for SourceTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SourceTable")
    }
}

#[async_trait]
impl TableProvider for SourceTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        _: &dyn Session,
        projection: Option<&[usize]>,
        _: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let columns = projection.unwrap_or(&self.columns).to_vec();
        let stored = self.source.schema();
        columns
            .iter()
            .try_for_each(|column| ColumnRef::at(&stored, *column).readable().map(drop))
            .map_err(external)?;
        let schema = Arc::new(self.schema.project(&columns)?);
        let projected = Self { source: self.source.clone(), schema: schema.clone(), columns };
        Ok(Arc::new(StreamingTableExec::try_new(
            schema,
            vec![Arc::new(projected)],
            None,
            [],
            false,
            limit,
        )?))
    }
}

impl PartitionStream for SourceTable {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let mut stream = RecordBatchReceiverStream::builder(self.schema.clone(), 4);
        let table = self.clone();
        let sender = stream.tx();
        stream.spawn_blocking(move || {
            let request =
                Request::new(table.columns.iter().map(|column| (*column, Form::Typed)).collect());
            for part in 0..table.source.parts() {
                for batch in table.source.read(part, &request).map_err(external)? {
                    let batch =
                        batch.and_then(|batch| table.record_batch(&batch)).map_err(external)?;
                    if sender.blocking_send(Ok(batch)).is_err() {
                        return Ok(());
                    }
                }
            }
            Ok(())
        });
        stream.build()
    }
}
