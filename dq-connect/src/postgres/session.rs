//! One session, whose every request has a timeout.

use std::sync::Arc;
use std::time::Duration;

use dq_core::{Error, Result};
use tokio::runtime::Runtime;
use tokio_postgres::Client;

use super::error::translated;
use super::login::{Login, within};
use super::settings::{Server, Settings};
use crate::address::{Address, variable};

/// How long to spend on cancelling a query that has timed out.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(1);

/// One session. What its address leaves out comes from libpq's files and `PG*` variables.
pub struct Postgres {
    client: Client,
    runtime: Runtime,
    endpoint: Endpoint,
    timeout: Duration,
}

/// The server that a session reached, out of all that its address lists.
#[derive(Clone)]
pub struct Endpoint {
    address: Address,
    settings: Arc<Settings>,
    server: Server,
}

impl Endpoint {
    /// Logs in to the same server again.
    pub fn connect(&self) -> Result<Postgres> {
        Postgres::log_in(&self.address, &self.settings, std::slice::from_ref(&self.server))
    }

    /// How long a login may take.
    pub fn connect_timeout(&self) -> Duration {
        self.settings.connect_timeout
    }
}

impl Postgres {
    /// Logs in.
    pub fn connect(address: &Address) -> Result<Self> {
        let settings = Arc::new(Settings::of(address, &variable)?);
        Self::log_in(address, &settings, &settings.servers)
    }

    fn log_in(address: &Address, settings: &Arc<Settings>, servers: &[Server]) -> Result<Self> {
        let timeout = address.timeout()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::io("start a connection", error))?;
        let (client, server) = Login { runtime: &runtime, settings, address }.first_of(servers)?;
        let endpoint = Endpoint {
            address: address.clone(),
            settings: settings.clone(),
            server: server.clone(),
        };
        Ok(Self { client, runtime, endpoint, timeout })
    }

    /// The server that this session is with.
    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// The driver's client, whose futures are for [`wait`](Self::wait).
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Runs `request` to its end, or to the timeout.
    pub fn wait<T>(
        &self,
        request: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        self.wait_at_most(self.timeout, request)
    }

    /// Runs `request` to its end, or until `timeout` has passed.
    pub fn wait_at_most<T>(
        &self,
        timeout: Duration,
        request: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        let Endpoint { address, settings, .. } = &self.endpoint;
        let Some(outcome) = within(&self.runtime, timeout, request) else {
            // A busy server does not notice a closed connection, so the query is cancelled.
            let token = self.client.cancel_token();
            _ = within(&self.runtime, CANCEL_TIMEOUT, token.cancel_query(settings.tls.clone()));
            return Err(address.timed_out("timeout", timeout));
        };
        outcome.map_err(|error| translated(address, &error))
    }

    /// Runs statements that take no parameters and give no rows.
    pub fn run(&self, statements: &str) -> Result<()> {
        self.wait(self.client.batch_execute(statements))
    }
}
