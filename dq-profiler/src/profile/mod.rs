//! A profile, and its stored form.

mod exact_json;
mod model;
mod stored;
mod value_serde;

pub use self::model::{Bin, ColumnProfile, ColumnType, NearType, Profile};
