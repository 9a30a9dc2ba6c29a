//! Opening files and reading them whole, as a run does.

use std::path::Path;

use arrow::datatypes::Field;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use dq_core::schema::{UNREADABLE, WHY_TEXT, describe};
use dq_core::{Error, Form, Request, Result, Source};
use dq_sources::{TableOptions, open};

/// Names with their values. That of `types` is `column=type`.
pub(crate) type Options<'a> = &'a [(&'a str, &'a str)];

#[derive(Debug, PartialEq)]
pub(crate) struct Table {
    fields: Vec<Field>,
    /// Null is `∅`.
    columns: Vec<Vec<String>>,
    pub(crate) lines: Vec<u64>,
    pub(crate) notes: String,
}

impl Table {
    pub(crate) fn of(source: &dyn Source) -> Result<Self> {
        let fields: Vec<_> = source.schema().fields().iter().map(|it| Field::clone(it)).collect();
        let request = Request::new((0..fields.len()).map(|column| (column, Form::Typed)).collect());
        let (mut columns, mut lines) = (vec![Vec::new(); fields.len()], Vec::new());
        for part in 0..source.parts() {
            for batch in source.read(part, &request.clone().with_positions())? {
                let batch = batch?;
                lines.extend(batch.positions);
                for (texts, column) in columns.iter_mut().zip(batch.columns) {
                    let (array, format) = (column.to_array()?, FormatOptions::new().with_null("∅"));
                    let formatter = ArrayFormatter::try_new(&array, &format)?;
                    texts.extend((0..batch.rows).map(|row| formatter.value(row).to_string()));
                }
            }
        }
        Ok(Self { fields, columns, lines, notes: source.notes().join("\n") })
    }

    fn position(&self, name: &str) -> usize {
        let position = self.fields.iter().position(|field| field.name() == name);
        position.unwrap_or_else(|| panic!("no `{name}` in {self:?}"))
    }

    /// Such as `int64: 1|2|∅`. Of a long column, only the last three values.
    pub(crate) fn column(&self, name: &str) -> String {
        let (position, rows) = (self.position(name), self.lines.len());
        let values = &self.columns[position][if rows > 20 { rows - 3 } else { 0 }..];
        format!("{}: {}", describe(self.fields[position].data_type()), values.join("|"))
    }

    /// Every value of a column.
    pub(crate) fn cells(&self, name: &str) -> &[String] {
        &self.columns[self.position(name)]
    }

    /// Such as `a,b 1,x 2,y`.
    pub(crate) fn rows(&self) -> String {
        let header: Vec<_> = self.fields.iter().map(|field| field.name().as_str()).collect();
        let mut lines = vec![header.join(",")];
        for row in 0..self.lines.len() {
            lines
                .push(self.columns.iter().map(|it| it[row].as_str()).collect::<Vec<_>>().join(","));
        }
        lines.join(" ")
    }

    /// Why a column is text.
    pub(crate) fn why(&self, name: &str) -> &str {
        let metadata = self.fields[self.position(name)].metadata();
        metadata.get(WHY_TEXT).or(metadata.get(UNREADABLE)).map_or("", |why| why)
    }
}

pub(crate) fn read_path(path: &Path, settings: Options) -> Result<Table> {
    let mut options = TableOptions::default();
    for (name, value) in settings {
        match (*name, value.split_once('=')) {
            ("types", Some((column, type_name))) => options.declare(column, type_name)?,
            _ => options.set(name, &[value])?,
        }
    }
    let source = open(&[path], &options)?;
    match Table::of(source.as_ref()) {
        Err(Error::Provisional) => Table::of(source.settled()?.unwrap().as_ref()),
        table => table,
    }
}

/// A temporary folder with these files in it.
pub(crate) fn folder_of(files: &[(&str, impl AsRef<[u8]>)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

pub(crate) fn read_files(files: &[(&str, &[u8])], options: Options) -> Result<Table> {
    read_path(folder_of(files).path(), options)
}

#[track_caller]
pub(crate) fn read(name: &str, content: &str, options: Options) -> Table {
    match read_files(&[(name, content.as_bytes())], options) {
        Ok(table) => table,
        Err(error) => panic!("{error}\nin: {content:.300}"),
    }
}

#[track_caller]
pub(crate) fn csv(content: &str) -> Table {
    read("t.csv", content, &[])
}

/// Column `v` of a file whose rows have these `values`, as they are to be written.
#[track_caller]
pub(crate) fn values(values: &[&str]) -> Table {
    csv(&format!("k,v\n{}", values.iter().map(|value| format!("1,{value}\n")).collect::<String>()))
}

/// As [`values`], after so many rows of `usual` that the file is typed from a sample.
#[track_caller]
pub(crate) fn late(usual: &str, last: &[&str]) -> Table {
    values(&[&vec![usual; 40_000], last].concat())
}

#[track_caller]
pub(crate) fn says(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in: {text}"));
}

#[track_caller]
pub(crate) fn refuses(name: &str, content: impl AsRef<[u8]>, options: Options, phrases: &[&str]) {
    match read_files(&[(name, content.as_ref())], options) {
        Ok(table) => panic!("read as {:.300}", table.rows()),
        Err(error) => says(&error.to_string(), phrases),
    }
}
