//! Running SQL on small tables.

use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use dq_core::{Column, Environment, MemorySource, Result, Source, SqlEngine, Tz, Value};
use dq_sql::DataFusion;

pub(crate) static ENGINE: LazyLock<DataFusion> = LazyLock::new(DataFusion::default);

pub(crate) fn environment() -> Environment {
    let mut environment = Environment::default();
    environment.now = "2024-03-09T12:00:00Z".parse().unwrap();
    environment.timezone = Tz::Europe__Berlin;
    environment.vars.insert("thousand".into(), "1,000".into());
    environment.vars.insert("day".into(), "1970-01-01".into());
    environment
}

/// A column of `data_type` from its values as text, with a bar between them. A dash is null.
pub(crate) fn column(values: &str, data_type: DataType) -> ArrayRef {
    let texts: StringArray = values.split('|').map(|text| (text != "-").then_some(text)).collect();
    let array = cast(&texts, &data_type).unwrap();
    assert_eq!(
        array.null_count(),
        values.split('|').filter(|text| *text == "-").count(),
        "{values}"
    );
    array
}

/// The outcome of a predicate for each row of `table`.
pub(crate) fn outcomes(sql: &str, table: &RecordBatch) -> Result<Vec<Option<bool>>> {
    let predicate = ENGINE.predicate(sql, &table.schema(), &environment())?;
    let columns = predicate.columns().iter().map(|column| {
        column.extract(&Column::Plain(table.column(column.stored_in().0).clone()))?.to_array()
    });
    let columns = columns.collect::<Result<Vec<_>>>()?;
    Ok(predicate.evaluate(&columns, table.num_rows())?.iter().collect())
}

/// The value of a query over the table `t`, which is made of `batches`.
pub(crate) fn query(sql: &str, batches: &[RecordBatch]) -> Result<Value> {
    let table: Arc<dyn Source> =
        Arc::new(MemorySource::new(&batches[0].schema(), batches.to_vec())?);
    ENGINE.query(sql, &[("t".into(), table)], &environment(), None)?.run()
}
