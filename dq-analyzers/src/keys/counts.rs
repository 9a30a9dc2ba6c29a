//! The distinct keys of one partition, counted. Keys are compared whole: a hash only finds them.

use dq_core::Result;
use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

use super::records::{Key, LongRecord, Records, long_hash, short_hash, split_short};

/// The most entries to make room for in advance. More records than this are mostly repeats.
const MAX_RESERVED: usize = 1 << 20;
/// Records of this size, and their hash table, fit a core's own cache.
const PIECE_BYTES: usize = 128 << 10;

/// The records of one partition, in memory where they were or read back from the spill file.
#[derive(Default)]
pub(crate) struct Partition<'a> {
    pub(super) short: Vec<&'a [u128]>,
    pub(super) long: Vec<&'a [u8]>,
    pub(super) loaded: Records,
    /// Whether a long record's hash covers only the first fields of its key.
    pub(super) has_payload: bool,
    /// Stands in for all the records of a partition that is too large to load.
    pub(crate) blocks: Option<Box<dyn Blocks + 'a>>,
}

/// The records of a partition, to be loaded some at a time.
pub(crate) trait Blocks {
    fn each(&self, visit: &mut dyn FnMut(&Partition) -> Result<()>) -> Result<()>;

    /// All of them, for a caller that has no other way.
    fn load(&self) -> Result<Partition<'_>>;
}

impl Partition<'_> {
    pub(super) fn shorts(&self) -> impl Iterator<Item = &[u128]> {
        self.short.iter().copied().chain([self.loaded.short.as_slice()])
    }

    pub(super) fn longs(&self) -> impl Iterator<Item = &[u8]> {
        self.long.iter().copied().chain([self.loaded.long.as_slice()])
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.blocks.is_none()
            && self.shorts().all(<[_]>::is_empty)
            && self.longs().all(<[_]>::is_empty)
    }

    /// Visits the partition whole or, if it is too large for that, a block at a time. One key may be in
    /// several blocks.
    pub(crate) fn each_block(&self, mut visit: impl FnMut(&Partition) -> Result<()>) -> Result<()> {
        match &self.blocks {
            Some(blocks) => blocks.each(&mut visit),
            None => visit(self),
        }
    }

    /// Every record's key and weight, uncounted.
    pub(crate) fn for_each<'s>(&'s self, mut visit: impl FnMut(Key<'s>, u64)) {
        for (key, weight) in self.shorts().flatten().map(|record| split_short(*record)) {
            visit(Key::Short(key), weight);
        }
        self.longs()
            .flat_map(LongRecord::all)
            .for_each(|record| visit(Key::Long(record.key()), record.weight()));
    }

    /// Every distinct key's count. A partition whose hash table would not fit the cache is cut again.
    pub(super) fn each_count(&self, mut visit: impl FnMut(u64)) {
        let mut count =
            |partition: &Partition| partition.counts().iter().for_each(|(_, count)| visit(count));
        let (shorts, longs) = (
            self.shorts().map(<[_]>::len).sum::<usize>(),
            self.longs().map(<[_]>::len).sum::<usize>(),
        );
        let bytes = shorts * size_of::<u128>() + longs;
        if bytes <= 4 * PIECE_BYTES {
            return count(self);
        }
        let last = (bytes / PIECE_BYTES).next_power_of_two().min(256) - 1;
        let room = |all: usize| all / last + all / last / 16;
        let piece = |_| Records {
            short: Vec::with_capacity(room(shorts)),
            long: Vec::with_capacity(room(longs)),
        };
        let mut pieces: Vec<_> = (0..=last).map(piece).collect();
        // The keys of a partition share the top bits of their hashes, so low ones choose the piece.
        for record in self.shorts().flatten() {
            pieces[(short_hash(split_short(*record).0) >> 8) as usize & last].short.push(*record);
        }
        for record in self.longs().flat_map(LongRecord::all) {
            pieces[record.hash() as usize & last].long.extend_from_slice(record.0);
        }
        for loaded in pieces {
            count(&Partition { loaded, has_payload: self.has_payload, ..Partition::default() });
        }
    }

    pub(crate) fn counts(&self) -> Counts<'_> {
        const TYPICAL_LONG_RECORD: usize = 32;
        let shorts = self.shorts().map(<[_]>::len).sum::<usize>();
        let longs = self.longs().map(<[_]>::len).sum::<usize>() / TYPICAL_LONG_RECORD;
        let mut counts = Counts {
            short: HashTable::with_capacity(shorts.min(MAX_RESERVED)),
            long: HashTable::with_capacity(longs.min(MAX_RESERVED)),
        };
        for records in self.shorts() {
            for (key, weight) in records.iter().map(|record| split_short(*record)) {
                let key = ShortKey::from(key);
                let entry = counts.short.entry(
                    key.slot(),
                    |(known, _)| *known == key,
                    |(known, _)| known.slot(),
                );
                entry.or_insert((key, 0)).into_mut().1 += weight;
            }
        }
        // With a payload, many different keys may share one stored hash.
        let slot = |record: LongRecord| {
            if self.has_payload { xxh3_64(record.key()) } else { long_slot(record.hash()) }
        };
        for log in self.longs() {
            for record in LongRecord::all(log) {
                let entry = counts.long.entry(
                    slot(record),
                    |(known, _)| known.key() == record.key(),
                    |(known, _)| slot(*known),
                );
                entry.or_insert((record, 0)).into_mut().1 += record.weight();
            }
        }
        counts
    }
}

/// Two halves, since a `u128` would pad each entry to 32 bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ShortKey([u64; 2]);

impl From<u128> for ShortKey {
    fn from(key: u128) -> Self {
        Self([key as u64, (key >> 64) as u64])
    }
}

impl ShortKey {
    fn whole(self) -> u128 {
        u128::from(self.0[0]) | u128::from(self.0[1]) << 64
    }

    /// Turned so that the table does not use the top bits, which a partition's keys all share.
    #[inline]
    fn slot(self) -> u64 {
        short_hash(self.whole()).rotate_right(24)
    }
}

#[inline]
fn long_slot(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

pub(crate) struct Counts<'a> {
    short: HashTable<(ShortKey, u64)>,
    long: HashTable<(LongRecord<'a>, u64)>,
}

impl<'a> Counts<'a> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Key<'a>, u64)> {
        let short = self.short.iter().map(|(key, count)| (Key::Short(key.whole()), *count));
        short.chain(self.long.iter().map(|(record, count)| (Key::Long(record.key()), *count)))
    }

    /// Only for tables without a payload.
    pub(crate) fn contains(&self, key: Key) -> bool {
        match key {
            Key::Short(key) => {
                let key = ShortKey::from(key);
                self.short.find(key.slot(), |(known, _)| *known == key).is_some()
            }
            Key::Long(key) => {
                self.long.find(long_slot(long_hash(key)), |(known, _)| known.key() == key).is_some()
            }
        }
    }

    /// Appends one record for each key.
    pub(super) fn write(&self, to: &mut Records) {
        self.short.iter().for_each(|(key, count)| to.push_short(key.whole(), *count));
        self.long
            .iter()
            .for_each(|(record, count)| to.push_long(record.key(), record.hash(), *count));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partition_that_is_cut_again_has_the_same_counts() {
        let mut loaded = Records::default();
        for row in 0..60_000u64 {
            let key = row * row % 20_011;
            loaded.push_short(key.into(), 1 + row % 3);
            loaded.push_long(&key.to_le_bytes(), long_hash(&key.to_le_bytes()), 1);
        }
        assert!(loaded.bytes() > 4 * PIECE_BYTES);
        let partition = Partition { loaded, ..Partition::default() };
        let (mut whole, mut cut): (Vec<_>, _) =
            (partition.counts().iter().map(|(_, count)| count).collect(), Vec::new());
        partition.each_count(|count| cut.push(count));
        whole.sort_unstable();
        cut.sort_unstable();
        // Half of the residues of a prime are squares, and so is 0.
        assert_eq!((cut.len(), &cut), (2 * 10_006, &whole));
    }
}
