//! Trying an address's servers in turn, with and without TLS, until a login succeeds.

use std::error::Error as _;
use std::time::Duration;

use dq_core::Result;
use tokio::runtime::Runtime;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, SimpleQueryMessage};

use super::encryption::Mode;
use super::error::described;
use super::settings::{Server, Settings};
use crate::address::Address;

const KIND: &str = "SELECT pg_is_in_recovery(), current_setting('transaction_read_only')::bool";

pub(super) struct Login<'a> {
    pub(super) runtime: &'a Runtime,
    pub(super) settings: &'a Settings,
    pub(super) address: &'a Address,
}

struct Failure {
    problem: String,
    /// A server that is reached and refuses the login ends the search.
    is_final: bool,
}

impl Login<'_> {
    /// Logs in to the first of `servers` that answers and is of the wanted kind.
    pub(super) fn first_of<'s>(&self, servers: &'s [Server]) -> Result<(Client, &'s Server)> {
        let kinds = match &self.settings.target_session_attrs {
            &"prefer-standby" => &["standby", "any"],
            kind => std::slice::from_ref(kind),
        };
        let mut problems = Vec::new();
        'search: for kind in kinds {
            problems.clear();
            for server in servers {
                let timeout = self.settings.connect_timeout;
                let failure = match within(self.runtime, timeout, self.log_in(server, kind)) {
                    Some(Ok(client)) => return Ok((client, server)),
                    Some(Err(failure)) => failure,
                    None if servers.len() == 1 => {
                        return Err(self.address.timed_out("connect_timeout", timeout));
                    }
                    None => Failure {
                        problem: "the server did not answer within `connect_timeout`".into(),
                        is_final: false,
                    },
                };
                problems.push(match self.address.host() {
                    Some(_) if servers.len() == 1 => failure.problem,
                    _ => format!("{}: {}", server.name, failure.problem),
                });
                if failure.is_final && !server.is_implicit {
                    break 'search;
                }
            }
        }
        problems.extend(self.settings.password_note.clone());
        Err(self.address.error(problems.join("; ")))
    }

    async fn log_in(&self, server: &Server, kind: &str) -> Result<Client, Failure> {
        let client = self.negotiate(server).await?;
        let skipped = |problem| Failure { problem, is_final: false };
        match is_of_kind(&client, kind).await {
            Ok(true) => Ok(client),
            Ok(false) => {
                Err(skipped(format!("the server is not `{kind}`, as `target_session_attrs` asks")))
            }
            Err(error) => Err(skipped(described(&error))),
        }
    }

    /// With `prefer` and `allow`, retries with the other TLS mode if the server rejects the first.
    /// Unlike libpq, it never resends in plain text a password that was refused under TLS.
    async fn negotiate(&self, server: &Server) -> Result<Client, Failure> {
        let first = match server.mode {
            Mode::Disable | Mode::Allow => SslMode::Disable,
            Mode::Prefer => SslMode::Prefer,
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => SslMode::Require,
        };
        let error = match self.connect(server, first).await {
            Ok(client) => return Ok(client),
            Err(error) => error,
        };
        let has_no_rule = error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION);
        let (second, how) = match server.mode {
            Mode::Prefer if has_no_rule || is_of_tls(&error) => (SslMode::Disable, "without"),
            Mode::Allow if error.code().is_some() => (SslMode::Require, "with"),
            _ => return Err(failure(&error)),
        };
        self.connect(server, second).await.map_err(|second| {
            let first = described(&error);
            let mut failure = failure(&second);
            if failure.problem != first {
                failure.problem = format!("{first}; and {how} TLS: {}", failure.problem);
            }
            failure
        })
    }

    async fn connect(
        &self,
        server: &Server,
        mode: SslMode,
    ) -> Result<Client, tokio_postgres::Error> {
        let mut config = server.config.clone();
        let (client, connection) = config.ssl_mode(mode).connect(self.settings.tls.clone()).await?;
        self.runtime.spawn(connection);
        Ok(client)
    }
}

fn failure(error: &tokio_postgres::Error) -> Failure {
    // The driver has no error kind for this, so its message is matched.
    let is_unreachable = error.to_string().contains("error connecting");
    let is_starting = error.code() == Some(&SqlState::CANNOT_CONNECT_NOW);
    Failure { problem: described(error), is_final: !is_unreachable && !is_starting }
}

/// Whether TLS caused the error. The driver has no error kind for a failed handshake, so its
/// message is matched. Under TLS 1.3, a rejected client sees a read error instead.
fn is_of_tls(error: &tokio_postgres::Error) -> bool {
    let of_reading = error.source().and_then(|cause| cause.downcast_ref::<std::io::Error>());
    error.to_string().contains("TLS handshake")
        || of_reading
            .and_then(|error| error.get_ref())
            .is_some_and(|cause| cause.is::<rustls::Error>())
}

async fn is_of_kind(client: &Client, kind: &str) -> Result<bool, tokio_postgres::Error> {
    let (column, wanted) = match kind {
        "standby" => (0, "t"),
        "primary" => (0, "f"),
        "read-only" => (1, "t"),
        "read-write" => (1, "f"),
        _ => return Ok(true),
    };
    Ok(client.simple_query(KIND).await?.iter().any(|message| {
        matches!(message, SimpleQueryMessage::Row(row) if row.try_get(column).ok().flatten() == Some(wanted))
    }))
}

/// Runs `request`, or gives `None` once the time is up.
pub(super) fn within<F: Future>(
    runtime: &Runtime,
    timeout: Duration,
    request: F,
) -> Option<F::Output> {
    runtime.block_on(async { tokio::time::timeout(timeout, request).await }).ok()
}
