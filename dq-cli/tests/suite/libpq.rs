//! A PostgreSQL address means to dq what it means to `psql`, which these tests also ask.

#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use crate::servers::{
    PASSWORD, as_user, certificate, port, postgres_administrator, setting, wait_until,
};
use crate::support::{Run, Scratch};

/// Whether the session is encrypted, its port, its database and its user.
const SESSION: &str = "SELECT concat_ws(' ', ssl::text, current_setting('port'), current_database(), current_user) AS session \
    FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

/// A home folder of its own.
fn home() -> Scratch {
    let scratch = Scratch::new();
    let folder = scratch.path("").display().to_string();
    scratch.env("HOME", &folder).env("PGSYSCONFDIR", &folder)
}

fn write_private(scratch: &Scratch, file: &str, content: impl AsRef<[u8]>, mode: u32) {
    scratch.write(file, content);
    std::fs::set_permissions(scratch.path(file), PermissionsExt::from_mode(mode)).unwrap();
}

fn check(scratch: &Scratch, address: &str, query: &str) -> Run {
    scratch.rules(&[address, "--query", query], &["max(session)"])
}

fn in_dq(scratch: &Scratch, address: &str, query: &str) -> Option<String> {
    let run = check(scratch, address, query);
    (run.code != 2).then(|| run.values()[0].as_str().unwrap().to_owned())
}

/// What `query` gives, which must be the same in both, or `None` if both are refused.
#[track_caller]
fn answer(scratch: &Scratch, address: &str, query: &str) -> Option<String> {
    let encoded = address.replace(PASSWORD, "p%24w%20d%251");
    let psql = scratch.run(&setting("DQ_TEST_PSQL"), &["-XAtw", "-d", &encoded, "-c", query]);
    let in_psql = (psql.code == 0).then(|| psql.out.trim().to_owned());
    assert_eq!(
        in_dq(scratch, address, query),
        in_psql,
        "{address}\npsql: {}\ndq: {}",
        psql.err,
        check(scratch, address, query).err
    );
    in_psql
}

#[track_caller]
fn is_encrypted(scratch: &Scratch, address: &str) -> Option<bool> {
    answer(scratch, address, SESSION).map(|session| session.starts_with("true"))
}

fn server() -> String {
    format!("{}/postgres", setting("DQ_TEST_POSTGRES"))
}

#[test]
#[ignore = "needs the servers"]
fn parameters_choose_the_server() {
    let (server, pooler) = (server(), port(&setting("DQ_TEST_PGBOUNCER")));
    let (real, sockets) = (port(&server), setting("DQ_TEST_CERTIFICATES"));
    let login = format!("postgres://reader:{PASSWORD}@");
    let reached = |rest: String| answer(&home(), &format!("{login}{rest}"), SESSION);
    let session = |ssl: bool, database: &str| Some(format!("{ssl} {real} {database} reader"));

    // The pooler has no TLS, and so shows or fails if it is the one that is reached.
    assert_eq!(
        reached(format!("127.0.0.1:{pooler}/postgres?port={real}&sslmode=require")),
        session(true, "postgres")
    );
    assert_eq!(
        reached(format!("127.0.0.1:{real}/postgres?host={sockets}&sslmode=require")),
        session(false, "postgres")
    );
    assert_eq!(
        reached(format!("127.0.0.1:{real}/postgres?dbname=template1")),
        session(true, "template1")
    );
    assert_eq!(
        reached(format!("db.invalid:{real}/postgres?hostaddr=127.0.0.1")),
        session(true, "postgres")
    );
    // Only a host that cannot be reached is passed over.
    assert_eq!(
        reached(format!("127.0.0.1:{pooler},127.0.0.1:{real}/postgres?sslmode=require")),
        None
    );
    assert_eq!(
        reached(format!(":{real}/postgres?host={sockets}/missing,127.0.0.1")),
        session(true, "postgres")
    );
    for (kind, is_met) in [
        ("primary", true),
        ("read-write", true),
        ("prefer-standby", true),
        ("standby", false),
        ("read-only", false),
    ] {
        assert_eq!(
            reached(format!("127.0.0.1:{real}/postgres?target_session_attrs={kind}")).is_some(),
            is_met
        );
    }
    let harmless = "keepalives_idle=30&client_encoding=UTF8&gssencmode=disable&sslcompression=0&connect_timeout=0";
    assert_eq!(reached(format!("127.0.0.1:{real}/postgres?{harmless}")), session(true, "postgres"));

    let zoned = home().env("PGTZ", "Asia/Tokyo").env("PGDATESTYLE", "ISO, DMY");
    let day = "SELECT (timestamptz '01/02/2024 20:00Z')::date::text AS session";
    assert_eq!(answer(&zoned, &server, day).unwrap(), "2024-02-02");
}

#[test]
#[ignore = "needs the servers"]
fn the_password_and_service_files_are_read() {
    let port = port(&server());
    let (scratch, bare) = (home(), format!("postgres://reader@127.0.0.1:{port}/postgres"));
    let lines = format!(
        "# mine\r\n127.0.0.1:{port}:other:*:wrong\r\n127.0.0.1:*:postgres:read\\er:{PASSWORD}\r\n*:*:*:*:wrong\r\n"
    );
    assert_eq!(is_encrypted(&scratch, &bare), None);
    write_private(&scratch, ".pgpass", &lines, 0o644);
    assert_eq!(is_encrypted(&scratch, &bare), None);
    check(&scratch, &bare, SESSION).says(2, &["chmod 600"]);
    write_private(&scratch, ".pgpass", &lines, 0o600);
    assert_eq!(is_encrypted(&scratch, &bare), Some(true));

    let service = format!(
        "[shop]\nhost=127.0.0.1\nport={port}\nuser=reader\ndbname=postgres\nsslmode=disable\n"
    );
    scratch.write(".pg_service.conf", service);
    let scratch = scratch.env("PGSSLMODE", "require");
    assert_eq!(is_encrypted(&scratch, "postgres://?service=shop"), Some(false));
    assert_eq!(is_encrypted(&scratch, &format!("{bare}?service=missing")), None);
    assert_eq!(
        is_encrypted(&scratch.env("PGSERVICE", "shop"), "postgres://?sslmode=require"),
        Some(true)
    );
}

#[test]
#[ignore = "needs the servers"]
fn tls_is_used_as_the_client_and_the_server_demand() {
    let (server, without_tls) = (server(), format!("{}/postgres", setting("DQ_TEST_PGBOUNCER")));
    let as_role = |user: &str, parameters: &str| {
        is_encrypted(&home(), &format!("{}?{parameters}", as_user(&server, user)))
    };
    assert_eq!(as_role("reader", "sslmode=allow"), Some(false));
    assert_eq!(as_role("encrypted", "sslmode=allow"), Some(true));
    assert_eq!(as_role("encrypted", "sslmode=disable"), None);
    assert_eq!(as_role("unencrypted", "sslmode=prefer"), Some(false));
    assert_eq!(as_role("unencrypted", "sslmode=require"), None);
    assert_eq!(as_role("reader", "channel_binding=require"), Some(true));
    assert_eq!(as_role("unencrypted", "channel_binding=require"), None);

    assert!(is_encrypted(&home(), &without_tls).is_some());
    for (name, value) in
        [("PGREQUIRESSL", "1"), ("PGCHANNELBINDING", "require"), ("PGGSSENCMODE", "require")]
    {
        assert_eq!(is_encrypted(&home().env(name, value), &without_tls), None, "{name}");
    }

    let scratch = home();
    let certified = as_user(&server, "certified");
    assert_eq!(is_encrypted(&scratch, &certified), None);
    let read = |file: &str| std::fs::read(certificate(file)).unwrap();
    scratch.write(".postgresql/postgresql.crt", read("client.pem"));
    for (mode, outcome) in [(0o644, None), (0o600, Some(true))] {
        write_private(&scratch, ".postgresql/postgresql.key", read("client.key"), mode);
        assert_eq!(is_encrypted(&scratch, &certified), outcome);
    }
    scratch.write(".postgresql/root.crt", read("other-ca.pem"));
    assert_eq!(is_encrypted(&scratch, &format!("{server}?sslmode=require")), None);
    assert_eq!(is_encrypted(&scratch, &server), Some(false));
}

/// `psql` knows `system` only from version 16.
#[test]
#[ignore = "needs the servers"]
fn the_authorities_of_the_system_mean_verify_full() {
    let by_system = |authority: &str, address: &str| {
        let scratch = home().env("SSL_CERT_FILE", &certificate(authority));
        check(&scratch, &format!("{address}?sslrootcert=system"), SESSION)
    };
    let named = server().replace("127.0.0.1", "localhost");
    by_system("ca.pem", &named).says(0, &["true"]);
    by_system("ca.pem", &server()).says(2, &["not valid for name"]);
    by_system("other-ca.pem", &named).says(2, &["UnknownIssuer"]);
    by_system("ca.pem", &format!("{}/postgres", setting("DQ_TEST_PGBOUNCER")))
        .says(2, &["does not support TLS"]);
}

#[test]
#[ignore = "needs the servers"]
fn certificates_are_judged_as_libpq_judges_them() {
    let spare = format!("{}/postgres", setting("DQ_TEST_SPARE_POSTGRES"));
    let administrator = || postgres_administrator(&format!("{spare}?sslmode=disable"));
    let serve = |name: &str| {
        let (session, file) = (administrator(), certificate(&format!("{name}.pem")));
        session.run(&format!("ALTER SYSTEM SET ssl_cert_file = '{file}'")).unwrap();
        session
            .run(&format!("ALTER SYSTEM SET ssl_key_file = '{}'", file.replace(".pem", ".key")))
            .unwrap();
        session.run("SELECT pg_reload_conf()").unwrap();
        wait_until("the server has the certificate", || {
            let session = administrator();
            let shown = session.wait(session.client().query_one("SHOW ssl_cert_file", &[]));
            shown.unwrap().get::<_, &str>(0) == file
        });
    };
    let accepts = |host: &str, parameters: &str, root: &str| {
        let address = spare.replace("127.0.0.1", host);
        let root = certificate(&format!("{root}.pem"));
        is_encrypted(&home(), &format!("{address}?{parameters}&sslrootcert={root}")).is_some()
    };
    // Each with its authority, whether that signed it, and whether it has the name too.
    for (name, root, is_signed, has_name) in [
        ("self-signed", "self-signed", true, true),
        ("version-1", "ca", true, true),
        ("chained", "ca", true, true),
        ("elsewhere", "ca", true, false),
        ("expired", "ca", false, false),
        ("for-clients", "ca", false, false),
        ("by-a-server", "ca", false, false),
        ("by-a-namesake", "ca", false, false),
    ] {
        serve(name);
        for version in ["TLSv1.2", "TLSv1.3"] {
            let address = format!("{spare}?ssl_max_protocol_version={version}");
            assert_eq!(is_encrypted(&home(), &address), Some(true), "{name}");
        }
        assert_eq!(accepts("127.0.0.1", "sslmode=verify-ca", root), is_signed, "{name}");
        assert_eq!(accepts("localhost", "sslmode=verify-full", root), has_name, "{name}");
        assert!(!accepts("127.0.0.1", "sslmode=verify-full", root), "{name}");
        assert!(!accepts("localhost", "sslmode=require", "other-ca"), "{name}");
    }

    serve("rare-curve");
    assert!(in_dq(&home(), &spare, SESSION).unwrap().starts_with("false"));
    check(&home(), &format!("{spare}?sslmode=require"), SESSION).says(2, &["TLS"]);
}
