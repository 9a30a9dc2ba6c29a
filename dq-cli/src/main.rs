//! The `dq` command: it parses, calls and prints.

mod command;

use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use clap::Parser;
use dq_cli::Error;
use dq_core::text::without_passwords;

use crate::command::COULD_NOT_RUN;
use crate::command::arguments::{Arguments, Command};
use crate::command::console::say;
use crate::command::watch::INTERRUPTED;

/// A scan allocates and frees a page's worth of memory at a time, which the system's allocator
/// would fetch from the kernel again and again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // A panic that a damaged file causes in a library is caught and reported as that, so a panic's
    // own text is shown only if nothing catches it.
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    let last_panic = || LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
    std::panic::set_hook(Box::new(move |panic| *last_panic() = panic.to_string()));

    let command = match Arguments::try_parse() {
        Ok(arguments) => arguments.command,
        // The message quotes the argument at fault, which may be an address.
        Err(mistake) if mistake.use_stderr() => {
            return fail("", &without_passwords(&mistake.to_string()));
        }
        Err(help) => help.exit(),
    };
    let run = || match command {
        Command::Check(arguments) => command::check::run(*arguments),
        Command::Profile(arguments) => command::profile::profile(*arguments),
        Command::Suggest(job) => command::profile::suggest(*job),
        Command::Diff(arguments) => command::profile::diff(*arguments),
        Command::History(arguments) => command::history::run(*arguments),
        Command::Rules(job) => command::reference::rules(&job),
        Command::Completions { shell } => command::reference::completions(shell),
    };
    match std::panic::catch_unwind(AssertUnwindSafe(run)) {
        Ok(Ok(code)) => code.into(),
        Ok(Err(Error::Run(dq_core::Error::Cancelled))) => INTERRUPTED.into(),
        Ok(Err(error)) => fail("error: ", &error.to_string()),
        Err(_) => fail("error: this is a bug in dq: ", &last_panic()),
    }
}

fn fail(prefix: &str, message: &str) -> ExitCode {
    say(prefix, message);
    COULD_NOT_RUN.into()
}
