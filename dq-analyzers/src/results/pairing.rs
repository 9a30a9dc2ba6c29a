//! The keys of groups: their values, their order, and the pairing of equal ones in two tables.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::LazyLock;

use dq_core::text::{DAY, Time};
use dq_core::{Result, Tz, Value};
use foldhash::quality::FixedState;

use super::Measurement;
use super::groups::{GroupKey, GroupView};
use crate::groups::{GroupReader, GroupTable};
use crate::keys::{Encoder, Field, Key};
use crate::plan::{Bound, Direction, MetricId, Pairing, Plan};

/// A group's key in a form that is equal for equal values, whatever their types.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct GroupId(Vec<Option<String>>);

impl GroupId {
    /// A date equals the time at which it starts in `zone`.
    pub fn of(key: &[Value], zone: Tz) -> Self {
        Self(key.iter().map(|value| (!value.is_null()).then(|| spelling(value, zone))).collect())
    }
}

fn spelling(value: &Value, zone: Tz) -> String {
    match value {
        Value::Timestamp(instant) => {
            let starts_then = |day: &i128| Time::unzoned(day * DAY).instant(zone) == *instant;
            let day_in_utc = instant.div_euclid(DAY);
            let day = [day_in_utc, day_in_utc + 1].into_iter().find(starts_then);
            match day.and_then(|day| i32::try_from(day).ok()) {
                Some(day) => Value::Date(day).to_string(),
                None => value.to_string(),
            }
        }
        Value::Decimal(_) | Value::Float(_) | Value::Float32(_) => match value.to_decimal() {
            Some(number) => number.normalized().to_plain_string(),
            None => value.to_string(),
        },
        _ => value.to_string(),
    }
}

impl Plan {
    fn encoder(&self, scope: usize) -> &Encoder {
        static NONE: LazyLock<Encoder> = LazyLock::new(|| Encoder::of(Vec::new()));
        self.scopes[scope].groups.as_deref().unwrap_or(&NONE)
    }

    /// The encoder that made `key`, and the key.
    fn decoder<K>(&self, bound: &Bound, key: GroupKey<K>) -> (&Encoder, K) {
        match (key, bound.pairing) {
            (GroupKey::Other(key), Some(pairing)) => (self.encoder(pairing.scope), key),
            (GroupKey::Own(key) | GroupKey::Other(key), _) => (self.encoder(bound.scope), key),
        }
    }

    pub(super) fn key_values(&self, bound: &Bound, key: GroupKey<Key>) -> Vec<Value> {
        let (encoder, key) = self.decoder(bound, key);
        encoder.values(&encoder.fields(key))
    }

    fn group_id(&self, scope: usize, key: Key) -> GroupId {
        let encoder = self.encoder(scope);
        GroupId::of(&encoder.values(&encoder.fields(key)), self.settings.environment.timezone)
    }

    /// Whether equal values have equal keys in two scopes.
    fn encode_alike(&self, scopes: [usize; 2]) -> bool {
        let [own, other] = scopes.map(|scope| self.encoder(scope).types());
        own.iter().zip(other).all(|(a, b)| a == b || (a.is_integer() && b.is_integer()))
    }

    /// The groups of two scopes, with equal ones in the same partition.
    pub(super) fn partitioned_alike<'a>(
        &self,
        scopes: [usize; 2],
        [own, other]: [GroupReader<'a>; 2],
    ) -> Result<[GroupReader<'a>; 2]> {
        if self.encode_alike(scopes) {
            return Ok([own.partitioned()?, other.partitioned()?]);
        }
        let partition =
            |scope, key: Key| FixedState::default().hash_one(self.group_id(scope, key)) as u8;
        Ok([
            own.partitioned_by(|key| partition(scopes[0], key))?,
            other.partitioned_by(|key| partition(scopes[1], key))?,
        ])
    }

    /// Each group that is measured, by its id in the metric's own table and in the other.
    pub(super) fn pair_groups(
        &self,
        scope: usize,
        pairing: Pairing,
        [own, other]: [&GroupTable; 2],
    ) -> Vec<[Option<u32>; 2]> {
        let ids = |table: &GroupTable| 0..table.len() as u32;
        let mut pairs: Vec<_> = if self.encode_alike([scope, pairing.scope]) {
            ids(own).map(|id| [Some(id), other.index.find(own.index.key(id))]).collect()
        } else {
            let id_there = |id: u32| (self.group_id(pairing.scope, other.index.key(id)), id);
            let mut there: HashMap<_, _> = ids(other).map(id_there).collect();
            let pair = |id: u32| [Some(id), there.remove(&self.group_id(scope, own.index.key(id)))];
            ids(own).map(pair).collect()
        };
        if pairing.direction == Direction::BothWays {
            let mut is_paired = vec![false; other.len()];
            pairs.iter().filter_map(|[_, id]| *id).for_each(|id| is_paired[id as usize] = true);
            pairs.extend(
                ids(other).filter(|id| !is_paired[*id as usize]).map(|id| [None, Some(id)]),
            );
        }
        pairs
    }

    /// Says so if both tables should have a group, and one does not.
    pub(super) fn unpaired_note(&self, bound: &Bound, group: GroupView) -> Option<String> {
        let pairing = bound.pairing.filter(|pairing| pairing.direction == Direction::BothWays)?;
        let name = &self.tables[self.scopes[pairing.scope].table].0;
        match group.key? {
            _ if group.is_paired => None,
            GroupKey::Own(_) => Some(format!("the group is not in `{name}`")),
            GroupKey::Other(_) => Some(format!("the group is only in `{name}`")),
        }
    }

    /// Sorts `items`, each of which has a measurement of `metric`, by their keys.
    #[doc(hidden)]
    pub fn sort_groups<T>(
        &self,
        metric: MetricId,
        items: &mut Vec<T>,
        measurement: impl Fn(&T) -> &Measurement,
    ) {
        if items.len() < 2 {
            return;
        }
        // The keys of two tables may be of different types, so each table's are sorted apart.
        let is_other = |item: &T| matches!(measurement(item).group, Some(GroupKey::Other(_)));
        items.sort_by_cached_key(|item| {
            let fields = measurement(item).group.clone().map(|key| {
                let (encoder, key) = self.decoder(&self.metrics[metric.0], key);
                encoder.each_field(key.as_key()).map(Field::into_owned).collect::<Vec<_>>()
            });
            (is_other(item), fields)
        });
        let others = items.split_off(items.partition_point(|item| !is_other(item)));
        if others.is_empty() {
            return;
        }
        let mut own = std::mem::take(items).into_iter().peekable();
        for other in others {
            let is_earlier =
                |item: &T| comes_before(&measurement(item).key, &measurement(&other).key);
            while let Some(earlier) = own.next_if(is_earlier) {
                items.push(earlier);
            }
            items.push(other);
        }
        items.extend(own);
    }
}

/// Null comes first.
fn comes_before(left: &[Value], right: &[Value]) -> bool {
    let order = |(a, b): (&Value, &Value)| a.compare(b).unwrap_or(b.is_null().cmp(&a.is_null()));
    left.iter().zip(right).map(order).find(|order| order.is_ne()) == Some(Ordering::Less)
}
