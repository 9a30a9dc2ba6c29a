//! Names and text in MySQL's SQL.

pub(super) fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// A backslash means what the server's `sql_mode` says, so it is not written as one.
pub(super) fn literal(text: &str) -> String {
    let hex = || {
        format!(
            "_utf8mb4 X'{}'",
            text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>()
        )
    };
    if text.contains('\\') { hex() } else { format!("'{}'", text.replace('\'', "''")) }
}
