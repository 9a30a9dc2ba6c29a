//! Ranged reads of one object, all from the version that was listed.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use dq_core::Result;
use object_store::coalesce_ranges;

use super::bucket::{Bucket, Entry};
use crate::store::file::InputFile;
use crate::store::remote::RemoteObject;

/// Ranges that are closer than this are fetched as one.
const GAP_BYTES: u64 = 16 << 10;

struct Object {
    bucket: Arc<Bucket>,
    name: String,
    entry: Entry,
}

impl Bucket {
    /// The object that a listing gave as `entry`.
    pub(crate) fn file(self: &Arc<Self>, entry: Entry) -> InputFile {
        let name = format!("s3://{}/{}", self.name, entry.key);
        InputFile::remote(Arc::new(Object { bucket: self.clone(), name, entry }))
    }
}

impl RemoteObject for Object {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.entry.size
    }

    fn version(&self) -> String {
        let tag = self.entry.e_tag.as_deref().map(|tag| tag.trim_matches('"').to_owned());
        tag.unwrap_or_else(|| format!("{} {}", self.entry.size, self.entry.last_modified))
    }

    fn verify(&self) -> Result<()> {
        self.bucket.failure.get().cloned().map_or(Ok(()), Err)
    }

    fn fetch(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let get = |range| self.bucket.get(&self.entry, range);
        self.bucket.wait(&self.name, coalesce_ranges(ranges, get, GAP_BYTES))
    }
}
