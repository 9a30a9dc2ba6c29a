//! The suggest job.

use std::path::{Path, PathBuf};

use dq_checks::Suite;
use dq_connect::Location;
use dq_core::text::without_passwords;
use dq_core::{Error as RunError, Result};
use dq_profiler::{Suggester, Suggestions};

use crate::error::{Error, OptionError};
use crate::files::{check_outputs, stage};
use crate::options::{Engine, Profiling, validate};
use crate::runtime::Runtime;
use crate::suites;

/// What `dq suggest` is asked to do.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SuggestJob {
    /// Files, folders, globs or s3:// prefixes, read as one table; a database's address; or -
    pub data: Vec<PathBuf>,
    /// Write the suite to this file, such as dq.yaml
    pub output: Option<PathBuf>,
    /// Replace that file if it exists
    pub force: bool,
    /// Learn without this share of the rows, such as 0.2, and try the rules on them
    pub holdout: Option<f64>,
    /// Picks the rows to hold out. Default: 0
    pub seed: Option<u64>,
    /// What to learn from.
    pub profiling: Profiling,
    /// What it may use of the machine.
    pub engine: Engine,
}

/// A suggested suite.
#[derive(Debug)]
#[non_exhaustive]
pub struct Suggested {
    /// Its rules.
    pub suggestions: Suggestions,
    /// Its file.
    pub yaml: String,
}

impl SuggestJob {
    /// Refuses options that make no sense, without looking at any file. Running the job does this first.
    pub fn validate(&self) -> Result<(), OptionError> {
        if self.data.is_empty() {
            return Err(OptionError::Missing {
                option: "data",
                purpose: "to learn the rules from",
            });
        }
        if self.force && self.output.is_none() {
            let purpose = "to say which file to replace";
            return Err(OptionError::Requires { option: "force", required: "output", purpose });
        }
        if self.seed.is_some() && self.holdout.is_none() {
            let purpose = "to say how many rows to pick";
            return Err(OptionError::Requires { option: "seed", required: "holdout", purpose });
        }
        validate::paths("data", &self.data)?;
        validate::paths("output", &self.output)?;
        validate::fraction("holdout", self.holdout)?;
        self.profiling.validate()
    }

    /// Opens, learns, confirms and writes.
    pub fn run(&self) -> Result<Suggested, Error> {
        self.run_on(&Runtime::for_job(&self.engine))
    }

    /// As [`run`](Self::run), on a runtime that other jobs may be using.
    pub fn run_on(&self, runtime: &Runtime) -> Result<Suggested, Error> {
        self.validate()?;
        runtime.validate(&self.engine)?;
        Ok(runtime.admit(&self.engine.progress)?.compute(|| self.execute(runtime))?)
    }

    fn execute(&self, runtime: &Runtime) -> Result<Suggested> {
        check_outputs(&self.output, &self.data)?;
        self.refuse_to_overwrite()?;
        let settings = runtime.settings(&self.engine);
        let mut suggester =
            Suggester::new(self.profiling.profiler(settings.clone(), &self.engine)?);
        if let Some(share) = self.holdout {
            suggester = suggester.holdout(share, self.seed.unwrap_or(0));
        }
        let table = self.profiling.table(&self.data, settings, &self.engine)?;
        let suggestions = suggester.run(table.open()?)?;

        let yaml = suggestions.to_yaml(&self.empty_suite()?);
        if let Some(path) = &self.output {
            let file = stage(path, &yaml)?;
            // The file may have appeared during the scan.
            self.refuse_to_overwrite()?;
            file.commit()?;
        }
        Ok(Suggested { suggestions, yaml })
    }

    /// A suite that reads the table as this job does, and has no rules yet.
    fn empty_suite(&self) -> Result<Suite> {
        let name = suites::default_name(&self.data, &self.profiling.reading);
        let mut suite = Suite::new(name).timezone(self.profiling.zone()?);
        suite.data = self.profiling.reading.apply_to(suite.data);
        let locations = self.data.iter().map(|location| self.location_in_suite(location));
        suite.data.locations = locations.collect::<Option<_>>().unwrap_or_default();
        Ok(suite)
    }

    fn refuse_to_overwrite(&self) -> Result<()> {
        match self.output.as_ref().filter(|path| !self.force && path.exists()) {
            Some(path) => Err(RunError::input(
                path.display(),
                "exists, and was left as it is; give --force to replace it",
            )),
            None => Ok(()),
        }
    }

    /// A location as the suite should have it, without its password. `None` if a suite could not
    /// read it again.
    fn location_in_suite(&self, written: &Path) -> Option<String> {
        let location = Location::parse(written);
        let text = without_passwords(written.to_str()?).replace(":***@", "@");
        let is_transient = location == Location::StandardInput
            || location.is_in_memory()
            || text.starts_with("/dev/");
        // A suite would take `${` for a variable.
        if is_transient || text.contains("***") || text.contains("${") {
            return None;
        }
        // A suite's paths are relative to its own folder.
        let folder = self.output.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        if location.is_url() || folder.as_os_str().is_empty() {
            return Some(text);
        }
        let path = std::path::absolute(written).ok()?;
        let folder = std::path::absolute(folder).ok()?;
        Some(path.strip_prefix(folder).unwrap_or(&path).to_str()?.to_owned())
    }
}
