//! A source as a suite sees it: times in the suite's zone, and only the rows that its filter keeps.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray, make_array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, FieldRef, Fields, Int64Type, Schema, SchemaRef};
use dq_core::schema::{HAS_WRITTEN_FORM, describe};
use dq_core::text::Time;
use dq_core::unify::widen;
use dq_core::{
    Batch, Batches, Column, ColumnFinder, ColumnRef, ColumnStatistics, Error, Form, Predicate,
    PruningStatistics, Request, Result, Source, Tz, Value,
};

use super::Settings;
use super::widened::{BesideFloats, widened};
use crate::batch::{Frame, Projection};
use crate::resources::Progress;

/// Units that are enough to keep the cores busy. Past it, splitting a filtered table's columns into
/// more sets would only repeat the filter.
const ENOUGH_UNITS: usize = 8;

/// A [`Source`] with an optional filter, whose timestamps all carry the run's zone.
#[derive(Clone)]
pub struct Table {
    source: Arc<dyn Source>,
    schema: SchemaRef,
    finder: Arc<ColumnFinder>,
    zone: Tz,
    /// Whether `schema` has wider types than the source.
    is_widened: bool,
    filters: Vec<(String, Arc<dyn Predicate>)>,
    /// For each part, whether the filters may keep any of its rows. Empty if they may of all.
    may_match: BooleanBuffer,
    progress: Arc<Progress>,
    /// Files that belong to the table, but whose rows are known only through stored states.
    absent_files: Vec<(String, SchemaRef)>,
}

impl Table {
    /// The rows of `source` for which the SQL `filter` is true.
    pub fn new(source: Arc<dyn Source>, filter: Option<&str>, settings: &Settings) -> Result<Self> {
        let zone = settings.environment.timezone;
        let schema = Arc::new(Schema::new(zoned_fields(source.schema().fields(), zone)));
        Self {
            source,
            finder: Arc::new(ColumnFinder::new(schema.clone())),
            schema,
            zone,
            is_widened: false,
            filters: Vec::new(),
            may_match: BooleanBuffer::new_unset(0),
            progress: settings.progress.clone(),
            absent_files: Vec::new(),
        }
        .filtered(filter, settings)
    }

    /// This table, which has no filter yet, in types that also hold the values of the `stored` columns.
    #[doc(hidden)]
    pub fn widened_for(self, stored: &[FieldRef], beside_floats: BesideFloats) -> Self {
        let mut fields = self.schema.fields().to_vec();
        for stored in stored {
            if let Ok(Some(column)) = self.finder.lookup(stored.name())
                && let own = &mut fields[column.stored_in().0]
                && own.name() == column.name()
            {
                *own = Arc::new(widened(own, stored, beside_floats));
            }
        }
        let schema = Arc::new(Schema::new(zoned_fields(&fields.into(), self.zone)));
        let is_widened = self.is_widened || schema != self.schema;
        Self { finder: Arc::new(ColumnFinder::new(schema.clone())), schema, is_widened, ..self }
    }

    /// The schema, marked if a predicate may ask for its columns as they were written.
    pub(crate) fn sql_schema(&self) -> Schema {
        let mark = self.source.is_text().then(|| (HAS_WRITTEN_FORM.to_owned(), String::new()));
        Schema::new_with_metadata(
            self.schema.fields().clone(),
            mark.into_iter().collect::<HashMap<_, _>>(),
        )
    }

    /// This table with one more filter.
    pub fn filtered(mut self, filter: Option<&str>, settings: &Settings) -> Result<Self> {
        if let Some(sql) = filter {
            let predicate =
                settings.sql_engine()?.predicate(sql, &self.sql_schema(), &settings.environment)?;
            self.filters.push((sql.to_owned(), predicate));
            let statistics = PruningStatistics {
                parts: self.parts(),
                of_column: &|column| self.statistics_of(column, settings.read_all),
            };
            let here = settings.sql_engine()?.may_match(
                sql,
                &self.sql_schema(),
                &statistics,
                &settings.environment,
            );
            self.may_match = if self.may_match.is_empty() { here } else { &here & &self.may_match };
        }
        Ok(self)
    }

    /// The column or struct field that `name` names, as [`ColumnRef::find`] finds it.
    pub fn column(&self, name: &str) -> Result<ColumnRef> {
        self.finder.find(name)
    }

    fn statistics_of(&self, column: usize, read_all: bool) -> Option<ColumnStatistics> {
        let is_local_time =
            matches!(self.source.schema().field(column).data_type(), DataType::Timestamp(_, None));
        // Where the clocks change, local times are not in the order of their instants.
        let distrusts_bounds = read_all || (is_local_time && self.zone != Tz::UTC);
        let statistics = self.source.column_statistics(column)?;
        if distrusts_bounds && !matches!(statistics, ColumnStatistics::Constant(_)) {
            return None;
        }
        let wanted = self.schema.field(column).data_type();
        let statistics = statistics.map(|array| zoned_array(array, self.zone)).ok()?;
        if self.is_widened {
            return statistics.map(|array| widen(array, wanted)).ok();
        }
        Some(statistics)
    }

    /// How many parts the filters rule out, so that they are not read.
    pub(crate) fn skipped_parts(&self) -> usize {
        self.may_match.len() - self.may_match.count_set_bits()
    }

    /// The same view of other rows.
    pub(crate) fn over(&self, source: Arc<dyn Source>) -> Self {
        Self { source, may_match: BooleanBuffer::new_unset(0), ..self.clone() }
    }

    /// The source, with no filter and its times as stored.
    pub fn source(&self) -> &Arc<dyn Source> {
        &self.source
    }

    /// This table with more files, whose rows are known only through stored states. Metrics of the
    /// schema hold of those too.
    #[doc(hidden)]
    pub fn with_absent_files(self, absent_files: Vec<(String, SchemaRef)>) -> Self {
        Self { absent_files, ..self }
    }

    pub(crate) fn filter_columns(&self) -> impl Iterator<Item = &ColumnRef> {
        self.filters.iter().flat_map(|(_, filter)| filter.columns())
    }

    pub(crate) fn reads_clock(&self) -> bool {
        self.filters.iter().any(|(_, filter)| filter.reads_clock())
    }

    /// The SQL of its filters, before variables are filled in.
    pub fn filters(&self) -> impl Iterator<Item = &str> {
        self.filters.iter().map(|(sql, _)| sql.as_str())
    }

    fn view(&self, mut batch: Batch, projection: &Projection, wanted: usize) -> Result<Batch> {
        self.progress.check()?;
        for (column, (index, form)) in batch.columns.iter_mut().zip(projection.columns()) {
            if *form == Form::Typed {
                *column = zoned_column(column, self.zone)?;
                if self.is_widened {
                    *column = widened_column(column, self.schema.field(*index))?;
                }
            }
        }
        for (_, filter) in &self.filters {
            let keep = Frame::new(&batch, projection).where_true(filter)?;
            if keep.count_set_bits() < batch.rows {
                batch.rows = keep.count_set_bits();
                batch.columns = batch
                    .columns
                    .iter()
                    .map(|column| column.filter(&keep))
                    .collect::<Result<_>>()?;
                batch.positions = keep
                    .set_indices()
                    .filter_map(|row| batch.positions.get(row).copied())
                    .collect();
            }
        }
        batch.columns.truncate(wanted);
        Ok(batch)
    }
}

impl Source for Table {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn parts(&self) -> usize {
        self.source.parts()
    }

    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>> {
        if part < self.may_match.len() && !self.may_match.value(part) {
            return Ok(Box::new(std::iter::empty()));
        }
        let mut projection = Projection::starting_with(&request.columns);
        projection.extend(self.filter_columns());
        let mut wider = request.clone();
        wider.columns = projection.columns().to_vec();
        let wanted = request.columns.len();
        Ok(Box::new(
            self.source
                .read(part, &wider)?
                .map(move |batch| self.view(batch?, &projection, wanted)),
        ))
    }

    fn wrapped(&self) -> Option<&dyn Source> {
        Some(self.source.as_ref())
    }

    fn column_sets(&self) -> usize {
        let most = if self.filters.is_empty() {
            usize::MAX
        } else {
            ENOUGH_UNITS.div_ceil(self.parts().max(1))
        };
        self.source.column_sets().min(most)
    }

    fn row_count(&self) -> Option<u64> {
        self.source.row_count().filter(|_| self.filters.is_empty())
    }

    fn null_count(&self, column: usize) -> Option<u64> {
        self.source.null_count(column).filter(|_| self.filters.is_empty())
    }

    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        [self.absent_files.clone(), self.source.file_schemas()].concat()
    }
}

fn widened_column(column: &Column, field: &Field) -> Result<Column> {
    let wanted = field.data_type();
    if column.data_type() == wanted {
        return Ok(column.clone());
    }
    let widened = column.map_values(&format!("as {wanted}"), |array| widen(array, wanted));
    widened.map_err(|_| Error::Column {
        column: field.name().clone(),
        problem: format!(
            "has a value that does not fit {}, which the stored states need; declare one type \
             under `types` and save them again",
            describe(wanted)
        ),
    })
}

fn zoned_fields(fields: &Fields, zone: Tz) -> Fields {
    let zoned =
        |field: &FieldRef| Field::clone(field).with_data_type(zoned_type(field.data_type(), zone));
    fields.iter().map(zoned).collect()
}

fn zoned_type(data_type: &DataType, zone: Tz) -> DataType {
    match data_type {
        DataType::Timestamp(unit, _) => DataType::Timestamp(*unit, Some(zone.name().into())),
        DataType::Struct(fields) => DataType::Struct(zoned_fields(fields, zone)),
        other => other.clone(),
    }
}

fn zoned_column(column: &Column, zone: Tz) -> Result<Column> {
    if zoned_type(column.data_type(), zone) == *column.data_type() {
        return Ok(column.clone());
    }
    column.map_values(zone.name(), |array| zoned_array(array, zone))
}

fn zoned_array(array: &ArrayRef, zone: Tz) -> Result<ArrayRef> {
    match (array.data_type(), zoned_type(array.data_type(), zone)) {
        (stored, zoned) if *stored == zoned => Ok(array.clone()),
        (DataType::Struct(_), DataType::Struct(fields)) => {
            let children = array.as_struct().columns().iter().map(|child| zoned_array(child, zone));
            Ok(Arc::new(StructArray::try_new(
                fields,
                children.collect::<Result<_>>()?,
                array.nulls().cloned(),
            )?))
        }
        (stored, zoned) => {
            let mut ticks = cast(array, &DataType::Int64)?.as_primitive::<Int64Type>().clone();
            if let DataType::Timestamp(unit, None) = stored
                && zone != Tz::UTC
            {
                // Arrow's own cast makes nulls of the times that a change of the clocks skips or repeats.
                let tick = Value::nanoseconds_in(*unit);
                let instant =
                    |clock: i64| Time::unzoned(i128::from(clock) * tick).instant(zone) / tick;
                ticks = ticks.unary(|clock| i64::try_from(instant(clock)).unwrap_or(clock));
            }
            Ok(make_array(ticks.into_data().into_builder().data_type(zoned).build()?))
        }
    }
}
