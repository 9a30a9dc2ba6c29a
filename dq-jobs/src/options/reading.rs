//! How a table is read.

use dq_checks::TableSpec;
use dq_core::{Result, Tz};

use super::validate;
use crate::error::OptionError;

/// How to read the main table. Each takes the place of what a suite says.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Reading {
    /// Only the rows for which this is true. Such a run is a trial, and is not recorded
    pub filter: Option<String>,
    /// The zone of times that name none. Default: the suite's, or UTC
    pub timezone: Option<String>,
    /// Columns with their types, in place of the inferred ones
    pub types: Vec<(String, String)>,
    /// In a database, the table or view, such as public.orders
    pub table: Option<String>,
    /// In a database, a SELECT in the server's own SQL
    pub query: Option<String>,
    /// The environment variable that holds the database's password
    pub password_env: Option<String>,
    /// In a workbook, the sheet's name, or its number from 1
    pub sheet: Option<String>,
    /// One character, `tab`, or `none` for a single column. Default: detected
    pub separator: Option<String>,
    /// `point` or `comma`. Default: detected
    pub decimal: Option<String>,
    /// `true`, `false`, the header's line, or its lines as in 1-2. Default: detected
    pub header: Option<String>,
    /// Such as windows-1252. Default: UTF-8, or what a byte-order mark says
    pub encoding: Option<String>,
    /// Such as dd/MM/yyyy. Default: detected
    pub date_format: Option<String>,
    /// Words that are null in every column. Default: NA, NULL and \N where the file uses them so
    pub null_values: Option<Vec<String>>,
    /// For rows with the wrong number of fields: `error` (the default), `quarantine`, or `pad` to fill short ones with nulls
    pub ragged: Option<String>,
    /// How many lines at the end are not rows. Default: a row of totals that adds up, with any notes below it
    pub footer: Option<String>,
    /// The character that starts a comment line, or `none`. Default: detected
    pub comment: Option<String>,
    /// The character around quoted fields, or `none`. Default: "
    pub quote: Option<String>,
    /// `backslash` if that escapes quotes and separators, as in files from Spark and MySQL; or `none`
    pub escape: Option<String>,
    /// In JSON, the path to the rows, such as result.rows
    pub records: Option<String>,
}

impl Reading {
    pub(crate) fn validate(&self) -> Result<(), OptionError> {
        validate::exclusive(("query", self.query.is_some()), ("table", self.table.is_some()))?;
        validate::names("types", &self.types)
    }

    pub(crate) fn zone(&self, default: Tz) -> Result<Tz> {
        self.timezone.as_deref().map_or(Ok(default), dq_core::timezone)
    }

    /// `table` with these options added.
    pub(crate) fn apply_to(&self, mut table: TableSpec) -> TableSpec {
        let single_valued = [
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
        if self.table.is_some() || self.query.is_some() {
            table.options.retain(|(name, _)| name != "table" && name != "query");
        }
        for (name, value) in single_valued {
            if let Some(value) = value {
                table.options.push((name.to_owned(), vec![value.clone()]));
            }
        }
        if let Some(words) = &self.null_values {
            table.options.push(("null_values".to_owned(), words.clone()));
        }
        table.filters.extend(self.filter.clone());
        table.types.extend(self.types.clone());
        table
    }
}
