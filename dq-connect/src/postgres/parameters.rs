//! libpq's parameters. Each comes from the address, or else the service file, or else its variable.

use std::collections::BTreeMap;
use std::path::PathBuf;

use dq_core::{Error, Result};

use super::service_file;
use crate::address::Address;

/// Each parameter, with its environment variable if it has one.
///
/// Some are accepted and never read, because they make no difference here: the encoding is always
/// UTF-8, TLS is never compressed or logged, and encrypted keys, GSSAPI and OAuth are refused.
const PARAMETERS: [(&str, &str); 52] = [
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("client_encoding", "PGCLIENTENCODING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("dbname", "PGDATABASE"),
    ("fallback_application_name", ""),
    ("gssdelegation", "PGGSSDELEGATION"),
    ("gssencmode", "PGGSSENCMODE"),
    ("gsslib", "PGGSSLIB"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("keepalives", ""),
    ("keepalives_count", ""),
    ("keepalives_idle", ""),
    ("keepalives_interval", ""),
    ("krbsrvname", "PGKRBSRVNAME"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("max_protocol_version", "PGMAXPROTOCOLVERSION"),
    ("min_protocol_version", "PGMINPROTOCOLVERSION"),
    ("oauth_client_id", ""),
    ("oauth_client_secret", ""),
    ("oauth_issuer", ""),
    ("oauth_scope", ""),
    ("options", "PGOPTIONS"),
    ("passfile", "PGPASSFILE"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("replication", ""),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("requiressl", "PGREQUIRESSL"),
    ("scram_client_key", ""),
    ("scram_server_key", ""),
    ("service", "PGSERVICE"),
    ("ssl", ""),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("sslcert", "PGSSLCERT"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslcompression", "PGSSLCOMPRESSION"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslkey", "PGSSLKEY"),
    ("sslkeylogfile", ""),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslpassword", ""),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslsni", "PGSSLSNI"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("tcp_user_timeout", ""),
    ("user", "PGUSER"),
];

/// Where Debian's libpq looks for the service file of the whole system.
const SYSTEM_FOLDER: &str = "/etc/postgresql-common";

/// Gives an environment variable, unless it is empty.
pub(super) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Where a value came from, in the order of precedence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    Address,
    Service,
    Variable(&'static str),
}

pub(super) struct Parameters<'a> {
    address: &'a Address,
    values: BTreeMap<&'static str, (String, Origin)>,
    home: Option<PathBuf>,
}

impl<'a> Parameters<'a> {
    pub(super) fn gather(address: &'a Address, environment: Environment) -> Result<Self> {
        let names = PARAMETERS.map(|(name, _)| name);
        address.allow_only(&names)?;
        let home = environment("HOME").map(PathBuf::from).or_else(std::env::home_dir);
        let mut parameters = Self { address, values: BTreeMap::new(), home };

        for name in names {
            parameters.set_if_absent(
                name,
                address.parameter(name).map(str::to_owned),
                Origin::Address,
            );
        }
        parameters.set_if_absent("host", address.host(), Origin::Address);
        parameters.set_if_absent("port", address.port(), Origin::Address);
        parameters.set_if_absent("dbname", address.database(), Origin::Address);
        parameters.set_if_absent("user", address.user().map(str::to_owned), Origin::Address);
        parameters.set_if_absent(
            "password",
            address.password().map(str::to_owned),
            Origin::Address,
        );

        parameters.set_if_absent(
            "service",
            environment("PGSERVICE"),
            Origin::Variable("PGSERVICE"),
        );
        if let Some(service) = parameters.get("service") {
            let own = environment("PGSERVICEFILE").map(PathBuf::from);
            let own =
                own.or_else(|| parameters.in_home(".pg_service.conf").filter(|file| file.exists()));
            let folder = environment("PGSYSCONFDIR").unwrap_or(SYSTEM_FOLDER.into());
            let shared = Some(PathBuf::from(folder).join("pg_service.conf"));
            let files = own.into_iter().chain(shared.filter(|file| file.exists()));
            let found = service_file::find(service, files, &names);
            for (name, value) in found.map_err(|problem| address.error(problem))? {
                parameters.set_if_absent(name, Some(value), Origin::Service);
            }
        }

        for (name, variable) in PARAMETERS.into_iter().filter(|(_, variable)| !variable.is_empty())
        {
            parameters.set_if_absent(name, environment(variable), Origin::Variable(variable));
        }
        Ok(parameters)
    }

    /// Origins are tried in order of precedence, so the first value wins.
    fn set_if_absent(&mut self, name: &'static str, value: Option<String>, origin: Origin) {
        if let Some(value) = value {
            self.values.entry(name).or_insert((value, origin));
        }
    }

    /// The value of a parameter. An empty one counts as unset.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(|(value, _)| value.as_str()).filter(|value| !value.is_empty())
    }

    pub(super) fn origin(&self, name: &str) -> Option<Origin> {
        self.values.get(name).map(|(_, origin)| *origin)
    }

    /// The value, which must be one of `choices`. An empty value is an error.
    pub(super) fn choice(
        &self,
        name: &str,
        choices: &[&'static str],
    ) -> Result<Option<&'static str>> {
        let Some((value, _)) = self.values.get(name) else { return Ok(None) };
        let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(value));
        let unknown = || self.invalid(name, &format!("must be one of {}", choices.join(", ")));
        choice.map(|choice| Some(*choice)).ok_or_else(unknown)
    }

    /// The value as a whole number, or `None` if it is zero or less.
    pub(super) fn positive(&self, name: &str) -> Result<Option<u32>> {
        let number = self.get(name).map(|text| text.trim().parse::<i32>()).transpose();
        let number = number.map_err(|_| self.invalid(name, "needs a whole number"))?;
        Ok(number.filter(|number| *number > 0).map(i32::cast_unsigned))
    }

    /// The file that the parameter names, or else `default` in the home folder if it is there.
    pub(super) fn file(&self, name: &str, default: &str) -> Option<PathBuf> {
        let named = self.get(name).map(PathBuf::from);
        named.or_else(|| self.in_home(default).filter(|file| file.exists()))
    }

    fn in_home(&self, path: &str) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(path))
    }

    /// An error that names the parameter where it was set, but not its value.
    pub(super) fn invalid(&self, name: &str, problem: &str) -> Error {
        self.error(match self.origin(name) {
            Some(Origin::Variable(variable)) => format!("`{variable}` (`{name}`) {problem}"),
            Some(Origin::Service) => format!("`{name}` in the service file {problem}"),
            Some(Origin::Address) | None => format!("`{name}` {problem}"),
        })
    }

    /// The error for a security setting that dq does not support, and so must not ignore.
    pub(super) fn unsupported(&self, name: &str, what: &str) -> Error {
        self.invalid(
            name,
            &format!("asks for {what}, which dq lacks; remove it to connect without"),
        )
    }

    pub(super) fn error(&self, problem: impl ToString) -> Error {
        self.address.error(problem)
    }
}
