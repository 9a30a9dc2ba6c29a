use dq_checks::TableSpec;
use dq_core::{Result, Tz};

use super::pair;

/// How to read the main table. Each takes the place of what a suite says.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct Reading {
    /// Only the rows for which this is true. Such a run is a trial, and is not recorded
    #[arg(long = "where", value_name = "SQL")]
    pub filter: Option<String>,
    /// The zone of times that name none. Default: the suite's, or UTC
    #[arg(long, value_name = "ZONE")]
    pub timezone: Option<String>,
    /// A column's type, in place of the inferred one (repeatable)
    #[arg(long = "type", value_name = "COLUMN=TYPE", value_parser = pair::<String>)]
    pub types: Vec<(String, String)>,
    /// In a database, the table or view, such as public.orders
    #[arg(long, value_name = "NAME")]
    pub table: Option<String>,
    /// In a database, a SELECT in the server's own SQL
    #[arg(long, value_name = "SQL", conflicts_with = "table")]
    pub query: Option<String>,
    /// The environment variable that holds the database's password
    #[arg(long, value_name = "VARIABLE")]
    pub password_env: Option<String>,
    /// In a workbook, the sheet's name, or its number from 1
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// One character, `tab`, or `none` for a single column. Default: detected
    #[arg(long, value_name = "CHAR")]
    pub separator: Option<String>,
    /// `point` or `comma`. Default: detected
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<String>,
    /// `true`, `false`, the header's line, or its lines as in 1-2. Default: detected
    #[arg(long, value_name = "WHERE")]
    pub header: Option<String>,
    /// Such as windows-1252. Default: UTF-8, or what a byte-order mark says
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// Such as dd/MM/yyyy. Default: detected
    #[arg(long, value_name = "PATTERN")]
    pub date_format: Option<String>,
    /// Words that are null in every column. Default: NA, NULL and \N where the file uses them so
    #[arg(long, value_name = "WORD,…", value_delimiter = ',', allow_hyphen_values = true)]
    pub null_values: Option<Vec<String>>,
    /// For rows with the wrong number of fields: `error` (the default), `quarantine`, or `pad` to fill short ones with nulls
    #[arg(long, value_name = "ACTION")]
    pub ragged: Option<String>,
    /// How many lines at the end are not rows. Default: a row of totals that adds up, with any notes below it
    #[arg(long, value_name = "LINES")]
    pub footer: Option<String>,
    /// The character that starts a comment line, or `none`. Default: detected
    #[arg(long, value_name = "CHAR")]
    pub comment: Option<String>,
    /// The character around quoted fields, or `none`. Default: "
    #[arg(long, value_name = "CHAR")]
    pub quote: Option<String>,
    /// `backslash` if that escapes quotes and separators, as in files from Spark and MySQL; or `none`
    #[arg(long, value_name = "STYLE")]
    pub escape: Option<String>,
    /// In JSON, the path to the rows, such as result.rows
    #[arg(long, value_name = "PATH")]
    pub records: Option<String>,
}

impl Reading {
    pub(crate) fn zone(&self, default: Tz) -> Result<Tz> {
        self.timezone.as_deref().map_or(Ok(default), dq_core::timezone)
    }

    /// `table` with these flags added.
    pub(crate) fn over(&self, mut table: TableSpec) -> TableSpec {
        let single = [
            ("separator", &self.separator),
            ("decimal", &self.decimal),
            ("header", &self.header),
            ("encoding", &self.encoding),
            ("date_format", &self.date_format),
            ("ragged", &self.ragged),
            ("footer", &self.footer),
            ("comment", &self.comment),
            ("quote", &self.quote),
            ("escape", &self.escape),
            ("records", &self.records),
            ("table", &self.table),
            ("query", &self.query),
            ("password_env", &self.password_env),
            ("sheet", &self.sheet),
        ];
        let options =
            single.into_iter().map(|(name, value)| (name, value.clone().map(|value| vec![value])));
        let options = options.chain([("null_values", self.null_values.clone())]);
        if self.table.is_some() || self.query.is_some() {
            table.options.retain(|(name, _)| name != "table" && name != "query");
        }
        table.options.extend(options.filter_map(|(name, values)| Some((name.to_owned(), values?))));
        table.filters.extend(self.filter.clone());
        table.types.extend(self.types.clone());
        table
    }
}
