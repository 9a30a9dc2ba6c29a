//! A connection to PostgreSQL that is set up as libpq would, and blocks no longer than its timeout.

mod encryption;
mod error;
mod login;
mod parameters;
mod password_file;
mod service_file;
mod session;
mod settings;

pub use self::session::{Endpoint, Postgres};
