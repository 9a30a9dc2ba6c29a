//! The types that dq works in.

pub use crate::array::types::{canonical_schema, canonical_type};
#[doc(hidden)]
pub use crate::array::{metadata::*, types::*};
