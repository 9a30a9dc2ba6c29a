//! The jobs as a Rust program calls them.

mod runtime;
mod validation;
