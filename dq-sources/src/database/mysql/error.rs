//! Translating the driver's errors into dq's.

use std::io::ErrorKind;

use dq_connect::Address;
use dq_core::Error;
use mysql::DriverError;

/// The codes of errors about connections, logins, privileges, names, syntax and timeouts. The
/// message of any other error may quote a cell.
const SAFE_TO_SHOW: [u16; 14] =
    [1040, 1044, 1045, 1049, 1054, 1064, 1142, 1143, 1146, 1205, 1227, 1317, 1792, 3024];

pub(super) fn translated(address: &Address, error: mysql::Error) -> Error {
    let of_network = match &error {
        mysql::Error::IoError(error) => Some(error),
        mysql::Error::CodecError(error) => {
            std::error::Error::source(error).and_then(|cause| cause.downcast_ref())
        }
        _ => None,
    };
    match (of_network.map(|error| (error.kind(), error)), &error) {
        (Some((ErrorKind::WouldBlock | ErrorKind::TimedOut, _)), _) => {
            address.timed_out("timeout", address.timeout().unwrap_or_default())
        }
        (Some((ErrorKind::InvalidData, cause)), _) => {
            address.error(format!("cannot set up TLS: {cause}"))
        }
        (Some(_), _) | (_, mysql::Error::CodecError(_)) => address.error("the connection was lost"),
        (_, mysql::Error::MySqlError(server_error))
            if !SAFE_TO_SHOW.contains(&server_error.code) =>
        {
            Error::of_statement(address, &server_error.message, server_error.code)
        }
        (_, mysql::Error::MySqlError(server_error)) => address.error(&server_error.message),
        (_, mysql::Error::DriverError(DriverError::TlsNotSupported)) => {
            address.error("the server offers no TLS, which `ssl_mode` asks for")
        }
        (_, mysql::Error::DriverError(cause)) => address.error(cause),
        (_, other) => address.error(other),
    }
}
