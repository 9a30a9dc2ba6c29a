//! Read-only queries of whole tables.

mod names;
mod planned;
mod rows;
mod scalar;
mod table;

use dq_core::{Error, Result};

pub(crate) use self::planned::plan;
pub(crate) use self::scalar::ScalarQuery;

/// Runs `work` on a new thread, since the caller's may be inside an async runtime or have too
/// little stack for a long expression.
pub(crate) fn on_own_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(64 << 20)
            .spawn_scoped(scope, work)
            .map_err(|error| Error::io("start the query", error))?;
        thread
            .join()
            .unwrap_or_else(|_| Err(Error::Sql("the SQL engine failed on this query".into())))
    })
}
