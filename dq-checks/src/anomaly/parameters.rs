use dq_core::{Error, Result};

use crate::assertion::literal;

/// The runs that Deequ's statistical strategies look at unless `window` says otherwise.
const WINDOW: usize = 10_000;
const MAX_COUNT: usize = 1_000_000;

/// A strategy's parameters, as they were written.
pub(super) struct Parameters<'a>(pub(super) &'a [(String, String)]);

impl Parameters<'_> {
    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(given, _)| given == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn invalid(&self, name: &str, wanted: &str) -> Error {
        Error::Invalid(format!(
            "`{name}` needs {wanted}, not `{}`",
            self.text(name).unwrap_or_default()
        ))
    }

    /// `None` if it is `null`.
    pub(super) fn number(&self, name: &str, default: Option<f64>) -> Result<Option<f64>> {
        match self.text(name) {
            None => Ok(default),
            Some("null") => Ok(None),
            Some(text) => {
                let number = literal(text)
                    .and_then(|value| value.to_float())
                    .filter(|number| !number.is_nan());
                number.map(Some).ok_or_else(|| self.invalid(name, "a number"))
            }
        }
    }

    /// A lower and an upper limit, of which one may be left open.
    pub(super) fn limits(&self, [lower, upper]: [&str; 2]) -> Result<[f64; 2]> {
        match (self.number(lower, None)?, self.number(upper, None)?) {
            (None, None) => {
                Err(Error::Invalid(format!("this strategy needs `{lower}`, `{upper}` or both")))
            }
            (Some(low), Some(high)) if low > high => {
                Err(Error::Invalid(format!("`{lower}` is above `{upper}`, so nothing could pass")))
            }
            (low, high) => Ok([low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY)]),
        }
    }

    pub(super) fn count(&self, name: &str, least: usize, most: usize) -> Result<Option<usize>> {
        let read = |text: &str| {
            let count = text.parse().ok().filter(|count| (least..=most).contains(count));
            count.ok_or_else(|| {
                self.invalid(name, &format!("a whole number from {least} to {most}"))
            })
        };
        self.text(name).map(read).transpose()
    }

    pub(super) fn flag(&self, name: &str) -> Result<Option<bool>> {
        let read = |text: &str| {
            dq_core::text::boolean(text.as_bytes())
                .ok_or_else(|| self.invalid(name, "true or false"))
        };
        self.text(name).map(read).transpose()
    }

    /// A window that is shorter than the strategy `needs` would skip for ever.
    pub(super) fn window(&self, needs: usize) -> Result<usize> {
        Ok(self.count("window", needs, MAX_COUNT)?.unwrap_or(WINDOW.max(needs)))
    }
}
