//! The servers that `.ci/servers` starts. Tests that need one are ignored unless they are asked for.
//!
//! Their addresses log in as `reader`, who may only select. An administrator sets the tables up.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use dq_connect::Address;
pub(crate) use dq_testing::postgres::*;
use mysql::prelude::Queryable;

use crate::support::Scratch;

/// The path of a certificate or a key.
pub(crate) fn certificate(file: &str) -> String {
    format!("{}/{file}", setting("DQ_TEST_CERTIFICATES"))
}

pub(crate) fn mysql_administrator(address: &str) -> mysql::Conn {
    let options = mysql::OptsBuilder::new()
        .ip_or_hostname(Some("127.0.0.1"))
        .tcp_port(port(address))
        .prefer_socket(false)
        .user(Some("dq"))
        .pass(Some(PASSWORD))
        .db_name(Address::parse(address).unwrap().database());
    mysql::Conn::new(options).unwrap()
}

pub(crate) fn run_in_mysql(address: &str, statements: &str) {
    let mut connection = mysql_administrator(address);
    statements.split(";\n").for_each(|statement| connection.query_drop(statement).unwrap());
}

fn new_database(server: &str, name: &str) -> String {
    run_in_mysql(
        server,
        &format!(
            "DROP DATABASE IF EXISTS {name};\nCREATE DATABASE {name};\nGRANT SELECT ON {name}.* TO reader@'127.0.0.1'"
        ),
    );
    format!("{server}/{name}")
}

/// The address of a new, empty database.
pub(crate) fn mysql(name: &str) -> String {
    new_database(&setting("DQ_TEST_MYSQL"), name)
}

/// The address of a new, empty database.
pub(crate) fn mariadb(name: &str) -> String {
    new_database(&setting("DQ_TEST_MARIADB"), name)
}

/// Waits for something that another process is about to do.
pub(crate) fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if has_happened() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    panic!("it never happened that {what}");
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
    let (port, relay) = (port(address), TcpListener::bind("127.0.0.1:0").unwrap());
    let through = at_port(address, relay.local_addr().unwrap().port());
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
