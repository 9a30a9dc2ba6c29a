//! The command line: it parses, calls and prints. Nothing else in dq's libraries prints.

mod arguments;
mod check;
mod console;
mod history;
mod panics;
mod profile;
mod reference;
pub(crate) mod usage;
mod watch;

use std::ffi::OsString;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use clap::Parser;
use dq_jobs::Host;

use self::arguments::{Arguments, Command};
use self::console::{say_error, say_lines};
use self::watch::INTERRUPTED;
use crate::{Error, report_refused_check, usage_message};

const COULD_NOT_RUN: u8 = 2;

/// Runs the `dq` command with `arguments`, of which the first is its name, and gives its exit code.
///
/// It is for a program's `main`: it prints, and takes over Ctrl-C and the reporting of panics.
pub fn command(arguments: impl IntoIterator<Item = OsString>, host: Option<Arc<dyn Host>>) -> u8 {
    panics::keep();
    let arguments: Vec<_> = arguments.into_iter().collect();
    let mut command = match Arguments::try_parse_from(&arguments) {
        Ok(arguments) => arguments.command,
        Err(mistake) if mistake.use_stderr() => {
            let message = usage_message(mistake);
            if arguments.get(1).is_some_and(|command| command == "check") {
                report_refused_check(&arguments[2..], &message);
            }
            say_lines("", &message);
            return COULD_NOT_RUN;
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
        Ok(Err(error)) => fail(&error),
        Err(_) => fail(&panics::last(true).into()),
    }
}

fn fail(error: &Error) -> u8 {
    say_error(error);
    COULD_NOT_RUN
}
