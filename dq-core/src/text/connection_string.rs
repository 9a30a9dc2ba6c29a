//! Recognising connection strings that dq does not read, before they are echoed.

use crate::error::secrets::holds_secret;
use crate::error::{Error, Result};

/// Refuses a location that is a connection string of a kind that dq does not read. Taken as a path or
/// as a database's name it would be echoed, password and all, or even be created.
pub fn refuse_garbled_address(location: &str) -> Result<()> {
    let is_garbled = match location.trim().split_once("://") {
        Some((scheme, rest)) => is_garbled_url(scheme, rest),
        None => is_connection_string(location),
    };
    if !is_garbled {
        return Ok(());
    }
    Err(Error::Invalid(
        "a location looks like a connection string, and is not shown; a server's address is \
         written postgres://user@host:port/database, or likewise with mysql://"
            .into(),
    ))
}

fn is_garbled_url(scheme: &str, rest: &str) -> bool {
    let is_in_scheme = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.' | '_');
    if !scheme.chars().all(is_in_scheme) {
        return true;
    }
    if scheme.to_lowercase().starts_with("s3") {
        return rest.split('/').next().is_some_and(|bucket| bucket.contains([':', '@']));
    }
    // Settings that follow the database's name with no `?` before them would be part of the name.
    let before_parameters = rest.split('?').next().unwrap_or(rest);
    let place = before_parameters.rsplit('@').next().unwrap_or(rest);
    let settings = place.find([';', '&', ' ']).map_or("", |start| &place[start..]);
    holds_secret(settings)
}

fn is_connection_string(path: &str) -> bool {
    let lower_case = path.to_lowercase();
    let schemes = ["postgres:", "postgresql:", "mysql:", "mariadb:", "jdbc:", "odbc:"];
    let has_scheme = |step: &str| schemes.iter().any(|scheme| step.starts_with(scheme));
    lower_case.split('/').any(has_scheme)
        || [" dbname=", " user=", ";uid="].iter().any(|setting| lower_case.contains(setting))
        || holds_secret(path)
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_locations_are_accepted() {
        for location in [
            "lake/day=2024-03-08/token=7/a.csv",
            "exports/ann@example.com.csv",
            "logs/2024-03-08T09:00/a@b.csv",
            "s3://bucket/09:00/a@b",
            "postgres://me@db.example:5432/shop?password_env=PW",
            "compass=north/*.csv",
        ] {
            assert!(refuse_garbled_address(location).is_ok(), "{location}");
        }
    }
}
