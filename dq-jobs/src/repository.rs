//! Opening the repository that a job names.

use std::path::Path;
use std::sync::Arc;

use dq_connect::{Location, Scheme};
use dq_core::{Error, Result, Value};
use dq_repository::{Point, Query, Repository, Run, RunKey, Series, Window};

/// A file is made if it does not exist.
pub(crate) fn open(written: &Path) -> Result<Arc<dyn Repository>> {
    let location = Location::parse(written);
    if !written.exists() {
        location.refuse_connection_string()?;
    }
    match location.as_url() {
        None => Ok(Arc::new(dq_repository::sqlite(written)?)),
        Some(url) if *url.scheme() == Scheme::Postgres => {
            Ok(Arc::new(dq_repository::postgres(url.as_str())?))
        }
        Some(url) => Err(Error::Invalid(format!(
            "a repository cannot be at `{}://`; name a file, or a postgres:// address",
            url.written_scheme().to_lowercase()
        ))),
    }
}

/// As [`open`], but a file that does not exist is an error.
pub(crate) fn open_existing(written: &Path) -> Result<Arc<dyn Repository>> {
    let location = Location::parse(written);
    if !location.is_url() && !written.exists() {
        location.refuse_connection_string()?;
        return Err(Error::input(
            written.display(),
            "there is no repository here; `dq check` makes it when it records a run",
        ));
    }
    open(written)
}

/// Stands in for a repository that could not be opened, and gives that error for every call.
pub(crate) struct Unavailable(pub(crate) Error);

impl Repository for Unavailable {
    fn save(&self, _: &Run) -> Result<()> {
        Err(self.0.clone())
    }

    fn append(&self, _: &Run) -> Result<()> {
        Err(self.0.clone())
    }

    fn runs(&self, _: &Query) -> Result<Vec<Run>> {
        Err(self.0.clone())
    }

    fn forget(&self, _: &Query) -> Result<u64> {
        Err(self.0.clone())
    }

    fn past(&self, _: &RunKey, _: &Series, _: &[(String, Value)], _: Window) -> Result<Vec<Point>> {
        Err(self.0.clone())
    }
}
