use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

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

/// A message without the cell that it quotes. Messages all do that as "holds `…`".
pub(crate) fn without_cells(message: &str) -> Cow<'_, str> {
    static CELL: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?s)holds `.*?`([,;)]|$)").ok());
    CELL.as_ref().map_or(message.into(), |cell| cell.replace_all(message, "holds a value$1"))
}
