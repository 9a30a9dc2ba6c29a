//! A connection to PostgreSQL that blocks, but never for longer than its timeout.

use std::time::Duration;

use dq_core::{Error, Result};
use tokio::runtime::Runtime;
use tokio_postgres::config::SslMode;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::tls::{self, Proof};
use crate::{Address, variable};

const PARAMETERS: [&str; 6] =
    ["sslmode", "sslrootcert", "host", "port", "options", "application_name"];
const SSL_MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
/// How long a server that has been silent gets to hear that its answer is no longer wanted.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(1);

/// One session. What its address leaves out comes from the usual `PG*` variables.
pub struct Postgres {
    client: Client,
    runtime: Runtime,
    address: Address,
    timeout: Duration,
    tls: MakeRustlsConnect,
}

impl Postgres {
    /// Logs in.
    pub fn connect(address: &Address) -> Result<Self> {
        address.allow_only(&PARAMETERS)?;
        let setting = |name: &str, fallback: &str| {
            address.parameter(name).map(str::to_owned).or_else(|| variable(fallback))
        };
        let mut config = Config::new();
        config.host(
            address.host().or_else(|| setting("host", "PGHOST")).unwrap_or("localhost".into()),
        );
        let port = address.port().map(Ok).or_else(|| Some(setting("port", "PGPORT")?.parse()));
        config
            .port(port.unwrap_or(Ok(5432)).map_err(|_| address.error("the port is not a number"))?);
        config.application_name(setting("application_name", "PGAPPNAME").unwrap_or("dq".into()));
        address
            .user()
            .map(str::to_owned)
            .or_else(|| variable("PGUSER"))
            .map(|user| config.user(user));
        address
            .password()
            .map(str::to_owned)
            .or_else(|| variable("PGPASSWORD"))
            .map(|password| config.password(password));
        address.database().or_else(|| variable("PGDATABASE")).map(|name| config.dbname(name));
        setting("options", "PGOPTIONS").map(|options| config.options(options));

        let roots = setting("sslrootcert", "PGSSLROOTCERT");
        let (mode, proof) = match setting("sslmode", "PGSSLMODE").as_deref().unwrap_or("prefer") {
            "disable" => (SslMode::Disable, Proof::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, Proof::Nothing),
            // As in libpq, naming an authority is asking for it to be checked.
            "require" if roots.is_none() => (SslMode::Require, Proof::Nothing),
            "require" | "verify-ca" => (SslMode::Require, Proof::Authority),
            "verify-full" => (SslMode::Require, Proof::AuthorityAndName),
            other => return Err(address.error(Error::unknown("sslmode", other, SSL_MODES))),
        };
        let tls = MakeRustlsConnect::new(
            tls::config(proof, roots.as_deref()).map_err(|problem| address.error(problem))?,
        );

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::io("start a connection", error))?;
        let patience = match variable("PGCONNECT_TIMEOUT").and_then(|seconds| seconds.parse().ok())
        {
            Some(seconds @ 1..) if address.parameter("connect_timeout").is_none() => {
                Duration::from_secs(seconds)
            }
            _ => address.connect_timeout()?,
        };
        let login = config.ssl_mode(mode).connect(tls.clone());
        let (client, connection) = within(&runtime, patience, login)
            .ok_or_else(|| address.silent("connect_timeout", patience))?
            .map_err(|error| explained(address, &error))?;
        runtime.spawn(connection);
        Ok(Self { client, runtime, address: address.clone(), timeout: address.timeout()?, tls })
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
        let Some(outcome) = within(&self.runtime, self.timeout, request) else {
            // A busy server does not notice that a connection has closed, and would work on.
            let token = self.client.cancel_token();
            _ = within(&self.runtime, CANCEL_TIMEOUT, token.cancel_query(self.tls.clone()));
            return Err(self.address.silent("timeout", self.timeout));
        };
        outcome.map_err(|error| explained(&self.address, &error))
    }

    /// Runs statements that take no parameters and give no rows.
    pub fn run(&self, statements: &str) -> Result<()> {
        self.wait(self.client.batch_execute(statements))
    }
}

fn within<F: Future>(runtime: &Runtime, patience: Duration, request: F) -> Option<F::Output> {
    runtime.block_on(async { tokio::time::timeout(patience, request).await }).ok()
}

fn explained(address: &Address, error: &tokio_postgres::Error) -> Error {
    address.error(match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(refusal), _) => refusal.message().to_owned(),
        _ if error.is_closed() => "the connection was lost".to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    })
}
