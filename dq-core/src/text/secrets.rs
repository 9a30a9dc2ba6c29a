use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::{Error, Result};

/// `text` with the password of any address in it hidden, and the path of any web address, which
/// is a webhook's key. It is for echoing what a user wrote.
pub fn without_passwords(text: &str) -> Cow<'_, str> {
    static SECRETS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        compiled(&[
            (r"(?i)(https?://(?:[^/\s]*@)?[\w.:-]+[/?])\S+", "$1***"),
            (r"(://[^:/\s]*:).*(@)|(?i)([?&]password=)[^&\n]*", "$1$3***$2"),
        ])
    });
    if text.contains("://") { replaced(text, &SECRETS).into() } else { text.into() }
}

fn compiled(forms: &[(&str, &'static str)]) -> Vec<(Regex, &'static str)> {
    forms
        .iter()
        .filter_map(|(secret, discreet)| Some((Regex::new(secret).ok()?, *discreet)))
        .collect()
}

fn replaced(text: &str, forms: &[(Regex, &str)]) -> String {
    forms.iter().fold(text.to_owned(), |text, (secret, discreet)| {
        secret.replace_all(&text, *discreet).into_owned()
    })
}

/// A message without the cell that it quotes, which is after "holds" or about what "does not fit".
pub(crate) fn without_cells(message: &str) -> String {
    static CELLS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        compiled(&[
            (r"(?s)holds `.*?`([,;)]|$)", "holds a value$1"),
            (r"(?s): `.*` does not fit", ": a value does not fit"),
            (r"(?s)(does not fit \S+(?: \d+\))?) \(.*\);", "$1;"),
        ])
    });
    replaced(message, &CELLS)
}

/// Refuses a path that was meant as a server's address. Taken as a path it would be echoed, password
/// and all, or even be created.
pub fn refuse_garbled_address(path: &str) -> Result<()> {
    let path = path.to_lowercase();
    let has_scheme = |step: &str| {
        ["postgres:", "postgresql:", "mysql:", "mariadb:"]
            .iter()
            .any(|scheme| step.starts_with(scheme))
    };
    let has_settings = [" password=", ";password=", " dbname=", " user="]
        .iter()
        .any(|setting| path.contains(setting))
        || path.starts_with("password=");
    match !path.contains("://") && (path.split('/').any(has_scheme) || has_settings) {
        true => Err(Error::Invalid("a server's address is written postgres://user@host:port/database, or likewise with mysql://".into())),
        false => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_secret_of_an_address_is_hidden() {
        for (address, shown) in [
            ("postgres://me:p@ss@db.example/shop", "postgres://me:***@db.example/shop"),
            ("mysql://db.example/shop?password=p&a=1", "mysql://db.example/shop?password=***&a=1"),
            ("http://hooks.example:8080/a@b", "http://hooks.example:8080/***"),
            ("https://me:p@hooks.example/key", "https://me:***@hooks.example/***"),
            ("https://me@hooks.example/key", "https://me@hooks.example/***"),
        ] {
            assert_eq!(without_passwords(address), shown);
        }
    }
}
