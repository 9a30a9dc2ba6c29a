//! What only dq's own crates use. It exposes the types of drivers, so the crate root re-exports it
//! hidden, and it may change in any release.

pub use crate::address::variable;
#[cfg(feature = "tls")]
pub use crate::cryptography::install_cryptography;
#[cfg(all(feature = "mysql", unix))]
pub use crate::mysql_tunnel::MysqlTunnel;
#[cfg(feature = "postgres")]
pub use crate::postgres::{Endpoint, Postgres};
