//! One state to compute: what, of which columns, and over which rows.

use std::sync::Arc;

use arrow::datatypes::DataType;
use dq_core::schema::describe;
use dq_core::{ColumnRef, Environment, Form, Numbers, Predicate, Result};

use crate::algebra::{AnyAnalyzer, of_rows, of_values};
use crate::groups::{BoxedStates, GroupedState, StateColumn};
use crate::keys::{CollectKeys, Encoder, GroupedKeyTables};
use crate::resources::Memory;
use crate::spec::{quote_name, quote_text};
use crate::states::{
    CountNulls, CountRows, CountTests, FindExtremes, FindLengths, FindMoments, FindTotal,
    GroupedExactSums, GroupedExtremes, GroupedFloatSums, GroupedKeys, GroupedMoments,
    GroupedNullCounts, GroupedRowCounts, GroupedTestCounts,
};

/// What a node computes.
pub(crate) enum Aggregate {
    RowCount,
    /// The values and the nulls of a column.
    NullCount,
    /// How often a predicate is true, false and null. `test` describes it, apart from its columns.
    TestCount {
        test: String,
        predicate: Arc<dyn Predicate>,
    },
    Sum,
    Extremes,
    /// The extremes of the lengths of text.
    Lengths,
    Moments,
    /// How often each key occurs.
    Keys(Arc<Encoder>),
    /// Whatever an analyzer does. Only an executor that has the rows can compute it.
    Custom(Arc<dyn AnyAnalyzer>),
}

impl Aggregate {
    pub(super) fn analyzer(&self, memory: &Arc<Memory>) -> Arc<dyn AnyAnalyzer> {
        match self {
            Self::RowCount => of_rows(CountRows),
            Self::NullCount => of_values(CountNulls),
            Self::TestCount { test, predicate } => {
                let analyzer = CountTests::new(test, predicate.clone());
                if predicate.columns().len() == 1 { of_values(analyzer) } else { of_rows(analyzer) }
            }
            Self::Sum => of_values(FindTotal),
            Self::Extremes => of_values(FindExtremes),
            Self::Lengths => of_values(FindLengths),
            Self::Moments => of_values(FindMoments),
            Self::Keys(encoder) => {
                let analyzer = CollectKeys { encoder: encoder.clone(), memory: memory.clone() };
                if encoder.columns().len() == 1 { of_values(analyzer) } else { of_rows(analyzer) }
            }
            Self::Custom(analyzer) => analyzer.clone(),
        }
    }
}

pub(crate) struct Node {
    pub(crate) aggregate: Aggregate,
    pub(crate) columns: Vec<ColumnRef>,
    pub(crate) scope: usize,
    /// Its position among the nodes of its scope.
    pub(crate) position: usize,
    /// Makes and merges the plain state of the aggregate.
    pub(crate) analyzer: Arc<dyn AnyAnalyzer>,
    /// Says the aggregate, the columns and the scope, so that equal nodes are shared and stored states
    /// are recognised. `--explain` prints it.
    pub(crate) identity: String,
    /// What the identity ends in, if it reads the clock.
    pub(crate) clock: String,
    /// Whether the same rows could give another state at another time.
    pub(crate) reads_clock: bool,
    /// A hash of its identity and of those of all the nodes before it.
    pub(super) fingerprint: u64,
}

impl Node {
    /// Its state for groups, of which it has none yet.
    pub(super) fn grouped_state(&self, memory: &Arc<Memory>) -> Box<dyn GroupedState> {
        let analyzer = self.analyzer.clone();
        let data_type = self.columns.first().map_or(&DataType::Null, ColumnRef::data_type);
        match &self.aggregate {
            Aggregate::RowCount => StateColumn::boxed(GroupedRowCounts, analyzer),
            Aggregate::NullCount => StateColumn::boxed(GroupedNullCounts, analyzer),
            Aggregate::TestCount { predicate, .. } => {
                StateColumn::boxed(GroupedTestCounts(predicate.clone()), analyzer)
            }
            Aggregate::Sum if data_type.is_floating() => {
                StateColumn::boxed(GroupedFloatSums, analyzer)
            }
            Aggregate::Sum => {
                StateColumn::boxed(GroupedExactSums { scale: Numbers::scale(data_type) }, analyzer)
            }
            Aggregate::Extremes => match GroupedExtremes::of_values(data_type) {
                Some(form) => StateColumn::boxed(form, analyzer),
                None => Box::new(BoxedStates::new(analyzer)),
            },
            Aggregate::Lengths => StateColumn::boxed(GroupedExtremes::of_lengths(), analyzer),
            Aggregate::Moments => StateColumn::boxed(GroupedMoments, analyzer),
            Aggregate::Keys(encoder) => {
                let tables = GroupedKeyTables::new(encoder.clone(), memory.clone());
                Box::new(GroupedKeys { analyzer, tables })
            }
            Aggregate::Custom(_) => Box::new(BoxedStates::new(analyzer)),
        }
    }
}

/// Names and types, as they stand in an identity.
pub(crate) fn signature(columns: &[ColumnRef]) -> String {
    let describe = |column: &ColumnRef| {
        let data_type = match (column.stored_in().1, column.data_type()) {
            (Form::Written, _) => "as written".to_owned(),
            (_, DataType::Timestamp(unit, _)) => format!("timestamp({unit})"),
            (_, other) => describe(other),
        };
        format!("{}: {data_type}", quote_name(column.name()))
    };
    columns.iter().map(describe).collect::<Vec<_>>().join(", ")
}

/// SQL as it stands in an identity. A variable's value is marked as one, since `a = ${var.x}` is not
/// `a = b` even when `x` is `b`.
pub(crate) fn sql_identity(sql: &str, environment: &Environment) -> Result<String> {
    dq_core::text::expand(sql, |placeholder| {
        let value = placeholder.strip_prefix("var.").map(|name| environment.stored_var(name));
        Ok(value.transpose()?.map(|value| marked_value(&value)))
    })
}

pub(crate) fn marked_value(value: &str) -> String {
    format!("${{{}}}", quote_text(value))
}
