//! Objects in S3, or in a store that speaks its protocol, as input files.

mod bucket;
mod listing;
mod object;

pub(crate) use listing::list;
pub(crate) use object::{Object, Windows};
