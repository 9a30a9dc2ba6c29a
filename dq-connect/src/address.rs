//! A server's address, which never shows its password.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use dq_core::{Error, Result};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::location::LocationUrl;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(60);

/// Such as `postgres://user:password@host:5432/database?sslmode=require`.
#[derive(Clone)]
pub struct Address {
    /// Only its scheme and its path are used.
    url: Url,
    /// As they were written, such as `one:5432,two:5433`.
    servers: String,
    user: Option<String>,
    password: Option<String>,
    /// If a name is repeated, the last value is used, as in libpq.
    parameters: BTreeMap<String, String>,
}

/// The value of an environment variable, or `None` if it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn decoded(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| percent_decode_str(text).decode_utf8_lossy().into_owned())
}

/// Whether the `?` at `at` starts the parameters. A URL parser would take any `/`, `?` or `#` in a
/// password for the end of the host, and so let the rest of the password into messages.
fn starts_parameters(text: &str, at: usize) -> bool {
    let before = &text[..at];
    let after = &text[at + 1..];
    let may_be_in_password = before.contains(':')
        && !before.contains('/')
        && after.contains('@')
        && !after.contains("password=");
    let is_of_name = |c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '-');
    !may_be_in_password && after.trim_start_matches(is_of_name).starts_with('=')
}

/// Splits `host:port`. Either part may be empty.
fn host_and_port(server: &str) -> (&str, &str) {
    server.rsplit_once(':').filter(|_| !server.ends_with(']')).unwrap_or((server, ""))
}

impl Address {
    /// Reads an address. Its password may be percent-encoded, or written as it is.
    pub fn parse(text: &str) -> Result<Self> {
        let written = LocationUrl::parse(text.trim());
        let (scheme, rest) =
            written.as_ref().map_or(("", ""), |url| (url.written_scheme(), url.rest()));
        let end = rest.match_indices('?').map(|(at, _)| at).find(|at| starts_parameters(rest, *at));
        let end = end.unwrap_or(rest.len());
        let (login, place) = rest[..end].rsplit_once('@').unwrap_or(("", &rest[..end]));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (servers, path) = place.split_at(place.find('/').unwrap_or(place.len()));
        let is_well_formed = !place.contains(['?', '#'])
            && !servers.contains(char::is_whitespace)
            && servers.split(',').map(host_and_port).all(|(host, port)| {
                (host.starts_with('[') || !host.contains(':'))
                    && (port.is_empty() || port.parse::<u16>().is_ok())
            });
        let url = Url::parse(&format!("{scheme}://server{path}")).ok().filter(|_| is_well_formed);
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
            servers: servers.to_owned(),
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
        // The variable's name is not shown, since a user may have put the password itself there.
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
            // The name is not shown, since it may be the end of a password that contains `&`.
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

    /// How long to wait for the server after the login: `timeout`, or a minute.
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

    /// A name, an IP address, or the folder of a socket. Several have commas between them.
    pub fn host(&self) -> Option<String> {
        let hosts: Vec<_> = self
            .servers
            .split(',')
            .map(|server| host_and_port(server).0.trim_matches(['[', ']']))
            .collect();
        decoded(&hosts.join(","))
    }

    /// The port of each host, with commas between them.
    pub fn port(&self) -> Option<String> {
        let ports: Vec<_> = self.servers.split(',').map(|server| host_and_port(server).1).collect();
        decoded(&ports.join(","))
    }

    /// The database's name.
    pub fn database(&self) -> Option<String> {
        decoded(self.url.path().trim_matches('/'))
    }

    /// The error for a server that did not answer within the `timeout` that `parameter` sets.
    pub fn timed_out(&self, parameter: &str, timeout: Duration) -> Error {
        let seconds = timeout.as_secs();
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
        write!(f, "{}://{user}{}{}", self.scheme(), self.servers, self.url.path())?;
        // These parameters override the host, the port or the database, so they are shown too.
        let overriding = [
            ("host", self.host().is_some()),
            ("port", self.port().is_some()),
            ("hostaddr", true),
            ("dbname", true),
            ("service", true),
        ];
        for (name, _) in overriding.into_iter().filter(|(_, overrides)| *overrides) {
            if let Some(value) = self.parameter(name) {
                write!(f, " ({name} {value})")?;
            }
        }
        Ok(())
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
    fn every_form_of_libpq_is_read() {
        for (written, host, port) in [
            ("postgres://", None, None),
            ("postgres://:5433/shop", None, Some("5433")),
            ("postgres://db?sslmode=require", Some("db"), None),
            ("postgres://db:5?password=a@b", Some("db"), Some("5")),
            ("postgres://[::1]:5,two,[::2]/shop", Some("::1,two,::2"), Some("5,,")),
            ("postgres://%2Frun%2Fpg/shop", Some("/run/pg"), None),
        ] {
            let address = Address::parse(written).unwrap();
            assert_eq!((address.host().as_deref(), address.port().as_deref()), (host, port));
        }
        let refusal = Address::parse("postgres://ann:secret/shop").unwrap_err();
        assert!(!refusal.to_string().contains("secret"));
    }

    #[test]
    fn a_mistyped_parameter_is_refused() {
        let address = Address::parse("postgres://db/shop?sslmod=require").unwrap();
        assert!(address.allow_only(&["sslmode"]).unwrap_err().to_string().contains("`sslmode`"));
    }
}
