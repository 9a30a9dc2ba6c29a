//! The flags of `dq profile`, `dq suggest` and `dq diff`.

use std::path::PathBuf;

use clap::Args;
use dq_jobs::{DiffJob, ProfileJob, Profiling, SuggestJob};

use super::reading::ReadingFlags;
use super::shared::{EngineFlags, RecordingFlags, StatesFlags};

#[derive(Args)]
pub(crate) struct ProfilingFlags {
    /// Only these columns
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    columns: Vec<String>,
    /// The most different values for an exact histogram. Default: 120
    #[arg(long, value_name = "N")]
    histogram_threshold: Option<usize>,
    #[command(flatten, next_help_heading = "Reading the table")]
    reading: ReadingFlags,
}

impl From<ProfilingFlags> for Profiling {
    fn from(flags: ProfilingFlags) -> Self {
        let mut profiling = Self::default();
        profiling.columns = flags.columns;
        profiling.histogram_threshold = flags.histogram_threshold;
        profiling.reading = flags.reading.into();
        profiling
    }
}

#[derive(Args)]
pub(crate) struct ProfileFlags {
    /// Files, folders, globs or s3:// prefixes, read as one table; a database's address; or -
    data: Vec<PathBuf>,
    /// Also write the profile to an .html, .json or .txt file (repeatable)
    #[arg(long = "output", short, value_name = "FILE")]
    outputs: Vec<PathBuf>,
    /// Add buckets and percentiles to numbers
    #[arg(long)]
    kll: bool,
    /// The items on the top level of the quantile sketch; implies --kll. Default: 2048
    #[arg(long, value_name = "N")]
    kll_sketch_size: Option<usize>,
    /// Each level's size over that of the one above; implies --kll. Default: 0.64
    #[arg(long, value_name = "FACTOR")]
    kll_shrinking_factor: Option<f64>,
    /// The number of buckets; implies --kll. Default: 100
    #[arg(long, value_name = "N")]
    kll_buckets: Option<usize>,
    #[command(flatten)]
    profiling: ProfilingFlags,
    #[command(flatten, next_help_heading = "History")]
    recording: RecordingFlags,
    #[command(flatten, next_help_heading = "States")]
    states: StatesFlags,
    #[command(flatten, next_help_heading = "Engine")]
    engine: EngineFlags,
}

impl From<ProfileFlags> for ProfileJob {
    fn from(flags: ProfileFlags) -> Self {
        let mut job = Self::default();
        job.data = flags.data;
        job.outputs = flags.outputs;
        job.kll = flags.kll;
        job.kll_sketch_size = flags.kll_sketch_size;
        job.kll_shrinking_factor = flags.kll_shrinking_factor;
        job.kll_buckets = flags.kll_buckets;
        job.profiling = flags.profiling.into();
        job.recording = flags.recording.into();
        job.states = flags.states.into();
        job.engine = flags.engine.into();
        job
    }
}

#[derive(Args)]
pub(crate) struct SuggestFlags {
    /// Files, folders, globs or s3:// prefixes, read as one table; a database's address; or -
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Write the suite to this file, such as dq.yaml, in place of printing it
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, short)]
    force: bool,
    /// Learn without this share of the rows, such as 0.2, and try the rules on them
    #[arg(long, value_name = "SHARE")]
    holdout: Option<f64>,
    /// Picks the rows to hold out. Default: 0
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    profiling: ProfilingFlags,
    #[command(flatten, next_help_heading = "Engine")]
    engine: EngineFlags,
}

impl From<SuggestFlags> for SuggestJob {
    fn from(flags: SuggestFlags) -> Self {
        let mut job = Self::default();
        job.data = flags.data;
        job.output = flags.output;
        job.force = flags.force;
        job.holdout = flags.holdout;
        job.seed = flags.seed;
        job.profiling = flags.profiling.into();
        job.engine = flags.engine.into();
        job
    }
}

#[derive(Args)]
pub(crate) struct DiffFlags {
    /// A table, or a profile that was saved as .json
    old: PathBuf,
    /// Another
    new: PathBuf,
    /// Also write the differences to an .html, .json or .txt file (repeatable)
    #[arg(long = "output", short, value_name = "FILE")]
    outputs: Vec<PathBuf>,
    #[command(flatten)]
    profiling: ProfilingFlags,
    #[command(flatten, next_help_heading = "Engine")]
    engine: EngineFlags,
}

impl From<DiffFlags> for DiffJob {
    fn from(flags: DiffFlags) -> Self {
        let mut job = Self::default();
        job.old = flags.old;
        job.new = flags.new;
        job.outputs = flags.outputs;
        job.profiling = flags.profiling.into();
        job.engine = flags.engine.into();
        job
    }
}
