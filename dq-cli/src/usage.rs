//! Arguments that could not be parsed.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue};
use dq_core::text::{HIDDEN, without_passwords};
use dq_jobs::CheckJob;

/// What is wrong with the arguments, without any secret that the one at fault holds.
pub(crate) fn message(mut error: clap::Error) -> String {
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand]
    {
        let Some(ContextValue::String(written)) = error.get(kind) else { continue };
        // A variable with no name may be a bare password.
        let is_variable = kind == ContextKind::InvalidValue && flag.starts_with("--var");
        let shown = if is_variable { HIDDEN.into() } else { without_passwords(written) };
        if !written.is_empty() && shown != *written {
            let shown = ContextValue::String(shown.into_owned());
            error.insert(kind, shown);
            // The tips repeat the argument.
            error.remove(ContextKind::Suggested);
        }
    }
    error.to_string()
}

/// Puts `message` in place of the earlier reports that the refused `arguments` of a check name.
pub(crate) fn report_refused_check(arguments: &[OsString], message: &str) {
    let mut job = CheckJob::default();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        let (flag, attached) = match text.split_once('=') {
            Some((flag, value)) if flag.starts_with("--") => (flag, Some(value)),
            _ if text.len() > 2 && ["-o", "-s", "-r"].iter().any(|flag| text.starts_with(flag)) => {
                (&text[..2], Some(text[2..].trim_start_matches('=')))
            }
            _ => (&*text, None),
        };
        let mut value = || attached.map(OsString::from).or_else(|| words.next().cloned());
        let as_text = |value: OsString| value.to_string_lossy().into_owned();
        match flag {
            "--dry-run" => return,
            "--output" | "-o" => job.outputs.extend(value().map(PathBuf::from)),
            "--suite" | "-s" => job.suite = value().map(PathBuf::from),
            "--rule" | "-r" => job.rules.extend(value().map(as_text)),
            "--name" => job.recording.name = value().map(as_text),
            // Any other word may name an input, whole or as in `--dataset NAME=LOCATION`.
            _ => {
                job.data.push(word.into());
                job.data.extend(text.rsplit_once('=').map(|(_, location)| location.into()));
            }
        }
    }
    let first_paragraph = message.split("\n\n").next().unwrap_or_default();
    job.refuse(first_paragraph.trim_start_matches("error: "));
}
