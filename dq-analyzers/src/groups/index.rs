//! From the keys of groups to dense ids.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::keys::Key;

/// Marks a word that stands for a long key: its start among the long bytes, and its length in the
/// low 64 bits. A short key has only 96 bits.
const LONG: u128 = 1 << 127;

#[derive(Default)]
pub(crate) struct GroupIndex {
    /// A word for each id.
    words: Vec<u128>,
    long: Vec<u8>,
    ids: HashTable<u32>,
    /// The ids from here on were [appended](Self::append), and are not yet in `ids`.
    hashed: usize,
}

#[inline]
fn key_of<'a>(words: &[u128], long: &'a [u8], id: u32) -> Key<'a> {
    let word = words[id as usize];
    if word & LONG == 0 {
        return Key::Short(word);
    }
    let start = ((word ^ LONG) >> 64) as usize;
    Key::Long(&long[start..start + word as u64 as usize])
}

impl GroupIndex {
    pub(crate) fn len(&self) -> usize {
        self.words.len()
    }

    #[inline]
    pub(crate) fn key(&self, id: u32) -> Key<'_> {
        key_of(&self.words, &self.long, id)
    }

    /// Gives `key` a new id without looking for it. If it has one already it is then two groups, which
    /// become one when this table is merged into another.
    #[inline]
    pub(crate) fn append(&mut self, key: Key) -> u32 {
        self.words.push(match key {
            Key::Short(word) => word,
            Key::Long(bytes) => {
                let start = self.long.len();
                self.long.extend_from_slice(bytes);
                LONG | (start as u128) << 64 | bytes.len() as u128
            }
        });
        self.words.len() as u32 - 1
    }

    /// The id of `key`, which is made if it is new.
    #[inline]
    pub(crate) fn insert(&mut self, key: Key) -> u32 {
        if self.hashed < self.len() {
            self.hash_appended();
        }
        let next = self.len() as u32;
        let key_of = |id: &u32| key_of(&self.words, &self.long, *id);
        match self.ids.entry(key.whole_hash(), |id| key_of(id) == key, |id| key_of(id).whole_hash())
        {
            Entry::Occupied(known) => return *known.get(),
            Entry::Vacant(new) => new.insert(next),
        };
        self.hashed += 1;
        self.append(key)
    }

    #[cold]
    fn hash_appended(&mut self) {
        let hash = |id: &u32| key_of(&self.words, &self.long, *id).whole_hash();
        for id in self.hashed as u32..self.words.len() as u32 {
            self.ids.insert_unique(hash(&id), id, hash);
        }
        self.hashed = self.len();
    }

    /// The id of a key that was [inserted](Self::insert).
    #[inline]
    pub(crate) fn find(&self, key: Key) -> Option<u32> {
        self.ids.find(key.whole_hash(), |id| self.key(*id) == key).copied()
    }

    /// Makes room for `groups` in all.
    pub(super) fn reserve(&mut self, groups: usize) {
        let more = groups.saturating_sub(self.len());
        self.words.reserve(more);
        self.ids.reserve(more, |id| key_of(&self.words, &self.long, *id).whole_hash());
    }

    pub(super) fn size(&self) -> usize {
        size_of_val(&self.words[..]) + self.long.len() + self.hashed * 2 * size_of::<u32>()
    }

    /// Appends the keys of `groups` to `to`.
    pub(super) fn write(&self, groups: &[u32], to: &mut Vec<u8>) {
        for group in groups {
            to.extend_from_slice(&self.words[*group as usize].to_ne_bytes());
            if let Key::Long(bytes) = self.key(*group) {
                to.extend_from_slice(bytes);
            }
        }
    }

    /// Inserts the keys that [`write`](Self::write) gave, and gives their ids.
    pub(super) fn insert_written(&mut self, mut bytes: &[u8]) -> Option<Vec<u32>> {
        let mut ids = Vec::with_capacity(bytes.len() / size_of::<u128>());
        while let Some((word, rest)) = bytes.split_first_chunk() {
            let word = u128::from_ne_bytes(*word);
            bytes = rest;
            let key = match word & LONG {
                0 => Key::Short(word),
                _ => Key::Long(bytes.split_off(..word as u64 as usize)?),
            };
            ids.push(self.insert(key));
        }
        Some(ids)
    }
}
