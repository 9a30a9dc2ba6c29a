//! What a rule says, before it meets a table: a metric's name, its parameters and its arguments.

mod metric;
mod parameter;
mod term;

pub use metric::{Arg, MetricSpec, quote_name, quote_text};
pub use parameter::{Nulls, Parameter, ParameterKind};
pub(crate) use parameter::{condition, fraction};
pub(crate) use term::Term;
