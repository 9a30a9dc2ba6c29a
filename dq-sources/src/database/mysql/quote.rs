//! Names and text in MySQL's SQL.

pub(super) fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// Quotes `text`. The meaning of a backslash depends on `sql_mode`, so text with one is sent in
/// hex.
pub(super) fn literal(text: &str) -> String {
    let hex = || {
        format!(
            "_utf8mb4 X'{}'",
            text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>()
        )
    };
    if text.contains('\\') { hex() } else { format!("'{}'", text.replace('\'', "''")) }
}
