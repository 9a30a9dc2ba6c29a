//! A server's address, which never shows its password.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use dq_core::{Error, Result};
use percent_encoding::percent_decode_str;
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(60);

/// Such as `postgres://user:password@host:5432/database?sslmode=require`.
#[derive(Clone)]
pub struct Address {
    /// Without the user, the password and the parameters.
    url: Url,
    user: Option<String>,
    password: Option<String>,
    /// Of two with one name the last counts, as in libpq.
    parameters: BTreeMap<String, String>,
}

/// An environment variable that stands in for part of an address, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn decoded(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| percent_decode_str(text).decode_utf8_lossy().into_owned())
}

impl Address {
    /// Reads an address. Its password may be percent-encoded, or written as it is.
    pub fn parse(text: &str) -> Result<Self> {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or_default();
        // A URL parser would take a `/`, `?` or `#` in a password for the end of the host, and so
        // let the rest of the password into messages.
        let starts_parameters = |(at, _): &(usize, &str)| {
            rest[..*at].contains('/')
                && rest[at + 1..]
                    .trim_start_matches(|c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '-'))
                    .starts_with('=')
        };
        let end = rest.match_indices('?').find(starts_parameters).map_or(rest.len(), |(at, _)| at);
        let (login, place) = rest[..end].rsplit_once('@').unwrap_or(("", &rest[..end]));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let url = Url::parse(&format!("{scheme}://{place}"))
            .ok()
            .filter(|url| url.query().is_none() && url.fragment().is_none());
        let url = url.ok_or_else(|| {
            Error::Invalid(format!(
                "a `{scheme}://` address is written {scheme}://user@host:port/database?name=value"
            ))
        })?;
        let parameters =
            rest[end..].trim_start_matches('?').split('&').filter(|pair| !pair.is_empty()).map(
                |pair| {
                    let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
                    (name.to_lowercase().replace('-', "_"), decoded(value).unwrap_or_default())
                },
            );
        let mut address = Self {
            url,
            user: decoded(user),
            password: decoded(password),
            parameters: parameters.collect(),
        };
        address.user = address.take("user").or(address.user.take());
        address.password = address.take("password").or(address.password.take());
        if let Some(variable) = address.take("password_env") {
            address.password_from(&variable)?;
        }
        Ok(address)
    }

    /// Takes the password from an environment variable.
    pub fn password_from(&mut self, variable: &str) -> Result<()> {
        // Someone who mistakes the option for `password` must not see theirs echoed.
        let unset = |_| self.error("the environment variable that `password_env` names is not set");
        self.password = Some(std::env::var(variable).map_err(unset)?);
        Ok(())
    }

    /// Removes a parameter and gives its value.
    pub fn take(&mut self, name: &str) -> Option<String> {
        self.parameters.remove(name)
    }

    /// Refuses a parameter that is not `known`, since a mistyped `sslmode` would turn TLS off.
    pub fn allow_only(&self, known: &[&str]) -> Result<()> {
        let known = [known, &["connect_timeout", "timeout"]].concat();
        match self.parameters.keys().find(|name| !known.contains(&name.as_str())) {
            // The name may be the tail of a password with a `&` in it.
            Some(name) => Err(self.error(match dq_core::names::nearest(name, &known) {
                Some(near) => {
                    format!("the address has an unknown parameter; did you mean `{near}`?")
                }
                None => format!(
                    "the address has an unknown parameter; the choices are {}",
                    dq_core::names::list(&known)
                ),
            })),
            None => Ok(()),
        }
    }

    /// The value of a parameter.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    /// How long to wait for a login: `connect_timeout`, or 10 seconds.
    pub fn connect_timeout(&self) -> Result<Duration> {
        self.seconds("connect_timeout", CONNECT_TIMEOUT)
    }

    /// How long the server may then be silent: `timeout`, or a minute.
    pub fn timeout(&self) -> Result<Duration> {
        self.seconds("timeout", TIMEOUT)
    }

    fn seconds(&self, name: &str, default: Duration) -> Result<Duration> {
        let Some(text) = self.parameter(name) else { return Ok(default) };
        let seconds = text.parse::<u32>().ok().filter(|seconds| *seconds > 0);
        let seconds = seconds
            .ok_or_else(|| self.error(format!("`{name}` needs a whole number of seconds")))?;
        Ok(Duration::from_secs(seconds.into()))
    }

    /// Such as `postgres`.
    pub fn scheme(&self) -> &str {
        self.url.scheme()
    }

    /// The user's name.
    pub fn user(&self) -> Option<&str> {
        self.user.as_deref()
    }

    /// The password. It is for the driver alone.
    pub fn password(&self) -> Option<&str> {
        self.password.as_deref()
    }

    /// A name, an IP address, or the folder of a socket.
    pub fn host(&self) -> Option<String> {
        decoded(self.url.host_str()?.trim_matches(['[', ']']))
    }

    /// The port.
    pub fn port(&self) -> Option<u16> {
        self.url.port()
    }

    /// The database's name.
    pub fn database(&self) -> Option<String> {
        decoded(self.url.path().trim_matches('/'))
    }

    /// The error for a server that was silent for the `patience` that `parameter` sets.
    pub fn silent(&self, parameter: &str, patience: Duration) -> Error {
        let seconds = patience.as_secs();
        self.error(format!("the server did not answer within {seconds} s; check it, or add ?{parameter}=SECONDS to the address"))
    }

    /// An error about this server.
    pub fn error(&self, problem: impl ToString) -> Error {
        Error::server(self, problem)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let user = self.user.as_ref().map(|user| format!("{user}@")).unwrap_or_default();
        f.write_str(&self.url.as_str().replacen("://", &format!("://{user}"), 1))
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_password_is_read_and_never_shown() {
        for (written, meant) in [
            ("p$w d%1", "p$w d%1"),
            ("p%24w%20d%251", "p$w d%1"),
            ("123/a?b#c@d", "123/a?b#c@d"),
            ("a?b=c", "a?b=c"),
        ] {
            let address =
                Address::parse(&format!("postgres://ann:{written}@db:5/shop?table=a@b")).unwrap();
            assert_eq!(
                (address.password(), address.parameter("table")),
                (Some(meant), Some("a@b"))
            );
            assert_eq!(
                format!("{address} {address:?}"),
                "postgres://ann@db:5/shop postgres://ann@db:5/shop"
            );
        }
    }

    #[test]
    fn a_parameter_that_is_appended_takes_the_place_of_an_earlier_one() {
        let address = Address::parse("postgres://db/shop?sslmode=prefer&sslmode=require").unwrap();
        assert_eq!(address.parameter("sslmode"), Some("require"));
    }

    #[test]
    fn a_mistyped_parameter_is_refused() {
        let address = Address::parse("postgres://db/shop?sslmod=require").unwrap();
        assert!(address.allow_only(&["sslmode"]).unwrap_err().to_string().contains("`sslmode`"));
    }
}
