//! Parallel work whose outcome does not depend on the number of threads.

use dq_core::Result;
use rayon::prelude::*;

/// Works on `items` in parallel. The error is that of the first which fails, whatever the number of threads.
pub(crate) fn try_each<T: Send, U: Send>(
    items: impl IntoParallelIterator<Item = T>,
    work: impl Fn(T) -> Result<U> + Send + Sync,
) -> Result<Vec<U>> {
    items.into_par_iter().map(work).collect::<Vec<_>>().into_iter().collect()
}
