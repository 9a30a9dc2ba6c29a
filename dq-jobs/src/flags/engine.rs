use std::num::NonZeroUsize;
use std::sync::Arc;

use bytesize::ByteSize;
use dq_analyzers::{Progress, Settings};
use dq_core::Error;

/// What a job may use of the machine.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct Engine {
    /// Default: one for each core
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Past this, exact tables spill to the temporary folder. Default: half of the memory
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    pub memory_limit: Option<usize>,
    /// Scan even where a file's footer has the answer
    #[arg(long)]
    pub read_all: bool,
    /// For watching or stopping the job from another thread.
    #[arg(skip)]
    pub progress: Arc<Progress>,
    /// Supplies tables that are not files or databases.
    #[arg(skip)]
    #[doc(hidden)]
    pub host: Option<Arc<dyn crate::Host>>,
}

fn bytes(text: &str) -> Result<usize, String> {
    Ok(text.parse::<ByteSize>()?.as_u64().try_into().unwrap_or(usize::MAX))
}

impl Engine {
    /// Runs `work` on threads of its own.
    pub(crate) fn run<T: Send, E: From<Error> + Send>(
        &self,
        work: impl FnOnce() -> Result<T, E> + Send,
    ) -> Result<T, E> {
        // SQL is evaluated by recursion.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, NonZeroUsize::get))
            .stack_size(16 << 20)
            .build();
        pool.map_err(|error| Error::Invalid(format!("cannot start threads: {error}")))?
            .install(work)
    }

    /// The settings that a job starts from.
    #[doc(hidden)]
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.keeps_states = false;
        settings.sql = Some(Arc::new(dq_sql::DataFusion::default()));
        settings.memory_limit =
            self.memory_limit.or_else(|| available_memory().map(|bytes| bytes / 2));
        settings.read_all = self.read_all;
        settings.progress = self.progress.clone();
        settings.cluster = self.host.clone().and_then(crate::Host::cluster);
        settings
    }
}

/// The machine's memory, or what the container or `ulimit -v` allows if that is less.
fn available_memory() -> Option<usize> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let container = system.cgroup_limits().map(|limits| limits.total_memory);
    // Code, stacks and what the allocator reserves take address space too.
    let limits = [Some(system.total_memory()), container, address_space().map(|bytes| bytes / 2)];
    limits.into_iter().flatten().filter(|bytes| *bytes > 0).min()?.try_into().ok()
}

/// The cap of `ulimit -v`, on Linux.
fn address_space() -> Option<u64> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    let (_, soft_and_hard) = limits.split_once("Max address space")?;
    soft_and_hard.split_whitespace().next()?.parse().ok()
}
