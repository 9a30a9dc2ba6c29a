//! A table or a query in a database as a [`Source`]. The server only sends rows: every rule is
//! computed here, so that it means the same as on a file, whatever the server's collation.

mod builder;
mod driver;
#[cfg(feature = "mysql")]
mod mysql;
#[cfg(feature = "postgres")]
mod postgres;
mod spool;
mod table;
mod target;

use std::sync::Arc;

use dq_connect::{Address, LocationUrl, Scheme};
use dq_core::{Result, Source, TableInput};

use self::driver::OpenedTable;
use self::table::DatabaseTable;
use self::target::Target;
use crate::options::TableOptions;
use crate::snapshot::unsupported_scheme;

pub(crate) fn open(url: &LocationUrl, options: &TableOptions) -> Result<Arc<dyn Source>> {
    let connect = match url.scheme() {
        #[cfg(feature = "postgres")]
        Scheme::Postgres => postgres::open,
        #[cfg(feature = "mysql")]
        Scheme::Mysql => mysql::open,
        other => return Err(unsupported_scheme(other)),
    };
    let mut address = Address::parse(url.as_str())?;
    let target = Target::of(&mut address, options)?;
    if let Some(variable) = &options.password_env {
        address.password_from(variable)?;
    }
    let OpenedTable { driver, columns, subject } = connect(&address, &target)?;
    let hash = |text: &str| xxhash_rust::xxh3::xxh3_64(text.as_bytes());
    let (name, digest) = match target {
        Target::Table(_) => (format!("{address}?table={subject}"), None),
        // Only a hash of the query is shown, since its text may hold sensitive values.
        Target::Query(query) => {
            (format!("{address} (query {:016x})", hash(&query.template())), Some(hash(&subject)))
        }
    };
    let mut input = TableInput::new(name.clone(), name, 0..driver.parts());
    // The same query with other variables is the same input with different content.
    input.digest = digest;
    Ok(Arc::new(DatabaseTable::new(driver, columns, input, options)?))
}
