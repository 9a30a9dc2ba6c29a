//! The profile of an unknown table in one pass, the [drift](diff) between two profiles, and the
//! [suite](Suggester) that one suggests.
//!
//! This crate works on any [`Source`](dq_core::Source). It knows no file format and draws nothing.
//!
//! ```
//! use dq_profiler::arrow::array::{RecordBatch, StringArray};
//! use dq_profiler::dq_core::{Error, MemorySource, Value};
//! use dq_profiler::{ColumnType, Profiler, Settings};
//! use std::sync::Arc;
//!
//! let qty = Arc::new(StringArray::from(vec![Some("1"), None, Some(" 4")]));
//! let source = MemorySource::of(RecordBatch::try_from_iter([("qty", qty as _)])?)?;
//! let profile = Profiler::new(Settings::default()).run(Arc::new(source))?.into_profile();
//!
//! let qty = &profile.columns[0];
//! assert_eq!((qty.data_type, qty.nulls, &qty.sum), (ColumnType::Integral, 1, &Value::Integer(5)));
//! # Ok::<(), Error>(())
//! ```

mod drift;
mod profile;
mod scan;
mod suggest;

pub use arrow;
pub use dq_analyzers::Settings;
pub use dq_checks;
pub use dq_core;
pub use dq_repository;
pub use drift::{Diff, Distances, Finding, FindingKind, diff};
pub use profile::{Bin, ColumnProfile, ColumnType, NearType, Profile};
pub use scan::{KllOptions, Profiled, Profiler};
pub use suggest::{Suggester, Suggestion, Suggestions};
