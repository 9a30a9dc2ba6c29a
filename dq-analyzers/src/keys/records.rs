//! Logs of keys with weights.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// The bits of a short record that hold its weight. The other 96 hold its key.
pub(super) const WEIGHT_BITS: u32 = 32;
/// A long record starts with its hash, its length and its weight, each of 32 bits.
const HEADER: usize = 12;

/// An encoded key. One key always has the same form, so equality never crosses the two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Key<'a> {
    /// The fields bit-packed into 96 bits.
    Short(u128),
    /// The fields one after another, each with its length.
    Long(&'a [u8]),
}

/// A [`Key`] that owns its bytes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum OwnedKey {
    Short(u128),
    Long(Box<[u8]>),
}

impl From<Key<'_>> for OwnedKey {
    fn from(key: Key) -> Self {
        match key {
            Key::Short(key) => Self::Short(key),
            Key::Long(key) => Self::Long(key.into()),
        }
    }
}

impl OwnedKey {
    pub(crate) fn as_key(&self) -> Key<'_> {
        match self {
            Self::Short(key) => Key::Short(*key),
            Self::Long(key) => Key::Long(key),
        }
    }
}

impl Key<'_> {
    /// A hash of the whole key, with any payload.
    #[inline]
    pub(crate) fn whole_hash(self) -> u64 {
        match self {
            Self::Short(key) => short_hash(key),
            Self::Long(key) => xxh3_64(key),
        }
    }

    pub(super) fn heap_bytes(self) -> usize {
        match self {
            Self::Short(_) => 0,
            Self::Long(key) => key.len(),
        }
    }
}

/// Keys in the order that they came. A key may be there many times.
#[derive(Default)]
pub(super) struct Records {
    pub(super) short: Vec<u128>,
    pub(super) long: Vec<u8>,
}

/// One record of a long log.
#[derive(Clone, Copy)]
pub(super) struct LongRecord<'a>(pub(super) &'a [u8]);

impl<'a> LongRecord<'a> {
    #[inline]
    fn word(self, index: usize) -> u32 {
        bytemuck::pod_read_unaligned(&self.0[4 * index..4 * index + 4])
    }

    #[inline]
    pub(super) fn hash(self) -> u32 {
        self.word(0)
    }

    #[inline]
    pub(super) fn weight(self) -> u64 {
        u64::from(self.word(2))
    }

    #[inline]
    pub(super) fn key(self) -> &'a [u8] {
        &self.0[HEADER..]
    }

    /// The records of `log`.
    #[inline]
    pub(super) fn all(mut log: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let length = HEADER + Self(log.get(..HEADER)?).word(1) as usize;
            log.split_off(..length).map(Self)
        })
    }
}

/// The hash of a short key. Its top bits choose the partition.
#[inline]
pub(super) fn short_hash(key: u128) -> u64 {
    let product = u128::from(key as u64 ^ 0x243F_6A88_85A3_08D3)
        * u128::from((key >> 64) as u64 ^ 0x9E37_79B9_7F4A_7C15);
    (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

/// The hash of a long key without its payload. Its top bits choose the partition.
#[inline]
pub(super) fn long_hash(key: &[u8]) -> u32 {
    (xxh3_64(key) >> 32) as u32
}

#[inline]
pub(super) fn split_short(record: u128) -> (u128, u64) {
    (record >> WEIGHT_BITS, u64::from(record as u32))
}

/// `weight` in pieces that fit a record.
fn pieces(mut weight: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let piece = weight.min(u64::from(u32::MAX));
        weight -= piece;
        (piece > 0).then_some(piece as u32)
    })
}

impl Records {
    pub(super) fn bytes(&self) -> usize {
        size_of_val(self.short.as_slice()) + self.long.len()
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.extend(&other.short, &other.long);
    }

    pub(super) fn extend(&mut self, short: &[u128], long: &[u8]) {
        self.short.extend_from_slice(short);
        self.long.extend_from_slice(long);
    }

    pub(super) fn push_short(&mut self, key: u128, weight: u64) {
        self.short.extend(pieces(weight).map(|piece| key << WEIGHT_BITS | u128::from(piece)));
    }

    pub(super) fn push_long(&mut self, key: &[u8], hash: u32, weight: u64) {
        for piece in pieces(weight) {
            self.long.extend_from_slice(bytemuck::bytes_of(&[hash, key.len() as u32, piece]));
            self.long.extend_from_slice(key);
        }
    }

    /// Adds a long record whose key `write` appends. It gives the number of its bytes to hash.
    #[inline]
    pub(super) fn write_long(&mut self, weight: u32, write: impl FnOnce(&mut Vec<u8>) -> usize) {
        let start = self.long.len();
        self.long.extend_from_slice(&[0; HEADER]);
        let hashed = write(&mut self.long);
        let (header, key) = self.long[start..].split_at_mut(HEADER);
        let hash = long_hash(&key[..hashed]);
        header.copy_from_slice(bytemuck::bytes_of(&[hash, key.len() as u32, weight]));
    }
}
