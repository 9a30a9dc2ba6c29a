//! The two commands that read no data.

use clap::CommandFactory;
use clap_complete::Shell;
use dq_jobs::{Error, RulesJob};

use super::console::print;
use crate::flags::Arguments;

pub(crate) fn rules(job: &RulesJob) -> Result<u8, Error> {
    print(&job.run()?)?;
    Ok(0)
}

pub(crate) fn completions(shell: Shell) -> Result<u8, Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "dq", &mut script);
    print(&String::from_utf8_lossy(&script))?;
    Ok(0)
}
