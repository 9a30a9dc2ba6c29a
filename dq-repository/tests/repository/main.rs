//! Tests of the stores and of state files. Those that need PostgreSQL are ignored unless they are asked for.

#[cfg(feature = "sqlite")]
mod sqlite;
mod state_files;
mod stores;
