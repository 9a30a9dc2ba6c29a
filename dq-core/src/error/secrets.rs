//! Secrets in what a user wrote: a location, an argument, or a value or a line of a suite.
//!
//! Such text is redacted on its way into a message. No finished message is searched.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

/// What stands for a secret.
pub const HIDDEN: &str = "***";

/// The names of settings that are secret. The short ones are parts of too many ordinary words to
/// count unless they stand alone.
const SECRET_NAME: &str = r"(?:[[:word:].-]*(?:password|passwd|passphrase|pwd|secret|token|credentials?|signature|(?:api|access|account|private|secret)[_ -]?key)|(?:[[:word:].-]*[_.-])?(?:pass|pw|auth|authorization|sig))";

/// Each form of secret, and what replaces it. A value may hold any character, so where its end is in
/// doubt the rest of the text goes with it.
static FORMS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let forms = [
        // The path of a web address is a webhook's key.
        (r"(https?://(?:[^/\s]*@)?[[:word:].:-]+[/?])\S+".to_owned(), "$1***"),
        // A parameter of an address, up to the next one.
        (format!(r"([?&]{SECRET_NAME}=).*?(&[[:word:]]+=|$)"), "$1***$2"),
        // A setting of libpq, ODBC, ADO.NET or JDBC, or a key of YAML or JSON.
        (format!(r#"((?:^|[\s;,{{(\["'=:])(?:{SECRET_NAME})["']?\s*(?:=|:)\s*)[^=\s].*"#), "$1***"),
        // `scheme://user:password@host`.
        (r"(://[^:/\s]*:).*@".to_owned(), "$1***@"),
        // The same with no scheme, or a garbled one.
        (r#"((?:^|[\s"'=\[,])[^\s:/"']+:)(?:[^/\s]|/[^/]).*@"#.to_owned(), "$1***@"),
        // Oracle's `user/password@service`.
        (
            r"((?:^|\s)[[:word:]]+/)[^/\s]+(@(?://.*|[[:word:].-]+:\d+.*|[[:word:]]+)$)".to_owned(),
            "$1***$2",
        ),
    ];
    let compiled =
        |(form, with): (String, _)| Some((Regex::new(&format!("(?is){form}")).ok()?, with));
    forms.into_iter().filter_map(compiled).collect()
});

/// Whether a key or a variable called `name` would hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    static NAME: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(&format!("(?i)^{SECRET_NAME}$")).ok());
    NAME.as_ref().is_some_and(|secret| secret.is_match(name.trim()))
}

/// `text` with every secret in it hidden.
pub fn without_passwords(text: &str) -> Cow<'_, str> {
    // Avoids compiling the patterns for an ordinary path.
    if !text.contains([':', '=', '@']) {
        return text.into();
    }
    let mut shown = text.to_owned();
    for (secret, replacement) in FORMS.iter() {
        shown = secret.replace_all(&shown, *replacement).into_owned();
    }
    shown.into()
}

/// Whether `text` has a secret in it.
pub fn holds_secret(text: &str) -> bool {
    without_passwords(text) != text
}

/// What is stored in place of `text` where it only has to be recognised again.
pub fn digest(text: &str) -> String {
    let hash = Sha256::digest(text);
    let digits: Vec<_> = hash[..16].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{}", digits.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_secret_of_an_address_is_hidden() {
        for (address, shown) in [
            ("postgres://me:p@ss@db.example/shop", "postgres://me:***@db.example/shop"),
            ("mysql://db.example/shop?password=p&a=1", "mysql://db.example/shop?password=***&a=1"),
            (
                "mysql://db.example/shop?password=p&q&a=1",
                "mysql://db.example/shop?password=***&a=1",
            ),
            ("http://hooks.example:8080/a@b", "http://hooks.example:8080/***"),
            ("https://me:p@hooks.example/key", "https://me:***@hooks.example/***"),
            ("https://me@hooks.example/key", "https://me@hooks.example/***"),
            ("me:p/w:d@tcp(db.example)/shop", "me:***@tcp(db.example)/shop"),
            ("me/pw@db.example:1521/shop", "me/***@db.example:1521/shop"),
            ("jdbc:oracle:thin:me/pw@db.example", "jdbc:***@db.example"),
            (
                "jdbc:sqlserver://db.example;password={a;b}",
                "jdbc:sqlserver://db.example;password=***",
            ),
            ("DSN=shop;UID=me;PWD=a b", "DSN=shop;UID=me;PWD=***"),
            ("host=db.example password = 'a b' user=me", "host=db.example password = ***"),
            ("AccountName=me;AccountKey=a==", "AccountName=me;AccountKey=***"),
            (r#"{"api_token": "a", "b": 1}"#, r#"{"api_token": ***"#),
        ] {
            assert_eq!(without_passwords(address), shown);
        }
    }

    #[test]
    fn ordinary_locations_are_shown() {
        for location in [
            "lake/day=2024-03-08/token=7/a.csv",
            "exports/ann@example.com.csv",
            "logs/2024-03-08T09:00/a@b.csv",
            "s3://bucket/09:00/a@b",
            "postgres://me@db.example:5432/shop?password_env=PW",
            "compass=north/*.csv",
        ] {
            assert_eq!(without_passwords(location), location);
        }
    }

    #[test]
    fn a_name_is_secret_by_its_last_word() {
        assert!(["PGPASSWORD", "db_pw", "apiKey", "client-secret"].into_iter().all(is_secret_name));
        assert!(!["password_env", "pass_rate", "bypass", "key"].into_iter().any(is_secret_name));
    }
}
