//! How large a suite may be. Each limit is far above real use, and keeps a refusal quick and small.

use dq_core::Error;
use dq_core::names::grouped;

/// The size of a suite's file.
pub(crate) const MAX_FILE_BYTES: u64 = 16 << 20;
/// The bytes that a suite's aliases, its variables or its `for_each` may each expand it to.
pub(crate) const MAX_EXPANDED_BYTES: usize = 64 << 20;
/// YAML's scalars, lists and mappings, with aliases expanded.
pub(crate) const MAX_YAML_NODES: usize = 2_000_000;
/// The nesting of YAML's lists and mappings.
pub(crate) const MAX_YAML_DEPTH: usize = 32;
/// The constraints of a suite, with one for each column of a `for_each`.
pub(crate) const MAX_CONSTRAINTS: usize = 200_000;
/// Reading stops after this many, since finding the advice for each takes time.
pub(crate) const MAX_MISTAKES: usize = 1000;
/// The length of a rule line.
pub(crate) const MAX_LINE_BYTES: usize = 2 << 20;
/// The nesting of the brackets in a rule line.
pub(crate) const MAX_BRACKET_DEPTH: usize = 64;
/// The terms of an assertion.
pub(crate) const MAX_TERMS: usize = 64;
/// The `k` of `last(k)`.
pub(crate) const MAX_RUNS: usize = 100_000;

pub(crate) fn too_many_constraints() -> Error {
    Error::Limit(format!(
        "the suite has more constraints than the limit of {}, with one for each column of a `for_each`",
        grouped(MAX_CONSTRAINTS as u64)
    ))
}
