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

// Each folder imports only those before it: spec, resources, algebra, batch, keys, groups, states,
// measure, plan, results, metrics, stored, exec.
mod algebra;
mod batch;
pub mod distance;
mod exec;
mod groups;
mod keys;
mod measure;
mod metrics;
mod plan;
mod resources;
mod results;
mod spec;
mod states;
mod stored;

pub use arrow;
pub use dq_core;
pub use exec::Example;
pub use measure::{Measure, Slot, StateView, States};
pub use plan::{Binder, Definition, Kind, MetricId, Plan, Registry, Settings, Table};
pub use resources::{Progress, SharedMemory};
pub use results::{Cause, Measurement};
pub use spec::{Arg, MetricSpec, Nulls, Parameter, ParameterKind};

/// What only the other dq crates use. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::algebra::add_rows;
    pub use crate::exec::{
        Capability, Executor, Found, LocalExecutor, RowOutcomes, Search, distributed,
    };
    pub use crate::measure::{Bounds, Offence};
    pub use crate::plan::BesideFloats;
    pub use crate::results::{GroupId, GroupVisitor, Offenders, PassedGroups};
    pub use crate::spec::{quote_name, quote_text};
    pub use crate::states::{
        Count, CountNulls, Extremes, FindExtremes, FindLengths, FindMoments, FindTotal,
        Frequencies, Kll, Moments, SketchFrequencies, SketchQuantiles, Total,
    };
    pub use crate::stored::{Origin, StateId, StoredStates};
}
