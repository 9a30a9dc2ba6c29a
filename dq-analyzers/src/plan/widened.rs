//! The types that hold both a table's values and those behind stored states.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field};
use dq_core::schema::{
    INFERRED_SCALE, KEYED_AS_FLOATS, UNREADABLE, has_inferred_scale, map_children,
};
use dq_core::unify::common_type;
use dq_core::{Numbers, uuids};

/// What an exact column becomes beside stored floats.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BesideFloats {
    /// A decimal with [keys that are floats](KEYED_AS_FLOATS), so that sums and comparisons stay exact.
    Decimals,
    /// A column of floats.
    Floats,
}

/// `own` in a type that also holds the values of `stored`. Where there is none it stays as it is.
pub(crate) fn widened(own: &Field, stored: &Field, beside_floats: BesideFloats) -> Field {
    let with_type = |data_type| own.clone().with_data_type(data_type);
    match (own.data_type(), stored.data_type()) {
        _ if [own, stored].iter().any(|field| field.metadata().contains_key(UNREADABLE)) => {
            own.clone()
        }
        (DataType::Null, _) => stored.clone().with_name(own.name()),
        // Sketches of a UUID's bytes cannot become those of its text.
        (_, &uuids::STORED) if uuids::is_text(own) => stored.clone().with_name(own.name()),
        (a, b) if a.is_numeric() && b.is_numeric() => numbers(own, stored, beside_floats),
        (DataType::Struct(children), DataType::Struct(stored_children)) => {
            let kept = children.iter().map(|child| match stored_children.find(child.name()) {
                Some((_, stored)) => Arc::new(widened(child, stored, beside_floats)),
                None => child.clone(),
            });
            let others =
                stored_children.iter().filter(|stored| children.find(stored.name()).is_none());
            with_type(DataType::Struct(kept.chain(others.cloned()).collect()))
        }
        (DataType::List(_), DataType::List(item)) => {
            with_type(map_children(own.data_type(), |child| widened(child, item, beside_floats)))
        }
        _ => own.clone(),
    }
}

fn numbers(own: &Field, stored: &Field, beside_floats: BesideFloats) -> Field {
    let (a, b) = (own.data_type(), stored.data_type());
    let is_keyed_as_floats = |field: &Field| {
        field.data_type().is_floating() || field.metadata().contains_key(KEYED_AS_FLOATS)
    };
    let meets_floats = is_keyed_as_floats(own) || is_keyed_as_floats(stored);
    let is_inferred = has_inferred_scale(own) || has_inferred_scale(stored);
    let data_type = match [a, b].map(DataType::is_floating) {
        [true, true] => common_type(a, b),
        _ if meets_floats && beside_floats == BesideFloats::Floats => Some(DataType::Float64),
        [true, false] => Some(DataType::Float64),
        [false, true] if a.is_integer() => Some(DataType::Decimal128(38, 0)),
        [false, true] => None,
        // The 38 digits of an inferred decimal say nothing of its values, which are checked as they are cast.
        _ if is_inferred && ![a, b].iter().any(|it| matches!(it, DataType::Decimal256(..))) => {
            Some(DataType::Decimal128(38, Numbers::scale(a).max(Numbers::scale(b))))
        }
        _ => common_type(a, b),
    };
    let data_type = data_type.unwrap_or_else(|| a.clone());
    let marks = [(INFERRED_SCALE, is_inferred || meets_floats), (KEYED_AS_FLOATS, meets_floats)];
    let marks = marks.into_iter().filter(|(_, applies)| *applies && data_type.is_decimal());
    let marks: HashMap<_, _> = marks.map(|(key, _)| (key.to_owned(), String::new())).collect();
    Field::new(own.name(), data_type, own.is_nullable()).with_metadata(marks)
}
