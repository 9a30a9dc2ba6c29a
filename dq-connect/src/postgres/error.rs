//! Translating the driver's errors into dq's.

use dq_core::Error;

use crate::address::Address;

pub(super) fn translated(address: &Address, error: &tokio_postgres::Error) -> Error {
    match error.as_db_error().filter(|server_error| may_quote_data(server_error)) {
        Some(server_error) => {
            Error::of_statement(address, server_error.message(), server_error.code().code())
        }
        None => address.error(described(error)),
    }
}

/// Whether the message may quote a cell. Errors about the connection, the login, privileges, locks,
/// resources or a position in the statement never do.
fn may_quote_data(server_error: &tokio_postgres::error::DbError) -> bool {
    const SAFE: [&str; 9] = ["08", "25", "28", "3D", "40", "42501", "53", "55", "57"];
    let is_in_statement =
        matches!(server_error.position(), Some(tokio_postgres::error::ErrorPosition::Original(_)));
    !is_in_statement && !SAFE.iter().any(|class| server_error.code().code().starts_with(class))
}

pub(super) fn described(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(server_error), _) => server_error.message().to_owned(),
        _ if error.is_closed() => "the connection was lost".to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
