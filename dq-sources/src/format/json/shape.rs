//! The structure and the type statistics of the values that were seen under one key.

use std::collections::{HashMap, HashSet};

use dq_core::names::folded;

use super::value::{Json, Kind, Members};
use crate::options::TableOptions;
use crate::typing::{Position, TypeStatistics};

/// Objects with more keys than this are maps, not records.
pub(super) const MAX_KEYS: usize = 10_000;

type Index = HashMap<String, usize, foldhash::fast::RandomState>;

/// The row that is being looked at.
pub(super) struct Context<'a> {
    pub(super) position: Position,
    /// The [`folded`] columns that are declared as something other than text.
    pub(super) declared: &'a HashSet<String>,
    pub(super) options: &'a TableOptions,
}

#[derive(Default)]
pub(super) struct Shape {
    /// The statistics of the values that are neither arrays nor objects.
    pub(super) scalars: TypeStatistics,
    pub(super) has_strings: bool,
    is_declared: bool,
    /// The shape of the items, if some value is an array.
    pub(super) item: Option<Box<Shape>>,
    /// How many values are objects.
    pub(super) objects: u64,
    pub(super) members: Vec<Member>,
    by_key: Index,
    by_folded_key: Index,
}

pub(super) struct Member {
    /// Its spellings, which are several only once they have been [joined](Shape::join_spellings).
    pub(super) keys: Vec<String>,
    pub(super) shape: Shape,
    /// The index of the first member whose key is the same apart from case. It may be this member.
    first_spelling: usize,
    /// The number of the last parent object that had this key.
    last_seen: u64,
    /// Kept in the first spelling: the last object that had any spelling, and whether one had two.
    last_seen_in_any_case: u64,
    has_case_clash: bool,
}

impl Shape {
    pub(super) fn observe_row(&mut self, row: &Members, context: &Context) -> Result<(), String> {
        self.observe_members(row, true, context)
    }

    fn observe_members(
        &mut self,
        members: &Members,
        is_row: bool,
        context: &Context,
    ) -> Result<(), String> {
        self.objects += 1;
        for (position, (key, value)) in members.0.iter().enumerate() {
            let is_in_order =
                self.members.get(position).is_some_and(|known| known.keys[0] == key.0);
            let Some(index) = is_in_order.then_some(position).or_else(|| self.index(&key.0)) else {
                continue;
            };
            let member = &mut self.members[index];
            match std::mem::replace(&mut member.last_seen, self.objects) {
                0 => {
                    member.shape.is_declared = is_row && context.declared.contains(&folded(&key.0))
                }
                object if object == self.objects => {
                    let key = &key.0;
                    return Err(format!(
                        "the key `{key}` is in one object twice; keep one of its values"
                    ));
                }
                _ => {}
            }
            member.shape.observe(*value, context)?;
            let first_spelling = member.first_spelling;
            let first_spelling = &mut self.members[first_spelling];
            first_spelling.has_case_clash |= first_spelling.last_seen_in_any_case == self.objects;
            first_spelling.last_seen_in_any_case = self.objects;
        }
        Ok(())
    }

    /// The member for `key`, which is added if there is room.
    fn index(&mut self, key: &str) -> Option<usize> {
        if !self.by_key.contains_key(key) && self.members.len() <= MAX_KEYS {
            let index = self.members.len();
            self.by_key.insert(key.to_owned(), index);
            self.members.push(Member {
                keys: vec![key.to_owned()],
                shape: Self::default(),
                first_spelling: *self.by_folded_key.entry(folded(key)).or_insert(index),
                last_seen: 0,
                last_seen_in_any_case: 0,
                has_case_clash: false,
            });
        }
        self.by_key.get(key).copied()
    }

    fn observe(&mut self, value: Json, context: &Context) -> Result<(), String> {
        match value.kind() {
            _ if value.needs_tape() => {
                if let Some(value) = Json::of_tape(&value.tape()) {
                    self.observe(value, context)?;
                }
            }
            Kind::Array => {
                let item = self.item.get_or_insert_default();
                value.items().try_for_each(|value| item.observe(value, context))?;
            }
            Kind::Object => {
                let members = value.members().map_err(|error| error.to_string())?;
                self.observe_members(&members, false, context)?;
            }
            _ if self.scalars.is_final(self.is_declared) => {}
            kind => {
                self.has_strings |= kind == Kind::Text;
                if let Some(cell) = value.cell() {
                    self.scalars.observe(
                        &cell,
                        context.position,
                        self.is_declared,
                        context.options,
                    );
                }
            }
        }
        Ok(())
    }

    pub(super) fn merge(&mut self, later: Self) {
        self.scalars.merge(later.scalars);
        self.has_strings |= later.has_strings;
        self.objects += later.objects;
        if let Some(item) = later.item {
            self.item.get_or_insert_default().merge(*item);
        }
        for member in later.members {
            let Some(index) = self.index(&member.keys[0]) else { continue };
            self.members[index].shape.merge(member.shape);
            let first_spelling = self.members[index].first_spelling;
            self.members[first_spelling].has_case_clash |= member.has_case_clash;
        }
    }

    /// Makes one member of keys that differ only in case, unless some object has two of them. Nothing
    /// can be observed or merged after it.
    pub(super) fn join_spellings(&mut self) {
        let mut joined: Vec<Member> = Vec::new();
        // For each original member, its index in `joined`.
        let mut places: Vec<usize> = Vec::new();
        for member in std::mem::take(&mut self.members) {
            match places
                .get(member.first_spelling)
                .copied()
                .filter(|place| !joined[*place].has_case_clash)
            {
                Some(place) => {
                    joined[place].keys.extend(member.keys);
                    joined[place].shape.merge(member.shape);
                    places.push(place);
                }
                None => {
                    places.push(joined.len());
                    joined.push(member);
                }
            }
        }
        self.members = joined;
        self.members.iter_mut().for_each(|member| member.shape.join_spellings());
        self.item.iter_mut().for_each(|item| item.join_spellings());
    }

    pub(super) fn is_nested(&self) -> bool {
        self.item.is_some() || self.objects > 0
    }

    /// Adds its own statistics, and those of everything inside it.
    pub(super) fn collect_statistics<'a>(&'a self, all: &mut Vec<&'a TypeStatistics>) {
        all.push(&self.scalars);
        self.item.iter().for_each(|item| item.collect_statistics(all));
        self.members.iter().for_each(|member| member.shape.collect_statistics(all));
    }
}
