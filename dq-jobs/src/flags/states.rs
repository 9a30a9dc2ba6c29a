use std::path::{Path, PathBuf};

use dq_analyzers::Progress;
use dq_core::text::holds_secret;
use dq_core::{Error, Result};
use dq_repository::{Cache, FileLock, Incremental, StateFile};
use dq_sources::destination;

/// States that outlive a run.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct States {
    /// Store the run's states, so that a later run can merge them
    #[arg(long, value_name = "FILE", conflicts_with = "reuse")]
    pub save_state: Option<PathBuf>,
    /// Merge stored states with the data's; with no data, take them alone (repeatable)
    #[arg(long = "state", value_name = "FILE", conflicts_with = "reuse")]
    pub merged: Vec<PathBuf>,
    /// A file that the states already hold has been replaced by new rows, not corrected
    #[arg(long)]
    pub new_rows: bool,
    /// Keep a state for each file here, and read only the files that are new or changed
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
}

impl States {
    /// Waits for other runs that save to the same file. It is to be held from before
    /// [`incremental`](Self::incremental) until the file is replaced.
    pub(crate) fn lock(&self, progress: &Progress) -> Result<Option<FileLock>> {
        let lock = |path: &Path| FileLock::acquire(&destination(path), progress);
        self.save_state.as_deref().map(lock).transpose()
    }

    /// `owner` tells this job's part of the cache from those of others. A run `is_partial` if its flags
    /// leave out some checks, columns or rows.
    pub(crate) fn incremental(&self, owner: &str, is_partial: bool) -> Result<Incremental> {
        let mut incremental = Incremental::default().with_new_rows(self.new_rows);
        if let Some(folder) = &self.cache {
            // The folder is made if it is missing, and would have the address for its name.
            if folder.to_str().is_some_and(|name| name.contains("://") || holds_secret(name)) {
                return Err(Error::Invalid("--cache needs a local folder, not an address".into()));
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
        // A whole run that merges nothing starts afresh, which is how states are saved again.
        if is_partial && let Some(Ok(file)) = self.save_state.as_deref().map(StateFile::open) {
            incremental = incremental.replacing(file);
        }
        Ok(incremental)
    }

    /// Whether any state will be stored or loaded.
    pub(crate) fn are_kept(&self) -> bool {
        self.need_settled_types() || self.cache.is_some()
    }

    /// Whether the types of the table will be stored or set against stored ones, and so cannot be guesses.
    pub(crate) fn need_settled_types(&self) -> bool {
        self.save_state.is_some() || !self.merged.is_empty()
    }
}
