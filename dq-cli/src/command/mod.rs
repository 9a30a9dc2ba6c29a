//! The command line: it parses, calls and prints. Nothing else in dq's libraries prints.

mod arguments;
mod check;
mod console;
mod history;
mod profile;
mod reference;
mod watch;

use std::ffi::OsString;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, PoisonError};

use clap::Parser;
use dq_core::text::without_passwords;

use self::arguments::{Arguments, Command};
use self::console::say;
use self::watch::INTERRUPTED;
use crate::{Error, Host};

const COULD_NOT_RUN: u8 = 2;

/// Runs the `dq` command with `arguments`, of which the first is its name, and gives its exit code.
///
/// It is for a program's `main`: it prints, and takes over Ctrl-C and the reporting of panics.
pub fn command(arguments: impl IntoIterator<Item = OsString>, host: Option<Arc<dyn Host>>) -> u8 {
    // A panic that a damaged file causes in a library is caught and reported as that, so a panic's
    // own text is shown only if nothing catches it.
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    let last_panic = || LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
    std::panic::set_hook(Box::new(move |panic| *last_panic() = panic.to_string()));

    let mut command = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command,
        // The message quotes the argument at fault, which may be an address.
        Err(mistake) if mistake.use_stderr() => {
            return fail("", &without_passwords(&mistake.to_string()));
        }
        Err(help) => {
            _ = help.print();
            return 0;
        }
    };
    if let Some(engine) = command.engine() {
        engine.host = host;
    }
    let run = || match command {
        Command::Check(arguments) => check::run(*arguments),
        Command::Profile(arguments) => profile::profile(*arguments),
        Command::Suggest(job) => profile::suggest(*job),
        Command::Diff(arguments) => profile::diff(*arguments),
        Command::History(arguments) => history::run(*arguments),
        Command::Rules(job) => reference::rules(&job),
        Command::Completions { shell } => reference::completions(shell),
    };
    match std::panic::catch_unwind(AssertUnwindSafe(run)) {
        Ok(Ok(code)) => code,
        Ok(Err(Error::Run(dq_core::Error::Cancelled))) => INTERRUPTED,
        Ok(Err(error)) => fail("error: ", &error.to_string()),
        Err(_) => fail("error: this is a bug in dq: ", &last_panic()),
    }
}

fn fail(prefix: &str, message: &str) -> u8 {
    say(prefix, message);
    COULD_NOT_RUN
}
