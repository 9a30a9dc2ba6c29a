//! Locations, credentials and connections: what the sources, the repository and the jobs all need
//! to reach a server. It knows nothing of tables.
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
mod internal;
mod location;
#[cfg(all(feature = "mysql", unix))]
mod mysql_tunnel;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "certificates")]
mod tls;

pub use address::Address;
#[doc(hidden)]
pub use internal::*;
pub use location::{Location, LocationUrl, Scheme};
