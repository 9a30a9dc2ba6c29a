//! Profiling a table in one pass.

mod column;
mod history;
mod kll;
mod numbers;
mod profiled;
mod profiler;
mod run;
mod shape;
mod text;

pub use self::kll::KllOptions;
pub use self::profiled::Profiled;
pub use self::profiler::Profiler;
