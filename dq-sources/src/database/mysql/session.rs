//! One connection, in a transaction that cannot write.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::mpsc;

use dq_connect::{Address, variable};
use dq_core::{Error, Result};
use mysql::prelude::Queryable;
use mysql::{Conn, DriverError, OptsBuilder, SslOpts};

const PARAMETERS: [&str; 4] = ["ssl_mode", "ssl_ca", "socket", "charset"];
const SSL_MODES: [&str; 5] = ["disabled", "preferred", "required", "verify_ca", "verify_identity"];

/// A server's own `sql_select_limit` would cut an answer short in silence, and its
/// `net_write_timeout` end one that dq is slow to take.
const BEGIN: [&str; 5] = [
    "SET NAMES utf8mb4",
    "SET time_zone = '+00:00', sql_select_limit = 18446744073709551615, net_write_timeout = 3600, max_error_count = 65535",
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    "SET SESSION TRANSACTION READ ONLY",
    "START TRANSACTION WITH CONSISTENT SNAPSHOT",
];

pub(super) struct Session {
    pub(super) connection: Conn,
    pub(super) address: Address,
}

impl Session {
    pub(super) fn begin(address: &Address) -> Result<Self> {
        address.allow_only(&PARAMETERS)?;
        dq_connect::install_cryptography();
        let (patience, timeout) = (address.connect_timeout()?, address.timeout()?);
        let options = OptsBuilder::new()
            .ip_or_hostname(
                address.host().or_else(|| variable("MYSQL_HOST")).or(Some("localhost".into())),
            )
            .tcp_port(
                address.port().or_else(|| variable("MYSQL_TCP_PORT")?.parse().ok()).unwrap_or(3306),
            )
            .socket(address.parameter("socket"))
            .prefer_socket(false)
            .user(address.user())
            .pass(address.password().map(str::to_owned).or_else(|| variable("MYSQL_PWD")))
            .db_name(address.database())
            .tcp_connect_timeout(Some(patience))
            .read_timeout(Some(timeout))
            .write_timeout(Some(timeout));

        let authority = address.parameter("ssl_ca").map(PathBuf::from);
        let mode = address.parameter("ssl_mode").map(|mode| mode.to_lowercase().replace('-', "_"));
        let mode =
            mode.unwrap_or(if authority.is_some() { "verify_ca" } else { "preferred" }.into());
        let checked = SslOpts::default().with_root_cert_path(authority.clone());
        let tls = match mode.as_str() {
            "disabled" => None,
            "preferred" | "required" if authority.is_none() => Some(
                checked
                    .with_danger_accept_invalid_certs(true)
                    .with_danger_skip_domain_validation(true),
            ),
            "preferred" | "required" | "verify_ca" => {
                Some(checked.with_danger_skip_domain_validation(true))
            }
            "verify_identity" => Some(checked),
            other => return Err(address.error(Error::unknown("ssl_mode", other, SSL_MODES))),
        };
        let log_in = move || match Conn::new(options.clone().ssl_opts(tls)) {
            Err(mysql::Error::DriverError(DriverError::TlsNotSupported)) if mode == "preferred" => {
                Conn::new(options)
            }
            outcome => outcome,
        };

        // The driver's own limit ends once the server has accepted the connection.
        let (sender, outcome) = mpsc::channel();
        std::thread::Builder::new()
            .spawn(move || drop(sender.send(log_in())))
            .map_err(|error| Error::io("start a thread", error))?;
        let connection = outcome
            .recv_timeout(patience)
            .map_err(|_| address.silent("connect_timeout", patience))?;
        let mut session = Self {
            connection: connection.map_err(|error| explained(address, error))?,
            address: address.clone(),
        };
        session.attempt(|connection| {
            BEGIN.iter().try_for_each(|statement| connection.query_drop(statement))
        })?;
        Ok(session)
    }

    /// A server that cuts an answer or a value short at one of its limits says so only in a warning.
    pub(super) fn refuse_if_cut(&mut self) -> Result<()> {
        /// `group_concat_max_len`, `max_allowed_packet`, and MariaDB's limits on rows and on recursion.
        const CUTS: [u16; 3] = [1260, 1301, 1931];
        if self.connection.warnings() == 0 {
            return Ok(());
        }
        let warnings: Vec<(String, u16, String)> =
            self.attempt(|connection| connection.query("SHOW WARNINGS"))?;
        match warnings
            .into_iter()
            .find(|(_, code, message)| CUTS.contains(code) || message.contains("may be incomplete"))
        {
            Some((.., message)) => {
                Err(self.address.error(format!("the server cut its answer short: {message}")))
            }
            None => Ok(()),
        }
    }

    pub(super) fn attempt<T>(
        &mut self,
        request: impl FnOnce(&mut Conn) -> mysql::Result<T>,
    ) -> Result<T> {
        request(&mut self.connection).map_err(|error| explained(&self.address, error))
    }
}

pub(super) fn explained(address: &Address, error: mysql::Error) -> Error {
    let of_network = match &error {
        mysql::Error::IoError(error) => Some(error),
        mysql::Error::CodecError(error) => {
            std::error::Error::source(error).and_then(|cause| cause.downcast_ref())
        }
        _ => None,
    };
    match (of_network.map(|error| (error.kind(), error)), &error) {
        (Some((ErrorKind::WouldBlock | ErrorKind::TimedOut, _)), _) => {
            address.silent("timeout", address.timeout().unwrap_or_default())
        }
        (Some((ErrorKind::InvalidData, cause)), _) => {
            address.error(format!("cannot set up TLS: {cause}"))
        }
        (Some(_), _) | (_, mysql::Error::CodecError(_)) => address.error("the connection was lost"),
        (_, mysql::Error::MySqlError(refusal)) => address.error(&refusal.message),
        (_, mysql::Error::DriverError(DriverError::TlsNotSupported)) => {
            address.error("the server offers no TLS, which `ssl_mode` asks for")
        }
        (_, mysql::Error::DriverError(cause)) => address.error(cause),
        (_, other) => address.error(other),
    }
}
