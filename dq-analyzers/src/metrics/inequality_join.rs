//! Which keys have a match in the other table under terms that are not `=`.

use arrow::datatypes::{DataType, i256};
use dq_core::text::TextKind;
use dq_core::{Comparison, Result, Tz, Value};
use hashbrown::HashMap;

use super::join::Join;
use crate::keys::{Field, Key, Partition, cells_round, have_matches};

/// Is told each left key, its weight and whether it has a match.
pub(super) type Found<'a> = dyn FnMut(Key, u64, bool) + 'a;

/// The fields that a key has for the terms that are not `=`.
type Payload = Vec<Field<'static>>;

/// Rows that agree on every `=` term.
#[derive(Default)]
struct Candidates<'a> {
    /// Left keys that have no match yet, with their weights.
    keys: Vec<(Key<'a>, u64)>,
    left: Vec<Payload>,
}

/// The fields of the `=` terms, and the kinds of the text that is ordered.
#[derive(PartialEq, Eq, Hash)]
struct Bucket<'a>(Key<'a>, Vec<Option<TextKind>>);

pub(super) struct InequalityJoin<'j> {
    pub(super) join: &'j Join,
    /// The operators of the terms that are not `=`. Their fields are the keys' payload.
    pub(super) inequalities: &'j [Comparison],
    pub(super) zone: Tz,
}

impl InequalityJoin<'_> {
    /// Finds the matches of the left keys of a partition among the right ones.
    pub(super) fn find(&self, [left, right]: &[Partition; 2], found: &mut Found) -> Result<()> {
        // With one inequality, a few right keys settle everything, so they need to be read only once.
        let is_large = left.blocks.is_some() || right.blocks.is_some();
        let extremes =
            (is_large && self.inequalities.len() == 1).then(|| self.extremes(right)).transpose()?;
        left.each_block(|left| {
            let mut groups = self.candidates(left, found);
            match &extremes {
                Some(keys) => self.seek(&mut groups, keys.iter().map(|key| Key::Long(key)), found),
                None => right.each_block(|right| {
                    if groups.values().any(|candidates| !candidates.keys.is_empty()) {
                        self.seek(&mut groups, right.counts().iter().map(|(key, _)| key), found);
                    }
                    Ok(())
                })?,
            }
            for (key, weight) in groups.into_values().flat_map(|candidates| candidates.keys) {
                found(key, weight, false);
            }
            Ok(())
        })
    }

    /// The left keys, in groups. Those that can have no match are `found` at once.
    fn candidates<'a>(
        &self,
        left: &'a Partition,
        found: &mut Found,
    ) -> HashMap<Bucket<'a>, Candidates<'a>> {
        let mut groups: HashMap<_, Candidates> = HashMap::new();
        for (key, weight) in left.counts().iter() {
            let Some((kinds, payload)) = self.payload(key) else {
                found(key, weight, false);
                continue;
            };
            let candidates =
                groups.entry(Bucket(self.join.encoder.hashed_part(key), kinds)).or_default();
            candidates.keys.push((key, weight));
            candidates.left.push(payload);
        }
        groups
    }

    /// Takes the keys that have a match among `right` out of `groups`.
    fn seek<'k>(
        &self,
        groups: &mut HashMap<Bucket, Candidates>,
        right: impl Iterator<Item = Key<'k>>,
        found: &mut Found,
    ) {
        let mut paired: HashMap<Bucket, _> = HashMap::with_capacity(groups.len());
        for (Bucket(key, kinds), candidates) in groups {
            paired.insert(Bucket(*key, kinds.clone()), (candidates, Vec::new()));
        }
        for key in right {
            if let Some((kinds, payload)) = self.payload(key)
                && let Some((_, right)) =
                    paired.get_mut(&Bucket(self.join.encoder.hashed_part(key), kinds))
            {
                right.push(payload);
            }
        }
        for (Candidates { keys, left }, right) in paired.into_values() {
            let outcomes = have_matches(left, &right, self.inequalities);
            for ((key, weight), _) in keys.iter().zip(&outcomes).filter(|(_, has)| **has) {
                found(*key, *weight, true);
            }
            keep_unless(keys, &outcomes);
            keep_unless(left, &outcomes);
        }
    }

    /// For a join with one inequality: in each group, the right keys with the least value, the greatest, and
    /// null. Whatever has a match has one of those.
    fn extremes(&self, right: &Partition) -> Result<Vec<Vec<u8>>> {
        let mut kept = Vec::new();
        right.each_block(|block| {
            let mut groups = HashMap::new();
            block.for_each(|key, _| {
                let (Key::Long(bytes), Some((kinds, payload))) = (key, self.payload(key)) else {
                    return;
                };
                let group = (self.join.encoder.hashed_part(key), kinds, payload[0] == Field::Null);
                let row = (payload, bytes);
                let [least, greatest] =
                    groups.entry(group).or_insert_with(|| [row.clone(), row.clone()]);
                if row < *least {
                    *least = row;
                } else if row > *greatest {
                    *greatest = row;
                }
            });
            kept.extend(groups.into_values().flatten().map(|(_, key)| key.to_vec()));
            Ok(())
        })?;
        Ok(kept)
    }

    /// The payload of `key` with text replaced by the value that it holds, and the kinds of such text,
    /// which a match must share. `None` if some text has no one reading.
    fn payload(&self, key: Key) -> Option<(Vec<Option<TextKind>>, Payload)> {
        let encoder = &self.join.encoder;
        let equalities = encoder.columns().len() - self.inequalities.len();
        let mut payload: Payload =
            encoder.each_field(key).skip(equalities).map(Field::into_owned).collect();
        let mut kinds = Vec::new();
        let columns = encoder.columns()[equalities..].iter().zip(self.inequalities);
        let terms = columns.zip(&self.join.spellings[equalities..]);
        for (field, ((column, operator), [left, right])) in payload.iter_mut().zip(terms) {
            let orders_text = *column.data_type() == DataType::Utf8 && !operator.is_equality();
            let (Field::Bytes(bytes), true) = (&*field, orders_text) else { continue };
            let text = String::from_utf8_lossy(bytes);
            let kind = left.kind(&text);
            if let Some(kind) = kind.filter(|kind| *kind != TextKind::Month) {
                // A key may be from either table, so it must mean the same in both.
                let value = left.read(kind, &text, self.zone)?;
                if left != right && right.read(kind, &text, self.zone)? != value {
                    return None;
                }
                *field = Field::Integer(sort_key(&value)?);
            }
            kinds.push(kind);
        }
        Some((kinds, payload))
    }
}

fn keep_unless<T>(items: &mut Vec<T>, is_dropped: &[bool]) {
    let mut is_dropped = is_dropped.iter();
    items.retain(|_| is_dropped.next() == Some(&false));
}

/// An integer that sorts as `value` does among values of its kind, if there is one.
fn sort_key(value: &Value) -> Option<i256> {
    match value {
        Value::Timestamp(nanoseconds) | Value::Duration(nanoseconds) => {
            Some(i256::from_i128(*nanoseconds))
        }
        number => {
            let [below, above] = cells_round(number, &DataType::Decimal256(76, 38))?;
            (below == above && ![i256::MIN, i256::MAX].contains(&below)).then_some(below)
        }
    }
}
