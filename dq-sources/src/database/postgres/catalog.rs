//! Finding a table or checking a query, and the SQL that selects from it.

use dq_connect::{Address, Postgres};
use dq_core::Result;
use tokio_postgres::Statement;

use crate::database::target::{Relation, Target};

/// Each part needs its own session while it is read, so their number is limited.
const MAX_PARTS: i64 = 8;

/// 32 MB at the default page size.
const MIN_PAGES_PER_PART: i64 = 4096;

/// Lists tables and views. `pg_table_is_visible` is null for one that was dropped since the
/// snapshot.
const RELATIONS: &str = "SELECT nspname::text, relname::text, coalesce(pg_table_is_visible(c.oid), nspname = ANY(current_schemas(true))) \
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace \
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND (nspname NOT IN ('pg_catalog', 'information_schema') OR strpos($1, relname) > 0)";

/// Whether the relation stores rows, and its number of pages if it can be read in page ranges.
const STORAGE: &str = "SELECT relkind IN ('r', 'p', 'm'), CASE WHEN relkind IN ('r', 'm') AND NOT relhassubclass AND amname = 'heap' \
    AND has_table_privilege(c.oid, 'SELECT') AND current_setting('server_version_num')::int >= 140000 \
    THEN pg_relation_size(c.oid) / current_setting('block_size')::int8 ELSE 0 END \
    FROM pg_class c LEFT JOIN pg_am a ON a.oid = relam WHERE c.oid = $1::text::regclass";

/// Whether row-level security applies to this user, and whether any policy lets them see a row.
const ROW_SECURITY: &str = "SELECT row_security_active($1::text::regclass), EXISTS (SELECT FROM pg_policy, unnest(polroles) role \
    WHERE polrelid = $1::text::regclass AND polpermissive AND polcmd IN ('r', '*') \
    AND CASE WHEN role = 0 THEN true ELSE pg_has_role(role, 'USAGE') END)";

pub(super) enum Rowset {
    /// Rows in the order in which they are stored. The names are quoted.
    Table { name: String, columns: Vec<String>, pages: i64 },
    /// Materialised on the server, since its order could otherwise depend on the selected columns.
    Query { sql: String, width: usize },
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

impl Rowset {
    /// Finds the target. Also returns its name, and a prepared statement that describes its
    /// columns.
    pub(super) fn find(
        session: &Postgres,
        address: &Address,
        target: &Target,
    ) -> Result<(Self, String, Statement)> {
        let client = session.client();
        let prepare = |sql: &str| session.wait(client.prepare(sql));
        let wanted = match target {
            Target::Table(wanted) => wanted,
            Target::Query(query) => {
                let sql = query.sql(
                    |index| format!("${}", index + 1),
                    literal,
                    |sql| Ok(prepare(sql)?.params().len()),
                )?;
                let described = prepare(&sql)?;
                if described.columns().is_empty() {
                    return Err(address.error("`query` must be a SELECT; dq only reads"));
                }
                return Ok((
                    Self::Query { sql: sql.clone(), width: described.columns().len() },
                    sql,
                    described,
                ));
            }
        };
        let known = session.wait(async {
            let rows = client.query(RELATIONS, &[wanted]).await?;
            rows.iter()
                .map(|row| {
                    Ok(Relation {
                        schema: row.try_get(0)?,
                        name: row.try_get(1)?,
                        is_in_search_path: row.try_get(2)?,
                    })
                })
                .collect()
        })?;
        let table = Relation::find(wanted, known, address)?;
        let name = format!("{}.{}", quoted(&table.schema), quoted(&table.name));
        // Preparing this locks the table, so it cannot be dropped while its storage is looked at.
        let sql = format!("SELECT * FROM {name}");
        let described = prepare(&sql)?;
        let (is_stored, pages) = session.wait(async {
            match client.query_opt(STORAGE, &[&name]).await? {
                Some(row) => Ok((row.try_get(0)?, row.try_get(1)?)),
                // The table is newer than the snapshot. The caller notices that, and takes a new
                // snapshot.
                None => Ok((false, 0)),
            }
        })?;
        let columns: Vec<_> =
            described.columns().iter().map(|column| quoted(column.name())).collect();
        let rowset = if is_stored {
            Self::Table { name, columns, pages }
        } else {
            Self::Query { sql, width: columns.len() }
        };
        Ok((rowset, table.full_name(), described))
    }

    /// Row-level security with no policy for the user makes any table look empty, which is refused.
    pub(super) fn note_on_hidden_rows(
        &self,
        session: &Postgres,
        address: &Address,
        subject: &str,
    ) -> Result<Option<String>> {
        let Self::Table { name, .. } = self else { return Ok(None) };
        let (is_active, has_policy) = session.wait(async {
            let row = session.client().query_one(ROW_SECURITY, &[name]).await?;
            Ok((row.try_get(0)?, row.try_get(1)?))
        })?;
        match (is_active, has_policy) {
            (false, _) => Ok(None),
            (true, true) => Ok(Some(format!(
                "`{subject}` has row-level security, so only the rows that this user may see were read"
            ))),
            (true, false) => Err(address.error(format!(
                "row-level security hides every row of `{subject}` from this user; add a policy for them, or log in as a role with BYPASSRLS"
            ))),
        }
    }

    /// A statement that reads nothing, but locks all that the rows come from: the tables behind
    /// views, and partitions.
    pub(super) fn locking_statement(&self) -> String {
        format!("EXPLAIN {}", self.select(0, ""))
    }

    pub(super) fn column(&self, index: usize) -> String {
        match self {
            Self::Table { columns, .. } => columns[index].clone(),
            Self::Query { .. } => format!("c{index}"),
        }
    }

    pub(super) fn parts(&self) -> usize {
        match self {
            Self::Table { pages, .. } => (pages / MIN_PAGES_PER_PART).clamp(1, MAX_PARTS) as usize,
            Self::Query { .. } => 1,
        }
    }

    /// Turns index scans off for a table, since they would change the order of its rows.
    pub(super) fn settings(&self) -> &'static str {
        match self {
            Self::Table { .. } => {
                "SET LOCAL enable_indexscan = off; SET LOCAL enable_indexonlyscan = off; SET LOCAL jit = off"
            }
            Self::Query { .. } => "",
        }
    }

    fn names(&self, width: usize) -> String {
        (0..width).map(|index| self.column(index)).collect::<Vec<_>>().join(", ")
    }

    /// Selects `list` from all the rows.
    pub(super) fn unordered(&self, list: &str) -> String {
        match self {
            Self::Table { name, .. } => format!("SELECT {list} FROM {name}"),
            Self::Query { sql, width } => {
                format!("SELECT {list} FROM (\n{sql}\n) dq_rows({})", self.names(*width))
            }
        }
    }

    /// Selects `list` from the rows of one part, in a fixed order.
    pub(super) fn select(&self, part: usize, list: &str) -> String {
        match self {
            Self::Table { .. } if self.parts() == 1 => self.unordered(list),
            Self::Table { pages, .. } => {
                let first = |part: usize| pages * part as i64 / self.parts() as i64;
                let end = if part + 1 < self.parts() {
                    format!("AND ctid < '({},0)'", first(part + 1))
                } else {
                    String::new()
                };
                format!("{} WHERE ctid >= '({},0)' {end}", self.unordered(list), first(part))
            }
            Self::Query { sql, width } => {
                format!(
                    "WITH dq_rows({}) AS MATERIALIZED (SELECT * FROM (\n{sql}\n) dq_query) SELECT {list} FROM dq_rows",
                    self.names(*width)
                )
            }
        }
    }
}
