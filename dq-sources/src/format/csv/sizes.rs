//! How much of a file is processed at a time.
//!
//! A part, a batch and a block each have a fixed cost for every column. With fixed sizes, a file
//! ten times as wide would have ten times as many of them, each ten times as costly. So the sizes
//! grow with the width.

/// The maximum size of a record, or of a header with its title.
pub(super) const MAX_RECORD_BYTES: usize = 64 << 20;
/// How much is read to work out the layout, or to find where a record starts.
pub(super) const SNIFF_BYTES: usize = 32 << 10;

/// The bytes of a unit of work.
pub(super) fn part_bytes(columns: usize) -> u64 {
    (columns as u64 * 4096).clamp(4 << 20, 128 << 20)
}

/// A batch of long rows ends at this size rather than at its usual number of rows.
pub(super) fn batch_bytes(columns: usize) -> u64 {
    part_bytes(columns).clamp(8 << 20, 32 << 20)
}

/// Each column is one pass over the block. The minimum size fits the L2 cache. A larger block has
/// so few rows that the cache lines from one pass are still there for the next.
pub(super) fn block_bytes(columns: usize) -> u64 {
    (columns as u64 * 128).clamp(128 << 10, 8 << 20)
}
