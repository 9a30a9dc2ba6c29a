//! The flags that say how to read a table.

use clap::Args;
use dq_jobs::Reading;

use super::values::pair;

#[derive(Args)]
pub(crate) struct ReadingFlags {
    /// Only the rows for which this is true. Such a run is a trial, and is not recorded
    #[arg(long = "where", value_name = "SQL")]
    filter: Option<String>,
    /// The zone of times that name none. Default: the suite's, or UTC
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// A column's type, in place of the inferred one (repeatable)
    #[arg(long = "type", value_name = "COLUMN=TYPE", value_parser = pair::<String>)]
    types: Vec<(String, String)>,
    /// In a database, the table or view, such as public.orders
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// In a database, a SELECT in the server's own SQL
    #[arg(long, value_name = "SQL")]
    query: Option<String>,
    /// The environment variable that holds the database's password
    #[arg(long, value_name = "VARIABLE")]
    password_env: Option<String>,
    /// In a workbook, the sheet's name, or its number from 1
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// One character, `tab`, or `none` for a single column. Default: detected
    #[arg(long, value_name = "CHAR")]
    separator: Option<String>,
    /// `point` or `comma`. Default: detected
    #[arg(long, value_name = "MARK")]
    decimal: Option<String>,
    /// `true`, `false`, the header's line, or its lines as in 1-2. Default: detected
    #[arg(long, value_name = "WHERE")]
    header: Option<String>,
    /// Such as windows-1252. Default: UTF-8, or what a byte-order mark says
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Such as dd/MM/yyyy. Default: detected
    #[arg(long, value_name = "PATTERN")]
    date_format: Option<String>,
    /// Words that are null in every column. Default: NA, NULL and \N where the file uses them so
    #[arg(long, value_name = "WORD,…", value_delimiter = ',', allow_hyphen_values = true)]
    null_values: Option<Vec<String>>,
    /// For rows with the wrong number of fields: `error` (the default), `quarantine`, or `pad` to fill short ones with nulls
    #[arg(long, value_name = "ACTION")]
    ragged: Option<String>,
    /// How many lines at the end are not rows. Default: a row of totals that adds up, with any notes below it
    #[arg(long, value_name = "LINES")]
    footer: Option<String>,
    /// The character that starts a comment line, or `none`. Default: detected
    #[arg(long, value_name = "CHAR")]
    comment: Option<String>,
    /// The character around quoted fields, or `none`. Default: "
    #[arg(long, value_name = "CHAR")]
    quote: Option<String>,
    /// `backslash` if that escapes quotes and separators, as in files from Spark and MySQL; or `none`
    #[arg(long, value_name = "STYLE")]
    escape: Option<String>,
    /// In JSON, the path to the rows, such as result.rows
    #[arg(long, value_name = "PATH")]
    records: Option<String>,
}

impl From<ReadingFlags> for Reading {
    fn from(flags: ReadingFlags) -> Self {
        let mut reading = Self::default();
        reading.filter = flags.filter;
        reading.timezone = flags.timezone;
        reading.types = flags.types;
        reading.table = flags.table;
        reading.query = flags.query;
        reading.password_env = flags.password_env;
        reading.sheet = flags.sheet;
        reading.separator = flags.separator;
        reading.decimal = flags.decimal;
        reading.header = flags.header;
        reading.encoding = flags.encoding;
        reading.date_format = flags.date_format;
        reading.null_values = flags.null_values;
        reading.ragged = flags.ragged;
        reading.footer = flags.footer;
        reading.comment = flags.comment;
        reading.quote = flags.quote;
        reading.escape = flags.escape;
        reading.records = flags.records;
        reading
    }
}
