//! The result of profiling.

use std::io::Write;

use dq_analyzers::internal::Capability;
use dq_analyzers::{Plan, States};
use dq_core::{Error, Result};

use super::profiler::Profiler;
use crate::profile::Profile;

/// A finished profile, which can still be stored.
pub struct Profiled {
    pub(super) profile: Profile,
    pub(super) profiler: Profiler,
    /// Absent if any column was reused.
    pub(super) scan: Option<(Plan, States)>,
}

impl Profiled {
    /// The profile.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The profile alone.
    pub fn into_profile(self) -> Profile {
        self.profile
    }

    /// Stores the profile in the repository, if there is one, beside whatever else its key has.
    pub fn record(&self) -> Result<()> {
        self.profiler.record(&self.profile)
    }

    /// Writes the states, those that were merged included, as a [`StateFile`](dq_repository::StateFile).
    pub fn save_states(&self, to: &mut dyn Write) -> Result<()> {
        let (plan, states) = self
            .scan
            .as_ref()
            .ok_or_else(|| Error::Invalid("a profile that is reused has no states".into()))?;
        self.profiler.executor.require(Capability::StoredStates)?;
        self.profiler.incremental.save(plan, states, to)
    }
}
