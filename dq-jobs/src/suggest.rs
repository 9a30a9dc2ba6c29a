//! One run of `dq suggest`.

use std::path::{Path, PathBuf};

use dq_checks::Suite;
use dq_core::text::without_passwords;
use dq_core::{Error as RunError, Result};
use dq_profiler::{Suggester, Suggestions};

use crate::outputs::{check_apart, staged};
use crate::{Engine, Error, Profiling, suites};

/// What `dq suggest` is asked to do. The fields are the command's flags.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct SuggestJob {
    /// Files, folders, globs or s3:// prefixes, read as one table; a database's address; or -
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    /// Write the suite to this file, such as dq.yaml, in place of printing it
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, short, requires = "output")]
    pub force: bool,
    /// Learn without this share of the rows, such as 0.2, and try the rules on them
    #[arg(long, value_name = "SHARE")]
    pub holdout: Option<f64>,
    /// Picks the rows to hold out. Default: 0
    #[arg(long, value_name = "N", requires = "holdout")]
    pub seed: Option<u64>,
    /// What to learn from.
    #[command(flatten)]
    pub profiling: Profiling,
    /// What it may use of the machine.
    #[command(flatten, next_help_heading = "Engine")]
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
    /// Opens, learns, confirms and writes.
    pub fn run(&self) -> Result<Suggested, Error> {
        Ok(self.engine.run(|| self.run_here())?)
    }

    fn run_here(&self) -> Result<Suggested> {
        check_apart(self.output.iter(), self.data.iter().map(PathBuf::as_path))?;
        self.refuse_to_overwrite()?;
        let mut suggester = Suggester::new(self.profiling.profiler(self.engine.settings())?);
        if let Some(share) = self.holdout {
            suggester = suggester.holdout(share, self.seed.unwrap_or(0));
        }
        let suggestions = suggester
            .run(self.profiling.table(&self.data, self.engine.settings(), &self.engine)?.open()?)?;

        let mut head = Suite::new(suites::default_name(&self.data, &self.profiling.reading))
            .timezone(self.profiling.zone()?);
        head.data = self.profiling.reading.over(head.data);
        head.data.locations = self
            .data
            .iter()
            .map(|location| self.as_written(location))
            .collect::<Option<_>>()
            .unwrap_or_default();
        let yaml = suggestions.to_yaml(&head);
        if let Some(path) = &self.output {
            let file = staged(path, &yaml)?;
            self.refuse_to_overwrite()?;
            file.commit()?;
        }
        Ok(Suggested { suggestions, yaml })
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

    /// A location as the suite should have it, without its password, unless it cannot be read again.
    fn as_written(&self, location: &Path) -> Option<String> {
        let text = without_passwords(location.to_str()?).replace(":***@", "@");
        let text = Some(text.as_str()).filter(|text| {
            !text.contains("***")
                && !text.contains("${")
                && *text != "-"
                && !text.starts_with("/dev/")
                && !text.starts_with(crate::IN_MEMORY)
        })?;
        // A suite's paths are relative to its own folder.
        match self
            .output
            .as_deref()
            .and_then(Path::parent)
            .filter(|folder| !folder.as_os_str().is_empty() && !text.contains("://"))
        {
            Some(folder) => {
                let (location, folder) =
                    (std::path::absolute(location).ok()?, std::path::absolute(folder).ok()?);
                Some(location.strip_prefix(folder).unwrap_or(&location).to_str()?.to_owned())
            }
            None => Some(text.to_owned()),
        }
    }
}
