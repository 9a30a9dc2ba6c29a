//! State files and the cache.

use std::path::{Path, PathBuf};

use dq_analyzers::Progress;
use dq_connect::Location;
use dq_core::text::holds_secret;
use dq_repository::{Cache, FileLock, Incremental, StateFile};
use dq_sources::destination;

use super::recording::Recording;
use super::validate;
use crate::error::{Error, OptionError};

/// States that outlive a run.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct States {
    /// Store the run's states, so that a later run can merge them
    pub save_state: Option<PathBuf>,
    /// Merge stored states with the data's; with no data, take them alone
    pub merged: Vec<PathBuf>,
    /// A file that the states already hold has been replaced by new rows, not corrected
    pub new_rows: bool,
    /// Keep a state for each file here, and read only the files that are new or changed
    pub cache: Option<PathBuf>,
}

impl States {
    pub(crate) fn validate(&self, recording: &Recording) -> Result<(), OptionError> {
        let reuse = ("reuse", recording.reuses());
        validate::exclusive(("save_state", self.save_state.is_some()), reuse)?;
        validate::exclusive(("state", !self.merged.is_empty()), reuse)?;
        validate::paths("save_state", &self.save_state)?;
        validate::paths("state", &self.merged)?;
        validate::paths("cache", &self.cache)
    }

    /// Waits for other runs that save to the same file. The lock must be held from before
    /// [`incremental`](Self::incremental) until the file is replaced.
    pub(crate) fn lock(&self, progress: &Progress) -> dq_core::Result<Option<FileLock>> {
        let lock = |path: &Path| FileLock::acquire(&destination(path), progress);
        self.save_state.as_deref().map(lock).transpose()
    }

    /// `owner` names this job's part of the cache. A run `is_partial` if its options
    /// leave out some checks, columns or rows.
    pub(crate) fn incremental(&self, owner: &str, is_partial: bool) -> Result<Incremental, Error> {
        let mut incremental = Incremental::default().with_new_rows(self.new_rows);
        if let Some(folder) = &self.cache {
            // The folder is made if it is missing, and would have the address for its name.
            if Location::parse(folder).is_url() || folder.to_str().is_some_and(holds_secret) {
                let problem = "needs a local folder, not an address";
                return Err(OptionError::invalid("cache", problem).into());
            }
            incremental = incremental.with_cache(Cache::new(folder, owner));
        }
        let saved = self.save_state.as_deref().map(destination);
        for path in &self.merged {
            let file = StateFile::open(path)?;
            if is_partial || saved == Some(destination(path)) {
                incremental = incremental.replacing(file.clone());
            }
            incremental = incremental.with_state(file);
        }
        // A partial run must not drop states from the file. A full run that merges nothing may
        // overwrite it, which is how users rebuild their states.
        if is_partial && let Some(Ok(file)) = self.save_state.as_deref().map(StateFile::open) {
            incremental = incremental.replacing(file);
        }
        Ok(incremental)
    }

    /// Whether any state will be stored or loaded.
    pub(crate) fn are_kept(&self) -> bool {
        self.need_settled_types() || self.cache.is_some()
    }

    /// Whether the types of the table will be stored or compared with stored ones, and so cannot be guesses.
    pub(crate) fn need_settled_types(&self) -> bool {
        self.save_state.is_some() || !self.merged.is_empty()
    }
}
