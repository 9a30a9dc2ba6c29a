//! Exact tables of keys: encoded, partitioned by hash, counted in parallel, and spilled when large.
//!
//! A unit of work appends its keys to a log and sorts that into a *run* of 512 partitions. Merging
//! tables only gathers runs. Counting happens at the end, a partition at a time, in a hash table
//! that is small enough to stay in the cache.

mod analyzer;
mod blocks;
mod cells;
mod convert;
mod counts;
mod dominance;
mod encoder;
mod grouped;
mod map;
mod nested;
mod partitions;
mod records;
mod run;
mod select;
mod set;
mod shards;
mod summary;
mod table;
mod threshold;

pub(crate) use analyzer::CollectKeys;
pub(crate) use cells::{Cells, Field};
pub(crate) use convert::converted_key;
pub(crate) use counts::Partition;
pub(crate) use dominance::have_matches;
pub(crate) use encoder::{CodeKeys, Encoder, NullKeys};
pub(crate) use grouped::GroupedKeyTables;
pub(crate) use map::KeyMap;
pub(crate) use partitions::{Keys, Partitions, Remote, RemoteReduce, Request};
pub(crate) use records::{Key, OwnedKey};
pub(crate) use select::values_at_ranks;
pub(crate) use set::{KeySet, Portion};
pub(crate) use shards::MAX_SHARDS;
pub(crate) use summary::Summary;
pub(crate) use table::KeyTable;
pub(crate) use threshold::{Threshold, cells_round};
