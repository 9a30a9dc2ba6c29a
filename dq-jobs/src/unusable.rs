use dq_core::{Error, Result, Value};
use dq_repository::{Point, Query, Repository, Run, RunKey, Series, Window};

/// Stands in for a repository that could not be opened, so that the rules that need none still run.
pub(crate) struct Unusable(pub(crate) Error);

impl Repository for Unusable {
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
