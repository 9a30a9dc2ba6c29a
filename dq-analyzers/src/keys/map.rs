//! A value for each of some keys, in memory.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use dq_core::Result;
use hashbrown::HashMap;

use super::counts::Partition;
use super::partitions::Partitions;
use super::records::{Key, OwnedKey};

/// What an entry takes beside the bytes of a long key, with room for the map to grow.
const BYTES_PER_ENTRY: usize = 96;

pub(crate) struct KeyMap<V> {
    short: HashMap<u128, V>,
    long: HashMap<Box<[u8]>, V>,
}

impl<V> Default for KeyMap<V> {
    fn default() -> Self {
        Self { short: HashMap::new(), long: HashMap::new() }
    }
}

impl<V: Send> KeyMap<V> {
    /// The entries that `choose` passes to its callback, from every partition on this machine. `None`
    /// if they would take more than `max_bytes`, with values about as long as their keys.
    pub(crate) fn chosen<const N: usize>(
        partitions: &Partitions<N>,
        max_bytes: usize,
        choose: impl Fn(&[Partition; N], &mut dyn FnMut(Key, V)) -> Result<()> + Sync,
    ) -> Result<Option<Self>> {
        let held = AtomicUsize::new(0);
        let found = partitions.map_range(0..partitions.len(), true, |partitions| {
            let mut entries = Self::default();
            let mut bytes = 0;
            if held.load(Relaxed) <= max_bytes {
                choose(partitions, &mut |key, value| {
                    if entries.insert(key.into(), value) {
                        bytes += BYTES_PER_ENTRY + 2 * key.heap_bytes();
                    }
                })?;
            }
            held.fetch_add(bytes, Relaxed);
            Ok(entries)
        })?;
        if held.into_inner() > max_bytes {
            return Ok(None);
        }
        let mut all = Self::default();
        for entries in found {
            all.short.extend(entries.short);
            all.long.extend(entries.long);
        }
        Ok(Some(all))
    }
}

impl<V> KeyMap<V> {
    /// Gives whether the key is new.
    pub(crate) fn insert(&mut self, key: OwnedKey, value: V) -> bool {
        match key {
            OwnedKey::Short(key) => self.short.insert(key, value).is_none(),
            OwnedKey::Long(key) => self.long.insert(key, value).is_none(),
        }
    }

    pub(crate) fn get(&self, key: Key) -> Option<&V> {
        match key {
            Key::Short(key) => self.short.get(&key),
            Key::Long(key) => self.long.get(key),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }
}
