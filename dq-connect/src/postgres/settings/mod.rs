//! Which servers an address leads to, and how to log in to each.

use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use dq_core::Result;
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, LoadBalanceHosts, SslNegotiation};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::encryption::{self, Mode};
use super::parameters::{Environment, Parameters};
use super::password_file;
use crate::address::Address;

const DEFAULT_PORT: u16 = 5432;
const SOCKET_FOLDER: &str = if cfg!(target_os = "linux") { "/var/run/postgresql" } else { "/tmp" };
/// Used where libpq would wait for ever.
const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);

/// It does not implement `Debug`, because it holds passwords.
pub(super) struct Settings {
    /// In the order in which they are tried.
    pub(super) servers: Vec<Server>,
    pub(super) tls: MakeRustlsConnect,
    pub(super) connect_timeout: Duration,
    /// The kind of server that is wanted, such as `primary`.
    pub(super) target_session_attrs: &'static str,
    /// Why the password file was not used.
    pub(super) password_note: Option<String>,
}

#[derive(Clone)]
pub(super) struct Server {
    /// Such as `db.example:5432`.
    pub(super) name: String,
    pub(super) config: Config,
    pub(super) mode: Mode,
    /// Whether the user named no host, so that the next one is tried even if this refuses the
    /// login.
    pub(super) is_implicit: bool,
}

struct HostPort {
    host: String,
    ip: Option<IpAddr>,
    port: u16,
    is_implicit: bool,
}

impl HostPort {
    fn is_socket(&self) -> bool {
        self.ip.is_none() && self.host.starts_with('/')
    }
}

impl Settings {
    pub(super) fn of(address: &Address, environment: Environment) -> Result<Self> {
        let parameters = Parameters::gather(address, environment)?;
        refuse_unsupported(&parameters)?;
        let places = places(&parameters)?;
        let mode = encryption::mode(&parameters)?;
        if places.iter().any(HostPort::is_socket) && parameters.get("requirepeer").is_some() {
            return Err(parameters.unsupported("requirepeer", "a check of the socket's owner"));
        }
        // As in libpq, a socket is never encrypted.
        let mode_at = |place: &HostPort| if place.is_socket() { Mode::Disable } else { mode };

        let user = parameters.get("user").map(str::to_owned).or_else(|| whoami::username().ok());
        let user = user.ok_or_else(|| address.error("the address needs a user"))?;
        let database = parameters.get("dbname").unwrap_or(&user);
        let password = parameters.get("password");
        let file = parameters.file("passfile", ".pgpass").filter(|_| password.is_none());
        let passwords = file.map(|file| password_file::read(&file)).transpose();

        let mut servers = Vec::new();
        for place in &places {
            let mut config = driver_config(&parameters, mode_at(place))?;
            config.user(&user).dbname(database).host(&place.host).port(place.port);
            if let Some(ip) = place.ip {
                config.hostaddr(ip);
            }
            let in_file = || {
                let host = if place.host == SOCKET_FOLDER { "localhost" } else { &place.host };
                let wanted = [host, &place.port.to_string(), database, &user];
                password_file::find(passwords.as_ref().ok()?.as_ref()?, wanted)
            };
            if let Some(password) = password.map(str::to_owned).or_else(in_file) {
                config.password(password);
            }
            let name = format!("{}:{}", place.host, place.port);
            servers.push(Server {
                name,
                config,
                mode: mode_at(place),
                is_implicit: place.is_implicit,
            });
        }

        let strictest = places.iter().map(mode_at).max().unwrap_or(mode);
        let kinds = ["any", "read-write", "read-only", "primary", "standby", "prefer-standby"];
        Ok(Self {
            servers,
            tls: MakeRustlsConnect::new(encryption::config(&parameters, strictest)?),
            connect_timeout: match parameters.get("connect_timeout") {
                Some(_) => seconds(&parameters, "connect_timeout")?.unwrap_or(YEAR),
                None => address.connect_timeout()?,
            },
            target_session_attrs: parameters
                .choice("target_session_attrs", &kinds)?
                .unwrap_or("any"),
            password_note: passwords.err(),
        })
    }
}

fn refuse_unsupported(parameters: &Parameters) -> Result<()> {
    if parameters.choice("gssencmode", &["disable", "prefer", "require"])? == Some("require") {
        return Err(parameters.unsupported("gssencmode", "GSSAPI encryption"));
    }
    // Each parameter, its harmless values, and what any other value asks for.
    let unsupported: [(&str, &[&str], &str); 5] = [
        ("require_auth", &[], "a check of the method of authentication"),
        ("scram_client_key", &[], "a login with SCRAM keys"),
        ("scram_server_key", &[], "a login with SCRAM keys"),
        ("min_protocol_version", &["3.0"], "a protocol later than 3.0"),
        ("replication", &["0", "false", "no", "off"], "the replication protocol"),
    ];
    for (name, harmless, what) in unsupported {
        if parameters.get(name).is_some_and(|value| !harmless.contains(&value)) {
            return Err(parameters.unsupported(name, what));
        }
    }
    Ok(())
}

fn places(parameters: &Parameters) -> Result<Vec<HostPort>> {
    let list = |name: &str| -> Vec<&str> {
        parameters.get(name).map(|list| list.split(',').collect()).unwrap_or_default()
    };
    let hosts = list("host");
    let ips = list("hostaddr");
    let ports = list("port");
    let count = hosts.len().max(ips.len()).max(1);
    if !hosts.is_empty() && !ips.is_empty() && hosts.len() != ips.len() {
        return Err(parameters.invalid("hostaddr", "needs one IP address for each host"));
    }
    if ports.len() > 1 && ports.len() != count {
        return Err(parameters.invalid("port", "needs one port, or one for each host"));
    }
    let mut order: Vec<_> = (0..count).collect();
    if is_balanced(parameters)? {
        let random = RandomState::new();
        order.sort_by_key(|index| random.hash_one(index));
    }

    let mut places = Vec::new();
    for index in order {
        let port = match ports.get(index).or(ports.first()).map(|port| port.trim()) {
            None | Some("") => DEFAULT_PORT,
            Some(port) => {
                port.parse().map_err(|_| parameters.invalid("port", "is not a port number"))?
            }
        };
        let ip = ips.get(index).filter(|ip| !ip.is_empty()).map(|ip| ip.parse::<IpAddr>());
        let ip =
            ip.transpose().map_err(|_| parameters.invalid("hostaddr", "is not an IP address"))?;
        let mut add = |host: &str, is_implicit| {
            places.push(HostPort { host: host.into(), ip, port, is_implicit })
        };
        match (hosts.get(index).filter(|host| !host.is_empty()), ip) {
            (Some(host), _) if host.starts_with('@') => {
                return Err(
                    parameters.invalid("host", "is an abstract socket, which dq cannot reach")
                );
            }
            (Some(host), _) => add(host, false),
            (None, Some(ip)) => add(&ip.to_string(), false),
            (None, None) => {
                if Path::new(SOCKET_FOLDER).join(format!(".s.PGSQL.{port}")).exists() {
                    add(SOCKET_FOLDER, true);
                }
                add("localhost", false);
            }
        }
    }
    Ok(places)
}

fn is_balanced(parameters: &Parameters) -> Result<bool> {
    Ok(parameters.choice("load_balance_hosts", &["disable", "random"])? == Some("random"))
}

fn seconds(parameters: &Parameters, name: &str) -> Result<Option<Duration>> {
    Ok(parameters.positive(name)?.map(|seconds| Duration::from_secs(seconds.into())))
}

/// The parameters that the driver honours by itself.
fn driver_config(parameters: &Parameters, mode: Mode) -> Result<Config> {
    let mut config = Config::new();
    let name = parameters.get("application_name").or(parameters.get("fallback_application_name"));
    config.application_name(name.unwrap_or("dq"));
    if let Some(options) = parameters.get("options") {
        config.options(options);
    }
    config.channel_binding(
        match parameters.choice("channel_binding", &["disable", "prefer", "require"])? {
            Some("disable") => ChannelBinding::Disable,
            Some("require") => ChannelBinding::Require,
            _ => ChannelBinding::Prefer,
        },
    );
    if parameters.choice("sslnegotiation", &["postgres", "direct"])? == Some("direct") {
        if matches!(mode, Mode::Allow | Mode::Prefer) {
            let problem = "is direct, so `sslmode` must be require or stricter";
            return Err(parameters.invalid("sslnegotiation", problem));
        }
        config.ssl_negotiation(SslNegotiation::Direct);
    }
    if is_balanced(parameters)? {
        config.load_balance_hosts(LoadBalanceHosts::Random);
    }
    config.keepalives(parameters.get("keepalives") != Some("0"));
    if let Some(idle) = seconds(parameters, "keepalives_idle")? {
        config.keepalives_idle(idle);
    }
    if let Some(interval) = seconds(parameters, "keepalives_interval")? {
        config.keepalives_interval(interval);
    }
    if let Some(count) = parameters.positive("keepalives_count")? {
        config.keepalives_retries(count);
    }
    if let Some(milliseconds) = parameters.positive("tcp_user_timeout")? {
        config.tcp_user_timeout(Duration::from_millis(milliseconds.into()));
    }
    Ok(config)
}

#[cfg(test)]
mod tests;
