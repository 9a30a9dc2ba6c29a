//! A run's place in the history.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{DateTime, SubsecRound, Utc};
use dq_core::Tz;
use dq_repository::Reuse;

use super::{time, validate};
use crate::error::OptionError;

/// What a run is called, and where it is kept.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Recording {
    /// Where runs are kept: a file, which is made on first use, or postgres://user@host/database
    pub repository: Option<PathBuf>,
    /// The run's name. Default: the suite's
    pub name: Option<String>,
    /// The run's time, for now(), freshness and history; in a backfill, the end of the period
    pub at: Option<String>,
    /// Tags. Runs with other tags have a history of their own
    pub tags: Vec<(String, String)>,
    /// Read the repository, but write nothing to it
    pub no_record: bool,
    /// Take what is stored under this name, time and tags; if it is required, compute nothing
    pub reuse: Option<Reuse>,
}

impl Recording {
    pub(crate) fn validate(&self) -> Result<(), OptionError> {
        validate::paths("repository", &self.repository)?;
        validate::names("tags", &self.tags)
    }

    pub(crate) fn reuses(&self) -> bool {
        self.reuse.is_some_and(|reuse| reuse != Reuse::Never)
    }

    pub(crate) fn time(&self, zone: Tz) -> Result<DateTime<Utc>, OptionError> {
        match &self.at {
            Some(text) => time::start_of("at", text, zone),
            None => Ok(Utc::now().trunc_subsecs(6)),
        }
    }

    /// For a job with no suite to name it.
    pub(crate) fn require_name(&self) -> Result<(), OptionError> {
        let is_named = self.name.as_deref().is_some_and(|name| !name.trim().is_empty());
        if self.repository.is_some() && !is_named {
            let purpose = "here, to say whose history this run belongs to";
            return Err(OptionError::Requires { option: "repository", required: "name", purpose });
        }
        Ok(())
    }
}

pub(crate) fn tag_map(tags: &[(String, String)]) -> Result<BTreeMap<String, String>, OptionError> {
    // The report of a refused job has its tags, and a name that is refused may be a secret.
    validate::names("tags", tags)?;
    let mut map = BTreeMap::new();
    for (name, value) in tags {
        if map.insert(name.clone(), value.clone()).is_some_and(|earlier| earlier != *value) {
            return Err(OptionError::invalid("tags", format!("gives `{name}` two values")));
        }
    }
    Ok(map)
}
