//! Locations, credentials and connections: what the sources, the repository and the jobs all need
//! to reach a server. It knows nothing of tables.
//!
//! It is for dq's own crates: nothing in it is kept stable from one release to the next.
//!
//! ```
//! let address = dq_connect::Address::parse("postgres://ann:p$w d%1@db.example/shop?sslmode=require")?;
//! assert_eq!(address.password(), Some("p$w d%1"));
//! assert_eq!(address.to_string(), "postgres://ann@db.example/shop");
//! # Ok::<(), dq_core::Error>(())
//! ```

mod address;
#[cfg(feature = "tls")]
mod cryptography;
mod location;
#[cfg(all(feature = "mysql", unix))]
mod mysql_tunnel;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "certificates")]
mod tls;

#[doc(hidden)]
pub use address::{Address, variable};
#[cfg(feature = "tls")]
#[doc(hidden)]
pub use cryptography::install_cryptography;
pub use location::{Location, LocationUrl, Scheme};
#[cfg(all(feature = "mysql", unix))]
#[doc(hidden)]
pub use mysql_tunnel::MysqlTunnel;
#[cfg(feature = "postgres")]
#[doc(hidden)]
pub use postgres::{Endpoint, Postgres};
