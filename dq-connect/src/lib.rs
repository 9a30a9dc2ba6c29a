//! Addresses of database servers, and the connection to PostgreSQL that both the sources and the
//! repository use. It exists so that neither of those depends on the other.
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
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "postgres")]
mod tls;

pub use address::Address;
#[cfg(feature = "tls")]
pub use cryptography::install_cryptography;
#[cfg(feature = "postgres")]
pub use postgres::Postgres;
