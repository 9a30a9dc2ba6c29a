//! Every metric of dq, the registry that names them, and the shared parallel scan that computes them.
//!
//! This crate works on Arrow batches. It knows no file format, and no SQL beyond the
//! [`SqlEngine`](dq_core::SqlEngine) trait. It re-exports [`arrow`] and [`dq_core`].
//!
//! ```
//! use dq_analyzers::arrow::array::{Int64Array, RecordBatch};
//! use dq_analyzers::dq_core::{self, MemorySource, Value};
//! use dq_analyzers::{MetricSpec, Plan, Settings, Table};
//! use std::sync::Arc;
//!
//! let qty = Arc::new(Int64Array::from(vec![Some(1), None, Some(4)]));
//! let source = MemorySource::of(RecordBatch::try_from_iter([("qty", qty as _)])?)?;
//!
//! let settings = Settings::default();
//! let mut plan = Plan::new(Table::new(Arc::new(source), None, &settings)?, settings);
//! let mean = plan.add(&MetricSpec::new("mean").column("qty"))?;
//! let states = plan.scan()?;
//! assert_eq!(plan.measure(mean, &states)?[0].metric.value, Value::Float(2.5));
//! # Ok::<(), dq_core::Error>(())
//! ```
//!
//! For batches that arrive one at a time, see [`Plan::push`]. For a metric of your own, see
//! [`Definition`].

mod definition;
pub mod distance;
mod keys;
mod measure;
mod metrics;
mod parameter;
mod plan;
mod predicates;
mod registry;
mod rows;
mod scan;
mod settings;
mod spec;
#[doc(hidden)]
pub mod spread;
#[doc(hidden)]
pub mod states;
mod table;
mod widened;

pub use arrow;
pub use definition::{Definition, Kind};
pub use dq_core;
pub use measure::{Measure, Measurement, Slot, StateView};
pub use parameter::{Nulls, Parameter, ParameterKind};
pub use plan::{Binder, MetricId, Plan, States};
pub use registry::Registry;
pub use rows::Example;
pub use settings::{Progress, Settings, SharedMemory};
pub use spec::{Arg, MetricSpec};
pub use table::Table;

// For the other dq crates alone.
#[doc(hidden)]
pub use self::{
    measure::Offence,
    plan::{GroupId, Origin, StateId, StoredStates},
    rows::{Found, Offenders, Outcomes, Search},
    spec::{quote_name, quote_text},
    widened::BesideFloats,
};
