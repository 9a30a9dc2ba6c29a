//! Files in an object store, whichever cloud it is in, and reading ahead in them.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use dq_core::Result;

/// The maximum number of bytes that are buffered for each range.
const WINDOW_BYTES: u64 = 8 << 20;

/// One version of one object.
#[cfg_attr(not(feature = "s3"), allow(dead_code))]
pub(crate) trait RemoteObject: Send + Sync {
    /// Its URL.
    fn name(&self) -> &str;

    fn size(&self) -> u64;

    /// Text that changes whenever the object does.
    fn version(&self) -> String;

    /// Fails if a request has failed, so that a reader which got no bytes does not blame the content.
    fn verify(&self) -> Result<()>;

    /// The bytes of each of the `ranges`, or an error if the object has changed.
    fn fetch(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>>;
}

/// A buffered window for each range of an object that is being read.
pub(crate) struct ReadAhead {
    object: Arc<dyn RemoteObject>,
    /// Sorted by the start of their ranges.
    windows: Mutex<Vec<Window>>,
}

struct Window {
    wanted: Range<u64>,
    start: u64,
    bytes: Bytes,
}

impl ReadAhead {
    pub(super) fn fetch(object: Arc<dyn RemoteObject>, wanted: &[Range<u64>]) -> Result<Self> {
        let mut wanted: Vec<_> = wanted
            .iter()
            .filter(|range| !range.is_empty() && range.end <= object.size())
            .cloned()
            .collect();
        wanted.sort_unstable_by_key(|range| range.start);
        let firsts: Vec<_> = wanted
            .iter()
            .map(|range| range.start..range.end.min(range.start + WINDOW_BYTES))
            .collect();
        let windows = wanted
            .into_iter()
            .zip(object.fetch(&firsts)?)
            .map(|(wanted, bytes)| Window { start: wanted.start, wanted, bytes });
        Ok(Self { windows: Mutex::new(windows.collect()), object })
    }

    pub(super) fn bytes(&self, range: Range<u64>) -> Result<Bytes> {
        let fetch = |range: Range<u64>| {
            Ok::<_, dq_core::Error>(self.object.fetch(&[range])?.pop().unwrap_or_default())
        };
        let mut windows = self.windows.lock().unwrap_or_else(PoisonError::into_inner);
        let begun = windows.partition_point(|window| window.wanted.start <= range.start);
        let last = windows[..begun].last_mut();
        let Some(window) = last.filter(|window| window.wanted.contains(&range.start)) else {
            return fetch(range);
        };
        if range.start < window.start || range.end > window.start + window.bytes.len() as u64 {
            window.bytes = fetch(
                range.start..window.wanted.end.min(range.start + WINDOW_BYTES).max(range.end),
            )?;
            window.start = range.start;
        }
        Ok(window
            .bytes
            .slice((range.start - window.start) as usize..(range.end - window.start) as usize))
    }
}
