//! The severity of a check.

/// What a failure means.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[doc(alias = "severity")]
pub enum Level {
    /// It blocks.
    #[default]
    Error,
    /// It only alerts.
    Warning,
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}
