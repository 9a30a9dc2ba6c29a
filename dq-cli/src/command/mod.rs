//! Running each command and printing its result. Nothing else in dq's libraries prints.

mod check;
mod console;
mod history;
mod panics;
mod profile;
mod reference;
mod watch;

use std::ffi::OsString;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use clap::Parser;
use dq_jobs::{Error, Host};

use self::console::{COULD_NOT_RUN, eprint_error, eprint_lines};
use self::watch::INTERRUPTED;
use crate::flags::{Arguments, Command};
use crate::usage;

/// Runs the `dq` command with `arguments`, of which the first is its name, and gives its exit code.
///
/// It is for a program's `main`: it prints, and takes over Ctrl-C and the reporting of panics. A
/// `host` supplies tables that are not files or databases.
pub fn command(arguments: impl IntoIterator<Item = OsString>, host: Option<Arc<dyn Host>>) -> u8 {
    panics::capture();
    let arguments: Vec<_> = arguments.into_iter().collect();
    let command = match Arguments::try_parse_from(&arguments) {
        Ok(arguments) => arguments.command,
        Err(error) if error.use_stderr() => {
            let message = usage::message(error);
            if arguments.get(1).is_some_and(|command| command == "check") {
                usage::report_refused_check(&arguments[2..], &message);
            }
            eprint_lines("", &message);
            return COULD_NOT_RUN;
        }
        Err(help) => {
            _ = help.print();
            return 0;
        }
    };
    let run = || match command {
        Command::Check(check) => check::run(*check, host),
        Command::Profile(page) => profile::profile(page.job.into(), page.format, host),
        Command::Suggest(flags) => profile::suggest((*flags).into(), host),
        Command::Diff(page) => profile::diff(page.job.into(), page.format, host),
        Command::History(history) => history::run(*history),
        Command::Rules(flags) => reference::rules(&flags.into()),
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
    eprint_error(error);
    COULD_NOT_RUN
}
