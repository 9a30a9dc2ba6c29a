//! One connection, in a transaction that cannot write.

use dq_connect::Address;
use dq_core::Result;
use mysql::Conn;
use mysql::prelude::Queryable;

use super::error::translated;
use super::login::log_in;
use super::quote::literal;

/// A server's `sql_select_limit` would silently truncate a result, and its `net_write_timeout`
/// would abort one that dq reads slowly.
const SETTINGS: [&str; 4] = [
    "SET NAMES utf8mb4",
    "SET sql_select_limit = 18446744073709551615, net_write_timeout = 3600",
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    "SET SESSION TRANSACTION READ ONLY",
];

/// The error for a statement that needs an administrator.
const ACCESS_DENIED: u16 = 1227;

pub(super) struct Session {
    pub(super) connection: Conn,
    pub(super) address: Address,
}

impl Session {
    pub(super) fn begin(address: &Address) -> Result<Self> {
        let mut session = Self { connection: log_in(address)?, address: address.clone() };
        session.attempt(|connection| {
            SETTINGS.iter().try_for_each(|statement| connection.query_drop(statement))?;
            if let Some(zone) = address.parameter("time_zone") {
                connection.query_drop(format!("SET time_zone = {}", literal(zone)))?;
            }
            // In MySQL only administrators may set this. `refuse_if_truncated` notices lost
            // warnings.
            match connection.query_drop("SET max_error_count = 65535") {
                Err(mysql::Error::MySqlError(server_error))
                    if server_error.code == ACCESS_DENIED =>
                {
                    Ok(())
                }
                outcome => outcome,
            }
        })?;
        session.start_transaction()?;
        Ok(session)
    }

    /// The first read takes the snapshot, after it has locked its tables. A snapshot taken here
    /// could miss a load that the read then waits for.
    pub(super) fn start_transaction(&mut self) -> Result<()> {
        self.attempt(|connection| connection.query_drop("START TRANSACTION"))
    }

    /// Fails if the server truncated a result or a value, which it reports only as a warning.
    pub(super) fn refuse_if_truncated(&mut self) -> Result<()> {
        /// `group_concat_max_len`, `max_allowed_packet`, and MariaDB's limits on rows and on recursion.
        const TRUNCATIONS: [u16; 3] = [1260, 1301, 1931];
        let raised = self.connection.warnings();
        if raised == 0 {
            return Ok(());
        }
        let listed: Vec<(String, u16, String)> =
            self.attempt(|connection| connection.query("SHOW WARNINGS"))?;
        let cut = listed.iter().find(|(_, code, message)| {
            TRUNCATIONS.contains(code) || message.contains("may be incomplete")
        });
        if let Some((.., message)) = cut {
            return Err(self.address.error(format!("the server cut its answer short: {message}")));
        }
        if listed.len() < raised.into() || raised == u16::MAX {
            // The text of a warning may quote a cell.
            let first = listed.first().map(|(_, code, _)| format!(" (the first has code {code})"));
            return Err(self.address.error(format!(
                "the server raised more warnings than the {} that it lists{}, and the others may say that it cut its answer short; \
                 change the query so that it raises fewer, or have `max_error_count` raised",
                listed.len(),
                first.unwrap_or_default()
            )));
        }
        Ok(())
    }

    pub(super) fn attempt<T>(
        &mut self,
        request: impl FnOnce(&mut Conn) -> mysql::Result<T>,
    ) -> Result<T> {
        request(&mut self.connection).map_err(|error| translated(&self.address, error))
    }
}
