//! How large a suite may be. Each limit is far above real use, and keeps a refusal quick and small.

use dq_core::Error;
use dq_core::names::grouped;

/// Of a suite's file, in bytes.
pub(crate) const LARGEST_FILE: u64 = 16 << 20;
/// The bytes that a suite's aliases, its variables or its `for_each` may each expand it to.
pub(crate) const LARGEST_EXPANDED: usize = 64 << 20;
/// YAML's scalars, lists and mappings, with aliases expanded.
pub(crate) const MOST_VALUES: usize = 2_000_000;
/// Of YAML's lists and mappings.
pub(crate) const DEEPEST_YAML: usize = 32;
/// With one for each column of a `for_each`.
pub(crate) const MOST_CONSTRAINTS: usize = 200_000;
/// Reading stops after this many, since finding the advice for each takes time.
pub(crate) const MOST_MISTAKES: usize = 1000;
/// Of a rule line, in bytes.
pub(crate) const LONGEST_LINE: usize = 2 << 20;
/// Of the brackets in a rule line.
pub(crate) const DEEPEST_BRACKETS: usize = 64;
/// Of an assertion.
pub(crate) const MOST_TERMS: usize = 64;
/// Of `last(k)`.
pub(crate) const MOST_RUNS: usize = 100_000;

pub(crate) fn too_many_constraints() -> Error {
    Error::Limit(format!(
        "the suite has more constraints than the limit of {}, with one for each column of a `for_each`",
        grouped(MOST_CONSTRAINTS as u64)
    ))
}
