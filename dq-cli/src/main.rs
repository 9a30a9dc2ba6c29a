//! The `dq` command: it parses, calls and prints.

mod command;

use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use clap::Parser;
use dq_cli::{Error, View};

use command::arguments::{Arguments, Check, Command};
use command::console::{print, printable_lines, say, wants_colour};
use command::watch::{INTERRUPTED, watched};

/// A scan allocates and frees a page's worth of memory at a time, which the system's allocator
/// would fetch from the kernel again and again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const COULD_NOT_RUN: u8 = 2;

fn main() -> ExitCode {
    // A panic that a damaged file causes in a library is caught and reported as that, so a panic's
    // own text is shown only if nothing catches it.
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    let last_panic = || LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
    std::panic::set_hook(Box::new(move |panic| *last_panic() = panic.to_string()));

    let Command::Check(arguments) = Arguments::parse().command;
    let outcome = std::panic::catch_unwind(|| check(arguments))
        .unwrap_or_else(|_| Err(format!("this is a bug in dq: {}", last_panic())));
    ExitCode::from(outcome.unwrap_or_else(|message| {
        say("error: ", &message);
        COULD_NOT_RUN
    }))
}

fn check(arguments: Check) -> Result<u8, String> {
    let (view, job) = (arguments.output.format, arguments.into_job()?);
    let checked = match watched(&job.progress, || job.run()) {
        Err(Error::Run(dq_core::Error::Cancelled)) => return Ok(INTERRUPTED),
        outcome => outcome.map_err(|error| error.to_string())?,
    };
    checked.report.notes.iter().for_each(|note| say("note: ", note));
    match &checked.plan {
        Some(plan) if view == View::Terminal => print(&(printable_lines(plan) + "\n"))?,
        Some(plan) => say("", plan),
        None => {}
    }
    print(&view.render(&checked.report, wants_colour()).map_err(|error| error.to_string())?)?;
    checked
        .unwritten
        .map_or(Ok(job.fail_on.exit_code(&checked.report)), |error| Err(error.to_string()))
}
