//! Objects in S3, or in a store that speaks its protocol, as input files.
//!
//! object_store signs and sends the requests. They are put together here because its paths cannot
//! hold every key, and one key with `//` would fail a whole listing.

mod bucket;
mod credentials;
mod http;
mod listing;
mod object;
mod settings;

pub(crate) use self::bucket::{Bucket, Entry};
pub(crate) use self::http::Failure;
pub(crate) use self::listing::{Buckets, PAGE_KEYS, as_prefix, object_at, objects_below, steps};
