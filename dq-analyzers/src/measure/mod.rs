//! A bound metric: how to read its value, and its offending rows, from states.

mod screen;
mod states;
mod view;

use std::any::Any;
use std::sync::Arc;

use dq_core::{Comparison, Metric, Predicate, Result, RowsQuery, State, Value};
pub use screen::Bounds;
pub(crate) use screen::{CellType, Screened};
pub(crate) use states::NodeState;
pub use states::States;
pub(crate) use view::{Group, Prepared};
pub use view::{Slot, StateView};

use self::screen::Screen;
use crate::keys::{KeyTable, Keys, Portion};

/// Which rows a constraint objects to, given its metric's [`RowEvidence`](dq_core::RowEvidence).
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Offence {
    /// The misses of a share, or the rows that a count is about.
    Misses,
    /// The hits of a share.
    Hits,
    /// The rows of which `row operator bound` is not true.
    Beyond(Comparison, Value),
}

type ReadMetric = dyn Fn(StateView) -> Result<Metric> + Send + Sync;
type Explain = dyn Fn(StateView) -> Result<Option<String>> + Send + Sync;
type TestRows = dyn Fn(&Offence) -> Result<Arc<dyn Predicate>> + Send + Sync;
type TestKeys = dyn Fn(StateView, &Offence, Portion) -> Result<Arc<dyn Predicate>> + Send + Sync;
type Prepare = dyn Fn(StateView, Keys) -> Prepared + Send + Sync;

/// How to make a predicate that is true of the offending rows.
pub(crate) enum OffenderTest {
    /// A row offends or not by its own values.
    OfRows(Box<TestRows>),
    /// That depends on the keys of other rows in its group.
    OfKeys(Box<TestKeys>),
}

/// Work that is done once, and not for each group.
pub(crate) struct Preparation {
    /// The table whose keys, of all the groups together, `prepare` is given.
    pub(crate) keys: Option<Slot<KeyTable>>,
    pub(crate) prepare: Box<Prepare>,
}

/// What binding a metric gives.
pub struct Measure {
    pub(crate) metric: Box<ReadMetric>,
    pub(crate) offenders: Option<OffenderTest>,
    pub(crate) explanation: Option<Box<Explain>>,
    pub(crate) preparation: Option<Preparation>,
    pub(crate) screen: Option<Box<Screen>>,
    /// A query whose rows are the examples of a failure, in place of offenders.
    pub(crate) result_rows: Option<Arc<dyn RowsQuery>>,
}

impl Measure {
    /// A metric that is read from states.
    pub fn new(metric: impl Fn(StateView) -> Result<Metric> + Send + Sync + 'static) -> Self {
        Self {
            metric: Box::new(metric),
            offenders: None,
            explanation: None,
            preparation: None,
            screen: None,
            result_rows: None,
        }
    }

    /// A metric that is read from one state.
    pub fn of<S: State>(
        slot: Slot<S>,
        metric: impl Fn(&S) -> Metric + Send + Sync + 'static,
    ) -> Self {
        Self::new(move |states| Ok(metric(states.get(slot)?)))
    }

    /// A metric that is known without reading rows.
    pub fn constant(metric: Metric) -> Self {
        Self::new(move |_| Ok(metric.clone()))
    }

    /// Adds words on a failure that take work to find, which a passing run is spared.
    pub(crate) fn with_explanation(
        self,
        explain: impl Fn(StateView) -> Result<Option<String>> + Send + Sync + 'static,
    ) -> Self {
        Self { explanation: Some(Box::new(explain)), ..self }
    }

    /// Adds the way to make a predicate that is true of the offending rows.
    pub(crate) fn with_offenders(
        self,
        test: impl Fn(&Offence) -> Result<Arc<dyn Predicate>> + Send + Sync + 'static,
    ) -> Self {
        Self { offenders: Some(OffenderTest::OfRows(Box::new(test))), ..self }
    }

    /// As [`with_offenders`](Self::with_offenders), for a predicate that holds keys from the states.
    pub(crate) fn with_offending_keys(
        self,
        test: impl Fn(StateView, &Offence, Portion) -> Result<Arc<dyn Predicate>>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self { offenders: Some(OffenderTest::OfKeys(Box::new(test))), ..self }
    }

    /// Adds work that groups share when each is compared with the whole of another table. `prepare`
    /// gets the states that have no groups, and the `keys` of all the groups that are on this machine.
    /// Each group finds the result in [`StateView::prepared`].
    pub(crate) fn with_preparation<T: Any + Send + Sync>(
        self,
        keys: Option<Slot<KeyTable>>,
        prepare: impl Fn(StateView, Keys) -> Result<Option<T>> + Send + Sync + 'static,
    ) -> Self {
        let prepare = move |states: StateView, keys: Keys| -> Prepared {
            Ok(prepare(states, keys)?.map(|prepared| Box::new(prepared) as _))
        };
        Self { preparation: Some(Preparation { keys, prepare: Box::new(prepare) }), ..self }
    }
}
