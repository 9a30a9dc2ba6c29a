//! The exit code of a report.

use dq_checks::{ConstraintResult, Outcome, Report, Status};

use crate::choice::{Choice, Variant};

/// What turns exit code 0 into 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailOn {
    /// A failure at error level
    #[default]
    Error,
    /// A failure at either level
    Warning,
    /// A failure at error level, or a skipped constraint or group
    Skipped,
    /// Nothing
    Never,
}

impl Choice for FailOn {
    const VARIANTS: &'static [Variant<Self>] = &[
        Variant::new(Self::Error, "error", "A failure at error level"),
        Variant::new(Self::Warning, "warning", "A failure at either level"),
        Variant::new(
            Self::Skipped,
            "skipped",
            "A failure at error level, or a skipped constraint or group",
        ),
        Variant::new(Self::Never, "never", "Nothing"),
    ];
}

impl FailOn {
    /// 0 if the data may be used, 1 if not, and 2 if a constraint could not run.
    pub fn exit_code(self, report: &Report) -> u8 {
        match (report.status(), self) {
            (Status::Error, _) => 2,
            (_, Self::Never) => 0,
            (Status::Failure, _) | (Status::Warning, Self::Warning) => 1,
            (_, Self::Skipped) if !report.is_dry_run => {
                report.results().any(|(_, result)| is_partly_skipped(result)).into()
            }
            _ => 0,
        }
    }
}

fn is_partly_skipped(result: &ConstraintResult) -> bool {
    result.outcome == Outcome::Skipped || result.group_totals.skipped > 0
}
