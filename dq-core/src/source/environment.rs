use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;

use crate::error::secrets::{digest, holds_secret, is_secret_name};
use crate::error::{Error, Result};

/// What a rule may depend on besides the data.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Environment {
    /// The time of the run: `now()` in SQL, and what freshness is measured from.
    pub now: DateTime<Utc>,
    /// The zone of times that name none.
    pub timezone: Tz,
    /// The values of `${var.NAME}`.
    pub vars: BTreeMap<String, String>,
}

impl Default for Environment {
    fn default() -> Self {
        Self { now: Utc::now(), timezone: Tz::UTC, vars: BTreeMap::new() }
    }
}

impl Environment {
    /// The value of `${var.name}`.
    pub fn var(&self, name: &str) -> Result<&str> {
        let value = self.vars.get(name).map(String::as_str);
        value.ok_or_else(|| Error::unknown("variable", name, self.vars.keys()))
    }

    /// The value of `${var.name}` in a form that is safe to store or show: a digest, if it is a secret.
    pub fn stored_var(&self, name: &str) -> Result<String> {
        let value = self.var(name)?;
        let is_secret = is_secret_name(name) || holds_secret(value);
        Ok(if is_secret { digest(value) } else { value.to_owned() })
    }

    /// `text` with each `${var.NAME}` filled in. Not for SQL, where a variable is a value.
    pub fn fill(&self, text: &str) -> Result<String> {
        crate::text::expand(text, |placeholder| {
            let name = placeholder.strip_prefix("var.");
            name.map(|name| self.var(name).map(str::to_owned)).transpose()
        })
    }
}

/// The zone called `name`, such as `Europe/Berlin`, in any letter case.
pub fn timezone(name: &str) -> Result<Tz> {
    let found = chrono_tz::TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(name));
    found.copied().ok_or_else(|| {
        Error::unknown("time zone", name, chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name()))
    })
}
