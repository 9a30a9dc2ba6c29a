//! Reaching the server, with as much TLS as `ssl_mode` asks for.

use std::path::Path;
use std::sync::mpsc;

use dq_connect::{Address, variable};
use dq_core::{Error, Result};
use mysql::{Conn, DriverError, OptsBuilder, SslOpts};

use super::error::translated;

const PARAMETERS: [&str; 5] = ["ssl_mode", "ssl_ca", "socket", "charset", "time_zone"];
const SSL_MODES: [&str; 5] = ["disabled", "preferred", "required", "verify_ca", "verify_identity"];

pub(super) fn log_in(address: &Address) -> Result<Conn> {
    address.allow_only(&PARAMETERS)?;
    dq_connect::install_cryptography();
    let host = address.host().or_else(|| variable("MYSQL_HOST")).unwrap_or("localhost".into());
    let port =
        address.port().or_else(|| variable("MYSQL_TCP_PORT")).map_or(Ok(3306), |port| port.parse());
    let port = port.map_err(|_| address.error("the port is not a number"))?;
    let socket = address.parameter("socket");
    let options = OptsBuilder::new()
        .ip_or_hostname(Some(&host))
        .tcp_port(port)
        .socket(socket)
        .prefer_socket(false)
        .user(address.user())
        .pass(address.password().map(str::to_owned).or_else(|| variable("MYSQL_PWD")))
        .db_name(address.database())
        .tcp_connect_timeout(Some(address.connect_timeout()?))
        .read_timeout(Some(address.timeout()?))
        .write_timeout(Some(address.timeout()?));

    let mode = address.parameter("ssl_mode").map(|mode| mode.to_lowercase().replace('-', "_"));
    let mode = mode.as_deref().unwrap_or("preferred");
    if !SSL_MODES.contains(&mode) {
        return Err(address.error(Error::unknown("ssl_mode", mode, SSL_MODES)));
    }
    let unchecked = SslOpts::default()
        .with_danger_accept_invalid_certs(true)
        .with_danger_skip_domain_validation(true);
    match (mode, address.parameter("ssl_ca")) {
        _ if mode == "disabled" || socket.is_some() => with_timeout(address, || Conn::new(options)),
        // `ssl_ca` turns verification on, whatever the mode.
        (_, Some(file)) => {
            connect_with_ca(Path::new(file), mode == "verify_identity", address, (&host, port), options)
        }
        ("verify_ca", None) => Err(address.error(
            "`ssl_mode` is verify_ca, which needs an authority; name its certificate with `ssl_ca`, or use verify_identity",
        )),
        ("verify_identity", None) => with_timeout(address, || Conn::new(options.ssl_opts(SslOpts::default()))),
        ("required", None) => with_timeout(address, || Conn::new(options.ssl_opts(unchecked))),
        (_, None) => with_timeout(address, || match Conn::new(options.clone().ssl_opts(unchecked)) {
            Err(mysql::Error::DriverError(DriverError::TlsNotSupported)) => Conn::new(options),
            outcome => outcome,
        }),
    }
}

/// Limits the whole login. The driver's own timeout covers only the TCP connection.
fn with_timeout(
    address: &Address,
    connect: impl FnOnce() -> mysql::Result<Conn> + Send + 'static,
) -> Result<Conn> {
    let timeout = address.connect_timeout()?;
    let (sender, outcome) = mpsc::channel();
    std::thread::Builder::new()
        .spawn(move || drop(sender.send(connect())))
        .map_err(|error| Error::io("start a thread", error))?;
    outcome
        .recv_timeout(timeout)
        .map_err(|_| address.timed_out("connect_timeout", timeout))?
        .map_err(|error| translated(address, error))
}

#[cfg(unix)]
fn connect_with_ca(
    authorities: &Path,
    checks_name: bool,
    address: &Address,
    server: (&str, u16),
    options: OptsBuilder,
) -> Result<Conn> {
    let tunnel = dq_connect::MysqlTunnel::open(address, server, authorities, checks_name)?;
    let options = options.socket(Some(tunnel.socket().to_string_lossy()));
    with_timeout(address, || Conn::new(options)).map_err(|error| match tunnel.failure() {
        Some(cause) => address.error(format!("cannot set up TLS: {cause}")),
        None => error,
    })
}

#[cfg(not(unix))]
fn connect_with_ca(
    _: &Path,
    _: bool,
    address: &Address,
    _: (&str, u16),
    _: OptsBuilder,
) -> Result<Conn> {
    Err(address.error("`ssl_ca` is not supported on this operating system"))
}
