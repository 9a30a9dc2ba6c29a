//! How to read a table. A suite and the command line set these by the same names.

mod null_values;
mod partition_filter;

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::buffer::BooleanBuffer;
use dq_core::text::{DecimalMark, TimeFormat, without_passwords};
use dq_core::{Environment, Error, Message, Result, SqlEngine, TypeName, Tz};
use encoding_rs::Encoding;

use self::null_values::NullValues;
use self::partition_filter::PartitionFilter;

const MAX_FOOTER_LINES: usize = 10_000;

/// How to read a table, where that is not inferred from its files.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TableOptions {
    /// The time zone for times that have none, in a text column where other times have one.
    pub timezone: Tz,
    /// Whether a row with an invalid value, which does not fit its declared type, is quarantined as
    /// [`Rejected`](dq_core::Rejected). Otherwise it is an error.
    #[doc(alias = "quarantine_invalid_values")]
    pub set_aside_misfits: bool,
    /// Whether messages may quote cells. Default: true.
    pub quote_cells: bool,
    /// Whether to read Parquet through the parquet crate's Arrow reader alone. That is slower, and is
    /// what the dictionary path is tested against.
    #[doc(hidden)]
    pub plain_parquet: bool,
    /// The values of `${var.NAME}` in `table`, `query` and `sheet`.
    pub vars: BTreeMap<String, String>,

    pub(crate) types: Vec<(String, TypeName)>,
    /// `Some(None)` means one column.
    pub(crate) separator: Option<Option<u8>>,
    pub(crate) decimal: Option<DecimalMark>,
    pub(crate) header: Header,
    pub(crate) encoding: Option<&'static Encoding>,
    pub(crate) date_format: Option<TimeFormat>,
    pub(crate) null_values: Option<NullValues>,
    pub(crate) ragged: Ragged,
    pub(crate) footer: Option<usize>,
    /// `Some(None)` means that no line is a comment.
    pub(crate) comment: Option<Option<u8>>,
    /// `Some(None)` means that no field is quoted.
    pub(crate) quote: Option<Option<u8>>,
    pub(crate) has_escapes: Option<bool>,
    /// The path to the rows in a JSON document.
    pub(crate) records: Option<String>,
    /// Set where dq has written the CSV itself, from a workbook.
    pub(crate) is_from_workbook: bool,
    pub(crate) sheet: Option<String>,
    pub(crate) table: Option<String>,
    pub(crate) query: Option<String>,
    #[cfg_attr(not(any(feature = "postgres", feature = "mysql")), allow(dead_code))]
    pub(crate) password_env: Option<String>,
    pub(crate) partition_filter: Option<PartitionFilter>,
}

/// What to do with a row whose number of fields differs from the header's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ragged {
    Error,
    Quarantine,
    /// The fields that it lacks are null.
    Pad,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Header {
    Detect,
    /// There is a header, even if it looks like a row.
    Present,
    Absent,
    /// The line of the names, and the last of any more lines such as units. Both count from 1.
    Lines(usize, usize),
}

impl Default for TableOptions {
    fn default() -> Self {
        Self {
            timezone: Tz::UTC,
            set_aside_misfits: false,
            quote_cells: true,
            plain_parquet: false,
            types: Vec::new(),
            separator: None,
            decimal: None,
            header: Header::Detect,
            encoding: None,
            date_format: None,
            null_values: None,
            ragged: Ragged::Error,
            footer: None,
            comment: None,
            quote: None,
            has_escapes: None,
            records: None,
            is_from_workbook: false,
            vars: BTreeMap::new(),
            sheet: None,
            table: None,
            query: None,
            password_env: None,
            partition_filter: None,
        }
    }
}

impl TableOptions {
    /// The name of each option that [`set`](Self::set) takes, and what it is for.
    pub const DESCRIPTIONS: &[(&str, &str)] = &[
        ("separator", "One character, `tab`, or `none` for a single column."),
        ("decimal", "`point` or `comma`."),
        ("header", "`true`, `false`, the header's line, or its lines as in 1-2."),
        ("encoding", "Such as windows-1252."),
        ("date_format", "Such as dd/MM/yyyy."),
        ("null_values", "Words that are null in every column."),
        (
            "ragged",
            "For rows with the wrong number of fields: `error`, `quarantine`, or `pad` to fill short ones with nulls.",
        ),
        ("footer", "How many lines at the end, such as totals, are not rows."),
        ("comment", "The character that starts a comment line, or `none`."),
        ("quote", "The character around quoted fields, or `none`."),
        ("escape", "`backslash` if that escapes quotes and separators, or `none`."),
        ("records", "In JSON, the path to the rows, such as result.rows."),
        ("sheet", "In a workbook, the sheet's name or number."),
        ("table", "In a database, the table or view."),
        ("query", "In a database, a SELECT in the server's own SQL."),
        ("password_env", "The environment variable that holds the database's password."),
    ];

    /// The names that [`set`](Self::set) takes.
    pub const NAMES: &[&str] = &{
        let mut names = [""; Self::DESCRIPTIONS.len()];
        let mut index = 0;
        while index < names.len() {
            names[index] = Self::DESCRIPTIONS[index].0;
            index += 1;
        }
        names
    };

    /// Sets an option as a suite does: `separator`, `decimal`, `header`, `encoding`, `date_format`,
    /// `null_values`, `ragged`, `footer`, `comment`, `quote`, `escape`, `records`, `sheet`, `table`,
    /// `query` or `password_env`. Only `null_values` takes other than one value.
    pub fn set(&mut self, name: &str, values: &[&str]) -> Result<()> {
        if name == "null_values" {
            let listed = self.null_values.insert(NullValues::default());
            values.iter().for_each(|word| listed.push(word));
            return Ok(());
        }
        let [value] = values else {
            return Err(Error::Invalid(format!("`{name}` needs one value")));
        };
        let shown = without_passwords(value);
        let needs = |what: &str| Error::Invalid(format!("`{name}` needs {what}, not `{shown}`"));
        let punctuation = || match value.as_bytes() {
            [byte] if byte.is_ascii_punctuation() && *byte != b'\\' => Ok(*byte),
            _ => Err(needs("one punctuation character, or `none`")),
        };
        match (name, value.to_lowercase().as_str()) {
            ("separator", "none") => self.separator = Some(None),
            ("separator", word) => {
                let byte = match (word, value.as_bytes()) {
                    ("comma", _) => b',',
                    ("semicolon", _) => b';',
                    ("tab" | "\\t", _) => b'\t',
                    ("bar" | "pipe", _) => b'|',
                    ("space", _) => b' ',
                    (_, [byte]) if !b"\"\r\n".contains(byte) => *byte,
                    _ => {
                        return Err(needs(
                            "one ASCII character, `tab`, or `none` for a single column",
                        ));
                    }
                };
                self.separator = Some(Some(byte));
            }
            ("decimal", "." | "point" | "dot") => self.decimal = Some(DecimalMark::Point),
            ("decimal", "," | "comma") => self.decimal = Some(DecimalMark::Comma),
            ("decimal", _) => return Err(needs("`point` or `comma`")),
            ("header", "true" | "yes") => self.header = Header::Present,
            ("header", "false" | "no" | "none") => self.header = Header::Absent,
            ("header", lines) => {
                let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
                self.header = match (first.trim().parse(), last.trim().parse()) {
                    (Ok(first @ 1..), Ok(last)) if first <= last => Header::Lines(first, last),
                    _ => {
                        return Err(needs(
                            "true, false, the header's line, or its lines as in 1-2",
                        ));
                    }
                };
            }
            ("encoding", label) => {
                let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
                // encoding_rs treats the label ASCII as windows-1252, which would accept any byte.
                let label = if label.ends_with("ascii") { "utf-8" } else { label };
                let encoding = known(label).or_else(|| known(&label.replace('-', "")));
                self.encoding =
                    Some(encoding.ok_or_else(|| {
                        needs("a name such as utf-8, windows-1252, utf-16le or gbk")
                    })?);
            }
            ("date_format", _) => self.date_format = Some(TimeFormat::new(value)?),
            ("ragged", "error") => self.ragged = Ragged::Error,
            ("ragged", "quarantine") => self.ragged = Ragged::Quarantine,
            ("ragged", "pad") => self.ragged = Ragged::Pad,
            ("ragged", _) => return Err(needs("`error`, `quarantine` or `pad`")),
            ("footer", count) => {
                let count = count.parse().ok().filter(|count| *count <= MAX_FOOTER_LINES);
                self.footer = Some(count.ok_or_else(|| needs("a number of lines, up to 10,000"))?);
            }
            ("comment", "none") => self.comment = Some(None),
            ("comment", _) => self.comment = Some(Some(punctuation()?)),
            ("quote", "none") => self.quote = Some(None),
            ("quote", _) => self.quote = Some(Some(punctuation()?)),
            ("escape", "backslash" | "\\") => self.has_escapes = Some(true),
            ("escape", "none") => self.has_escapes = Some(false),
            ("escape", _) => return Err(needs("`backslash` or `none`")),
            ("records", _) => self.records = Some((*value).to_owned()),
            ("sheet", _) => self.sheet = Some((*value).to_owned()),
            ("table", _) => self.table = Some((*value).to_owned()),
            ("query", _) => self.query = Some((*value).to_owned()),
            ("password_env", _) => self.password_env = Some((*value).to_owned()),
            _ => return Err(Error::unknown("option", name, Self::NAMES)),
        }
        Ok(())
    }

    /// Gives `column` a type in place of the inferred or stored one.
    pub fn declare(&mut self, column: &str, type_name: &str) -> Result<()> {
        let type_name: TypeName = type_name.parse()?;
        type_name.data_type()?;
        self.types.retain(|(known, _)| known != column);
        self.types.push((column.to_owned(), type_name));
        Ok(())
    }

    /// Skips the files whose `key=value` folders cannot match one of the SQL `filters`. The caller
    /// must still filter the rows of the other files.
    #[doc(alias = "partition filter", alias = "partition pruning")]
    pub fn skip_files(
        &mut self,
        filters: &[String],
        engine: Arc<dyn SqlEngine>,
        environment: Environment,
    ) {
        self.partition_filter =
            Some(PartitionFilter { filters: filters.to_vec(), engine, environment });
    }

    /// Whether [`skip_files`](Self::skip_files) was given any filter.
    pub fn has_filters(&self) -> bool {
        self.partition_filter
            .as_ref()
            .is_some_and(|partition_filter| !partition_filter.filters.is_empty())
    }

    /// Whether `null_values` is set.
    pub fn has_null_values(&self) -> bool {
        self.null_values.is_some()
    }

    /// For each row of partition values in `keys`, whether it may match the filters given to
    /// [`skip_files`](Self::skip_files). It is for a caller that opens the partitions itself.
    pub fn may_match(&self, keys: &RecordBatch) -> BooleanBuffer {
        let is_retyped = self
            .types
            .iter()
            .any(|(column, _)| dq_core::ColumnRef::find(keys.schema_ref(), column).is_ok());
        match self.partition_filter.as_ref().filter(|_| !is_retyped) {
            Some(partition_filter) => {
                partition_filter.may_match(keys.schema_ref(), keys.columns(), keys.num_rows())
            }
            None => BooleanBuffer::new_set(keys.num_rows()),
        }
    }

    /// A name with its variables filled in.
    pub(crate) fn fill(&self, name: &str) -> Result<String> {
        let mut environment = Environment::default();
        environment.vars = self.vars.clone();
        environment.fill(name)
    }

    /// The options as text that differs whenever a value could be read differently.
    pub(crate) fn fingerprint(&self) -> String {
        let sheet = self.sheet.as_deref().and_then(|sheet| self.fill(sheet).ok());
        format!(
            "{:?}",
            Self {
                quote_cells: true,
                vars: BTreeMap::new(),
                partition_filter: None,
                sheet,
                ..self.clone()
            }
        )
    }

    /// Quotes `cell` for a message, or redacts it if `quote_cells` is off.
    pub(crate) fn quote(&self, cell: &[u8]) -> Message {
        let cell = Message::cell(&String::from_utf8_lossy(cell));
        if self.quote_cells { cell } else { cell.redacted().into() }
    }
}
