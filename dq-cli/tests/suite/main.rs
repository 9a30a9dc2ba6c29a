//! Tests of the whole product. They are one program, since each takes a while to link.

mod command;
mod csv_files;
mod docs;
mod drift;
mod history;
mod laws;
mod metrics;
mod profiles;
mod properties;
mod quarantine;
mod servers;
mod states;
mod stores;
mod suggestions;
mod suite_files;
mod support;
mod tables;
mod two_tables;
