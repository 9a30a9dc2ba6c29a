use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::{Error, Result};

/// `text` with the password of any address in it hidden, and the path of any web address, which
/// is a webhook's key. It is for echoing what a user wrote.
pub fn without_passwords(text: &str) -> Cow<'_, str> {
    static SECRET: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(://[^:/\s]*:).*(@)|(?i)([?&]password=)[^&\n]*|(https?://[\w.:-]+[/?])\S+")
            .ok()
    });
    match text.contains("://").then(|| SECRET.as_ref()).flatten() {
        Some(secret) => secret.replace_all(text, "$1$3$4***$2"),
        None => text.into(),
    }
}

/// A message without the cell that it quotes, which is after "holds" or about what "does not fit".
pub(crate) fn without_cells(message: &str) -> String {
    static CELLS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let forms = [
            (r"(?s)holds `.*?`([,;)]|$)", "holds a value$1"),
            (r"(?s): `.*` does not fit", ": a value does not fit"),
            (r"(?s)(does not fit \S+(?: \d+\))?) \(.*\);", "$1;"),
        ];
        forms
            .into_iter()
            .filter_map(|(cell, discreet)| Some((Regex::new(cell).ok()?, discreet)))
            .collect()
    });
    CELLS.iter().fold(message.to_owned(), |message, (cell, discreet)| {
        cell.replace_all(&message, *discreet).into_owned()
    })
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
