//! Counts of rows that may come from a forged file.

use dq_core::{Error, Result};

/// The most rows that a state may count: few enough that sums over all groups fit 64 bits.
const MAX_ROWS: u64 = 1 << 45;

/// Adds `more` to a count of rows in [`State::merge`](dq_core::State::merge). The other state may come
/// from a file and claim any number, so a total that no table has is an error.
pub fn add_rows(total: &mut u64, more: u64) -> Result<()> {
    *total = total.checked_add(more).filter(|sum| *sum <= MAX_ROWS).ok_or_else(too_many_rows)?;
    Ok(())
}

fn too_many_rows() -> Error {
    Error::State("it counts more than 35 trillion rows; save it again from its data".into())
}

pub(crate) fn impossible() -> Error {
    Error::State("it holds a value that no table has; save it again from its data".into())
}

/// The rows of `whole` that are not in `part`, which another state counted.
pub(crate) fn other_rows(whole: u64, part: u64) -> Result<u64> {
    let damaged = || Error::State("its counts disagree; save it again from its data".into());
    whole.checked_sub(part).ok_or_else(damaged)
}
