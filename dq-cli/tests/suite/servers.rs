//! The servers that `.ci/servers` starts. Tests that need one are ignored unless they are asked for.

use dq_connect::{Address, Postgres};

/// It is in every server's address.
pub(crate) const PASSWORD: &str = "p$w d%1";

pub(crate) fn setting(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set; run `source .ci/servers` first"))
}

pub(crate) fn run_in_postgres(address: &str, statements: &str) {
    Postgres::connect(&Address::parse(address).unwrap()).unwrap().run(statements).unwrap();
}

/// The address of a new, empty database.
pub(crate) fn postgres(name: &str) -> String {
    let server = setting("DQ_TEST_POSTGRES");
    run_in_postgres(
        &format!("{server}/postgres"),
        &format!("DROP DATABASE IF EXISTS {name} WITH (FORCE)"),
    );
    run_in_postgres(&format!("{server}/postgres"), &format!("CREATE DATABASE {name}"));
    format!("{server}/{name}")
}
