use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::{DateTime, SubsecRound, Utc};
use dq_core::{Error, Result, Tz};
use dq_repository::{Repository, Reuse};

use super::{instant, pair, written_time};

/// What a run is called, and where it is kept.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct Recording {
    /// Where runs are kept: a file, which is made on first use, or postgres://user@host/database
    #[arg(long, value_name = "LOCATION")]
    pub repository: Option<PathBuf>,
    /// The run's name. Default: the suite's
    #[arg(long)]
    pub name: Option<String>,
    /// The run's time, for now(), freshness and history; in a backfill, the end of the period
    #[arg(long, value_name = "TIME")]
    pub at: Option<String>,
    /// A tag. Runs with other tags have a history of their own (repeatable)
    #[arg(long = "tag", value_name = "NAME=VALUE", value_parser = pair::<String>)]
    pub tags: Vec<(String, String)>,
    /// Read the repository, but write nothing to it
    #[arg(long)]
    pub no_record: bool,
    /// Take what is stored under this name, time and tags; with =required, compute nothing
    #[arg(long, value_name = "required", require_equals = true, num_args = 0..=1, default_missing_value = "available", value_parser = reuse)]
    pub reuse: Option<Reuse>,
}

fn reuse(text: &str) -> Result<Reuse, &'static str> {
    match text.to_lowercase().as_str() {
        "available" => Ok(Reuse::Available),
        "required" => Ok(Reuse::Required),
        _ => Err("write --reuse, or --reuse=required"),
    }
}

impl Recording {
    pub(crate) fn time(&self, zone: Tz) -> Result<DateTime<Utc>> {
        Ok(match &self.at {
            Some(text) => instant(written_time("--at", text)?, zone),
            None => Utc::now().trunc_subsecs(6),
        })
    }

    /// For a job with no suite to name it.
    pub(crate) fn require_name(&self) -> Result<()> {
        match (&self.repository, self.name.as_deref().map(str::trim)) {
            (Some(_), None | Some("")) => Err(Error::Invalid(
                "--repository needs --name here, to say whose history this run belongs to".into(),
            )),
            _ => Ok(()),
        }
    }
}

pub(crate) fn tag_map(tags: &[(String, String)]) -> Result<BTreeMap<String, String>> {
    let mut map = BTreeMap::new();
    match tags.iter().find(|(name, value)| {
        map.insert(name.clone(), value.clone()).is_some_and(|earlier| earlier != *value)
    }) {
        Some((name, _)) => Err(Error::Invalid(format!("the tag `{name}` is given two values"))),
        None => Ok(map),
    }
}

pub(crate) fn open_repository(location: &Path) -> Result<Arc<dyn Repository>> {
    let text = location.to_string_lossy();
    if !location.exists() {
        dq_core::text::refuse_garbled_address(&text)?;
    }
    Ok(match text.split_once("://").map(|(scheme, _)| scheme.to_lowercase()).as_deref() {
        None => Arc::new(dq_repository::sqlite(location)?),
        Some("postgres" | "postgresql") => Arc::new(dq_repository::postgres(&text)?),
        Some(other) => {
            return Err(Error::Invalid(format!(
                "a repository cannot be at `{other}://`; name a file, or a postgres:// address"
            )));
        }
    })
}
