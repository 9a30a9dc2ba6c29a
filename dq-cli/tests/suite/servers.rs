//! The servers that `.ci/servers` starts. Tests that need one are ignored unless they are asked for.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use dq_connect::{Address, Postgres};
use mysql::prelude::Queryable;

use crate::support::Scratch;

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

pub(crate) fn run_in_mysql(address: &str, statements: &str) {
    let address = Address::parse(address).unwrap();
    let options = mysql::OptsBuilder::new()
        .ip_or_hostname(address.host())
        .tcp_port(address.port().unwrap())
        .prefer_socket(false)
        .user(address.user())
        .pass(address.password())
        .db_name(address.database());
    let mut connection = mysql::Conn::new(options).unwrap();
    statements.split(";\n").for_each(|statement| connection.query_drop(statement).unwrap());
}

/// The address of a new, empty database.
pub(crate) fn mysql(name: &str) -> String {
    let server = setting("DQ_TEST_MYSQL");
    run_in_mysql(&server, &format!("DROP DATABASE IF EXISTS {name};\nCREATE DATABASE {name}"));
    format!("{server}/{name}")
}

pub(crate) const SECRET_KEY: &str = "secret-key-of-the-tests";

/// A bucket in the test server, which takes any key.
pub(crate) struct Bucket {
    url: String,
    client: reqwest::blocking::Client,
}

impl Bucket {
    pub(crate) fn new(name: &str) -> Self {
        dq_connect::install_cryptography();
        let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
        let bucket = Self { url: format!("{}/{name}", setting("DQ_TEST_S3")), client };
        bucket.client.put(&bucket.url).send().unwrap().error_for_status().unwrap();
        bucket
    }

    pub(crate) fn put(&self, key: &str, content: impl Into<Vec<u8>>) {
        let request = self
            .client
            .put(format!("{}/{}", self.url, key.replace('%', "%25")))
            .header("x-amz-acl", "public-read-write");
        request
            .header("content-type", "application/octet-stream")
            .body(content.into())
            .send()
            .unwrap()
            .error_for_status()
            .unwrap();
    }
}

pub(crate) fn with_s3(scratch: Scratch, endpoint: &str) -> Scratch {
    let settings = [
        ("AWS_ENDPOINT_URL_S3", endpoint),
        ("AWS_ACCESS_KEY_ID", "tests"),
        ("AWS_SECRET_ACCESS_KEY", SECRET_KEY),
        ("AWS_REGION", "us-east-1"),
        ("NO_PROXY", "127.0.0.1"),
    ];
    settings.into_iter().fold(scratch, |scratch, (name, value)| scratch.env(name, value))
}

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Drop,
    Stall,
}

/// `address` through a relay that fails each connection once the server has sent it `bytes`.
pub(crate) fn failing(address: &str, bytes: u64, fault: Fault) -> String {
    let (port, relay) = (
        Address::parse(address).unwrap().port().unwrap(),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let through =
        address.replace(&format!(":{port}"), &format!(":{}", relay.local_addr().unwrap().port()));
    std::thread::spawn(move || {
        for client in relay.incoming().map(Result::unwrap) {
            let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
            let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            std::thread::spawn(move || {
                _ = std::io::copy(&mut from, &mut to);
                _ = to.shutdown(Shutdown::Both);
            });
            std::thread::spawn(move || {
                let (mut rest, mut block) = ((&server).take(bytes), [0; 8192]);
                while let Ok(length @ 1..) = rest.read(&mut block) {
                    _ = (&client).write_all(&block[..length]);
                }
                if matches!(fault, Fault::Drop) || rest.limit() > 0 {
                    _ = client.shutdown(Shutdown::Both);
                }
            });
        }
    });
    through
}
