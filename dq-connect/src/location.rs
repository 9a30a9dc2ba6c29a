//! Where a table or a repository is. This is the only place that tells a URL from a path.

use std::fmt;
use std::path::{Path, PathBuf};

use dq_core::text::{holds_secret, without_passwords};
use dq_core::{Error, Result};

/// Where a table or a repository is, as a user named it. It is shown without its secrets.
///
/// ```
/// use dq_connect::{Location, Scheme};
///
/// let location = Location::parse("postgresql+psycopg://ann:pw@db.example/shop");
/// assert_eq!(location.scheme(), Some(&Scheme::Postgres));
/// assert_eq!(location.to_string(), "postgresql+psycopg://ann:***@db.example/shop");
/// assert!(Location::parse("lake/*.parquet").as_path().is_some());
/// ```
#[derive(Clone, PartialEq, Eq)]
pub enum Location {
    /// Written `-`.
    StandardInput,
    /// A file, a folder or a glob on this machine.
    Path(PathBuf),
    /// Anything that is written `scheme://rest`.
    Url(LocationUrl),
}

/// The kind of service that a URL names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scheme {
    /// `s3`, or Hadoop's `s3a` and `s3n`.
    S3,
    /// `postgres` or `postgresql`.
    Postgres,
    /// `mysql` or `mariadb`.
    Mysql,
    /// `memory`: a table that only the calling program has, such as a Python data frame.
    Memory,
    /// One that dq does not read, in lower case.
    Other(String),
}

/// A URL that is split at its scheme and otherwise kept as it was written, since a password or an
/// object's key may hold characters that a URL parser would change.
#[derive(Clone, PartialEq, Eq)]
pub struct LocationUrl {
    text: String,
    scheme: Scheme,
    /// Where the separator starts in `text`.
    scheme_end: usize,
}

const SEPARATOR: &str = "://";

impl Location {
    /// Classifies what a user wrote. It touches neither the disk nor the network.
    pub fn parse(written: impl AsRef<Path>) -> Self {
        let written = written.as_ref();
        match written.to_str().and_then(LocationUrl::parse) {
            Some(url) => Self::Url(url),
            None if written == Path::new("-") => Self::StandardInput,
            None => Self::Path(written.to_owned()),
        }
    }

    /// The path, if it is on this machine.
    pub fn as_path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            _ => None,
        }
    }

    /// The URL, if it is one.
    pub fn as_url(&self) -> Option<&LocationUrl> {
        match self {
            Self::Url(url) => Some(url),
            _ => None,
        }
    }

    /// The scheme, if it is a URL.
    pub fn scheme(&self) -> Option<&Scheme> {
        self.as_url().map(LocationUrl::scheme)
    }

    /// Whether it is a URL of any scheme.
    pub fn is_url(&self) -> bool {
        self.as_url().is_some()
    }

    /// Whether it names a database and not files. An unknown scheme is treated as a database's,
    /// because the rest of its URL may hold a login.
    pub fn is_database(&self) -> bool {
        matches!(self.scheme(), Some(Scheme::Postgres | Scheme::Mysql | Scheme::Other(_)))
    }

    /// Whether it stands for a table that only the calling program has.
    pub fn is_in_memory(&self) -> bool {
        self.scheme() == Some(&Scheme::Memory)
    }

    /// Refuses a connection string in a form that dq does not read, such as JDBC's or ODBC's. As a
    /// path or a database's name it would be echoed with its password, or even be created.
    ///
    /// A real file may have such a name, so check a path only if it does not exist.
    pub fn refuse_connection_string(&self) -> Result<()> {
        let is_connection_string = match self {
            Self::StandardInput => false,
            Self::Path(path) => looks_like_connection_string(&path.to_string_lossy()),
            Self::Url(url) => url.is_malformed(),
        };
        if !is_connection_string {
            return Ok(());
        }
        Err(Error::Invalid(
            "a location looks like a connection string, and is not shown; a server's address is \
             written postgres://user@host:port/database, or likewise with mysql://"
                .into(),
        ))
    }
}

impl LocationUrl {
    /// `None` if `text` has no scheme.
    pub fn parse(text: &str) -> Option<Self> {
        let scheme_end = text.find(SEPARATOR)?;
        let scheme = Scheme::parse(&text[..scheme_end]);
        Some(Self { text: text.to_owned(), scheme, scheme_end })
    }

    /// The kind of service.
    pub fn scheme(&self) -> &Scheme {
        &self.scheme
    }

    /// The scheme as it was written, such as `postgresql+psycopg`.
    pub fn written_scheme(&self) -> &str {
        self.text[..self.scheme_end].trim_start()
    }

    /// All that follows the scheme. It may hold a password.
    pub fn rest(&self) -> &str {
        &self.text[self.scheme_end + SEPARATOR.len()..]
    }

    /// The whole URL as it was written. It may hold a password.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether a secret may be in a part that messages show, such as a bucket's or a database's name.
    fn is_malformed(&self) -> bool {
        let scheme = self.written_scheme();
        let rest = self.rest().trim_end();
        let is_in_scheme =
            |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.' | '_');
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
}

impl Scheme {
    fn parse(written: &str) -> Self {
        // SQLAlchemy adds a driver, as in `postgresql+psycopg`.
        let name = written.trim().split('+').next().unwrap_or_default().to_lowercase();
        match name.as_str() {
            "s3" | "s3a" | "s3n" => Self::S3,
            "postgres" | "postgresql" => Self::Postgres,
            "mysql" | "mariadb" => Self::Mysql,
            "memory" => Self::Memory,
            _ => Self::Other(name),
        }
    }

    /// Its usual name, such as `postgres` for `postgresql`.
    pub fn name(&self) -> &str {
        match self {
            Self::S3 => "s3",
            Self::Postgres => "postgres",
            Self::Mysql => "mysql",
            Self::Memory => "memory",
            Self::Other(name) => name,
        }
    }
}

fn looks_like_connection_string(path: &str) -> bool {
    let lower_case = path.to_lowercase();
    let schemes = ["postgres:", "postgresql:", "mysql:", "mariadb:", "jdbc:", "odbc:"];
    let has_scheme = |step: &str| schemes.iter().any(|scheme| step.starts_with(scheme));
    lower_case.split('/').any(has_scheme)
        || [" dbname=", " user=", ";uid="].iter().any(|setting| lower_case.contains(setting))
        || holds_secret(path)
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StandardInput => f.write_str("-"),
            Self::Path(path) => f.write_str(&without_passwords(&path.to_string_lossy())),
            Self::Url(url) => url.fmt(f),
        }
    }
}

impl fmt::Display for LocationUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&without_passwords(&self.text))
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for LocationUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_scheme_is_recognised() {
        for (written, scheme, is_database) in [
            ("s3://bucket/a", Scheme::S3, false),
            ("S3A://bucket/a", Scheme::S3, false),
            (" postgresql://db/shop", Scheme::Postgres, true),
            ("postgresql+psycopg://db/shop", Scheme::Postgres, true),
            ("mariadb://db/shop", Scheme::Mysql, true),
            ("memory://0", Scheme::Memory, false),
            ("Oracle://db/shop", Scheme::Other("oracle".into()), true),
        ] {
            let location = Location::parse(written);
            assert_eq!((location.scheme(), location.is_database()), (Some(&scheme), is_database));
        }
    }

    #[test]
    fn anything_without_a_scheme_is_local() {
        assert_eq!(Location::parse("-"), Location::StandardInput);
        for path in ["./-", "s3", r"C:\data\a.csv", "logs/09:00/*.csv"] {
            assert_eq!(Location::parse(path).as_path(), Some(Path::new(path)));
        }
    }

    #[test]
    fn a_password_is_kept_and_never_shown() {
        let location = Location::parse("mysql://ann:p@ss@db/shop");
        assert_eq!(location.as_url().unwrap().rest(), "ann:p@ss@db/shop");
        assert_eq!(
            format!("{location} {location:?}"),
            "mysql://ann:***@db/shop mysql://ann:***@db/shop"
        );
    }

    #[test]
    fn connection_strings_are_refused_without_being_shown() {
        for written in [
            "jdbc:postgresql://db/shop?password=hunter2",
            "postgres:/ann:hunter2@db/shop",
            "host=db user=ann password=hunter2",
            "postgres://db/shop;password=hunter2",
            "s3://key:hunter2@bucket/a",
        ] {
            let refusal = Location::parse(written).refuse_connection_string().unwrap_err();
            assert!(!refusal.to_string().contains("hunter2"), "{written}");
        }
    }

    #[test]
    fn ordinary_locations_are_accepted() {
        for written in [
            "lake/day=2024-03-08/token=7/a.csv",
            "exports/ann@example.com.csv",
            "logs/2024-03-08T09:00/a@b.csv",
            "s3://bucket/09:00/a@b",
            "postgres://me@db.example:5432/shop?password_env=PW",
            "compass=north/*.csv",
        ] {
            assert!(Location::parse(written).refuse_connection_string().is_ok(), "{written}");
        }
    }
}
