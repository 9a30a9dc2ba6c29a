//! How much of a file is taken at a time.
//!
//! A part, a batch and a block each cost something for every column. If their sizes were fixed, a file
//! ten times as wide would have ten times as many, each ten times as dear. So they grow with the width.

/// The most that a record, or a header with its title, may take up.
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

/// Each column is a pass over the block. The least size keeps it in the second-level cache, and a
/// larger one has so few rows that a pass leaves the next its lines there.
pub(super) fn block_bytes(columns: usize) -> u64 {
    (columns as u64 * 128).clamp(128 << 10, 8 << 20)
}
