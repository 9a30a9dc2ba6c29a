//! The PostgreSQL server that `.ci/servers` starts. Tests that need it are ignored unless they are asked for.
//!
//! Its addresses log in as `reader`, who may only select. An administrator sets the tables up.

use dq_connect::{Address, LocationUrl, Postgres};

/// The password in the address of every server.
pub const PASSWORD: &str = "p$w d%1";

/// A variable that `.ci/servers` sets.
pub fn setting(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set; run `source .ci/servers` first"))
}

/// `address` with another user.
pub fn as_user(address: &str, user: &str) -> String {
    let url = LocationUrl::parse(address).unwrap();
    format!("{}://{user}:{}", url.written_scheme(), url.rest().split_once(':').unwrap().1)
}

/// The port in `address`.
pub fn port(address: &str) -> u16 {
    Address::parse(address).unwrap().port().unwrap().parse().unwrap()
}

/// A connection to the database at `address` that may do anything.
pub fn postgres_administrator(address: &str) -> Postgres {
    Postgres::connect(&Address::parse(&as_user(address, "dq")).unwrap()).unwrap()
}

/// Runs `statements` as the administrator.
pub fn run_in_postgres(address: &str, statements: &str) {
    postgres_administrator(address).run(statements).unwrap();
}

/// The address of a new, empty database.
pub fn postgres(name: &str) -> String {
    let server = setting("DQ_TEST_POSTGRES");
    let administrator = postgres_administrator(&format!("{server}/postgres"));
    administrator.run(&format!("DROP DATABASE IF EXISTS {name} WITH (FORCE)")).unwrap();
    administrator.run(&format!("CREATE DATABASE {name}")).unwrap();
    let address = format!("{server}/{name}");
    run_in_postgres(&address, "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader");
    address
}

/// The address of a new, empty database, for an ordinary user who may make tables in it.
pub fn postgres_repository(name: &str) -> String {
    let address = postgres(name);
    run_in_postgres(&address, "GRANT CREATE ON SCHEMA public TO recorder");
    as_user(&address, "recorder")
}

/// A PostgreSQL `address` by way of PgBouncer.
pub fn pooled(address: &str) -> String {
    at_port(address, port(&setting("DQ_TEST_PGBOUNCER")))
}

/// `address` with another port.
pub fn at_port(address: &str, other: u16) -> String {
    address.replace(&format!(":{}", port(address)), &format!(":{other}"))
}
