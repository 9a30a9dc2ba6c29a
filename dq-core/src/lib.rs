//! The vocabulary that every dq crate shares: typed [`Value`]s, mergeable [`State`]s, the
//! [`Analyzer`]s that fill them, and the [`Source`] and [`SqlEngine`] traits.
//!
//! This crate does no I/O and knows no file format, SQL engine or metric. It re-exports the types of
//! other crates that its signatures use: [`arrow`], [`chrono`], [`Tz`] and [`BigDecimal`].
//!
//! ```
//! use dq_core::arrow::array::Int64Array;
//! use dq_core::{Analyzer, Result, State, Values};
//! use std::sync::Arc;
//!
//! #[derive(Default, serde::Serialize, serde::Deserialize)]
//! struct Nulls(u64);
//!
//! impl State for Nulls {
//!     fn merge(&mut self, other: Self) -> Result<()> {
//!         self.0 += other.0;
//!         Ok(())
//!     }
//! }
//!
//! struct CountNulls;
//!
//! impl Analyzer for CountNulls {
//!     type State = Nulls;
//!
//!     fn identity(&self) -> String {
//!         "nulls".into()
//!     }
//!
//!     fn empty(&self) -> Nulls {
//!         Nulls(0)
//!     }
//!
//!     fn update(&self, state: &mut Nulls, values: &Values) -> Result<()> {
//!         state.0 += values.nulls();
//!         Ok(())
//!     }
//! }
//!
//! let mut state = CountNulls.empty();
//! let column = Arc::new(Int64Array::from(vec![Some(1), None, Some(3)]));
//! CountNulls.update(&mut state, &Values::of_rows(&(column as _), None)?)?;
//! assert_eq!(state.0, 1);
//! # Ok::<(), dq_core::Error>(())
//! ```

// Each folder imports only those before it: error, array, value, text, source, algebra.
mod algebra;
mod array;
mod error;
mod internal;
pub mod schema;
mod source;
#[doc(hidden)]
pub mod text;
mod value;

pub use algebra::{Analyzer, Metric, RowAnalyzer, RowCount, RowEvidence, State};
pub use array::{Coded, Column, Dictionary, Numbers, TypeName, Values};
pub use arrow;
pub use bigdecimal::BigDecimal;
pub use chrono;
pub use chrono_tz::Tz;
pub use error::{Error, Message, Result};
#[doc(hidden)]
pub use internal::*;
pub use source::{
    BATCH_ROWS, Batch, Batches, ColumnRef, ColumnStatistics, Environment, Form, MemorySource,
    Predicate, PruningStatistics, Query, Rejected, Request, RowsQuery, Source, SqlEngine,
    TableInput, timezone,
};
pub use value::{Comparison, Value};
