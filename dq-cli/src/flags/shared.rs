//! The flags for history, states and the engine, which several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use dq_jobs::{Engine, Recording, States};
use dq_repository::Reuse;

use super::values::{pair, reuse, size};

#[derive(Args)]
pub(crate) struct RecordingFlags {
    /// Where runs are kept: a file, which is made on first use, or postgres://user@host/database
    #[arg(long, value_name = "LOCATION")]
    repository: Option<PathBuf>,
    /// The run's name. Default: the suite's
    #[arg(long)]
    name: Option<String>,
    /// The run's time, for now(), freshness and history; in a backfill, the end of the period
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// A tag. Runs with other tags have a history of their own (repeatable)
    #[arg(long = "tag", value_name = "NAME=VALUE", value_parser = pair::<String>)]
    tags: Vec<(String, String)>,
    /// Read the repository, but write nothing to it
    #[arg(long)]
    no_record: bool,
    /// Take what is stored under this name, time and tags; with =required, compute nothing
    #[arg(long, value_name = "required", require_equals = true, num_args = 0..=1, default_missing_value = "available", value_parser = reuse)]
    reuse: Option<Reuse>,
}

impl From<RecordingFlags> for Recording {
    fn from(flags: RecordingFlags) -> Self {
        let mut recording = Self::default();
        recording.repository = flags.repository;
        recording.name = flags.name;
        recording.at = flags.at;
        recording.tags = flags.tags;
        recording.no_record = flags.no_record;
        recording.reuse = flags.reuse;
        recording
    }
}

#[derive(Args)]
pub(crate) struct StatesFlags {
    /// Store the run's states, so that a later run can merge them
    #[arg(long, value_name = "FILE")]
    save_state: Option<PathBuf>,
    /// Merge stored states with the data's; with no data, take them alone (repeatable)
    #[arg(long = "state", value_name = "FILE")]
    merged: Vec<PathBuf>,
    /// A file that the states already hold has been replaced by new rows, not corrected
    #[arg(long)]
    new_rows: bool,
    /// Keep a state for each file here, and read only the files that are new or changed
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

impl From<StatesFlags> for States {
    fn from(flags: StatesFlags) -> Self {
        let mut states = Self::default();
        states.save_state = flags.save_state;
        states.merged = flags.merged;
        states.new_rows = flags.new_rows;
        states.cache = flags.cache;
        states
    }
}

#[derive(Args)]
pub(crate) struct EngineFlags {
    /// Default: one for each core
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Past this, exact tables spill to the temporary folder. Default: half of the memory
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory_limit: Option<usize>,
    /// Scan even where a file's footer has the answer
    #[arg(long)]
    read_all: bool,
}

impl From<EngineFlags> for Engine {
    fn from(flags: EngineFlags) -> Self {
        let mut engine = Self::default();
        engine.threads = flags.threads;
        engine.memory_limit = flags.memory_limit;
        engine.read_all = flags.read_all;
        engine
    }
}
