//! From files, folders and globs to a list of files of one format.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use dq_core::{Error, Result, names};
use walkdir::WalkDir;

use crate::input::{Input, cannot_read};

/// Formats that hold tables but are not read, so that passing over them would drop rows.
const OTHER_TABLES: [&str; 13] = [
    "json", "jsonl", "ndjson", "xlsx", "xls", "ods", "orc", "avro", "arrow", "feather", "gz",
    "zst", "zip",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Parquet,
    Csv,
}

pub(crate) struct Found {
    pub(crate) format: Format,
    pub(crate) inputs: Vec<Input>,
    pub(crate) notes: Vec<String>,
}

pub(crate) fn find(locations: &[impl AsRef<Path>]) -> Result<Found> {
    let mut files = Vec::new();
    let mut passed_over = Vec::new();
    for location in locations.iter().map(AsRef::as_ref) {
        let before = files.len();
        for path in matches(location)? {
            if !path.is_dir() {
                let input = Input::new(&path)?;
                files.push((format_of(&input, &path)?.unwrap_or(Format::Csv), input, path));
                continue;
            }
            for path in folder(&path)? {
                let input = Input::new(&path)?;
                match format_of(&input, &path)? {
                    Some(format) => files.push((format, input, path)),
                    None => passed_over.push(input.name),
                }
            }
        }
        if files.len() == before {
            return Err(Error::input(
                location.display(),
                "holds no Parquet, CSV or TSV file; check the path, or name the files",
            ));
        }
    }

    let Some((format, first, _)) = files.first() else {
        return Err(Error::Invalid("no data was named".into()));
    };
    if let Some((_, other, _)) = files.iter().find(|(other, ..)| other != format) {
        return Err(other.error(format!(
            "is not of the same format as {}; use a glob to pick one kind",
            first.name
        )));
    }
    let mut seen = HashSet::new();
    if let Some((_, twice, _)) = files.iter().find(|(_, _, path)| !seen.insert(resolved(path))) {
        return Err(twice.error("is named twice, so its rows would be counted twice"));
    }
    let notes = (!passed_over.is_empty())
        .then(|| format!("passed over files that are not tables: {}", names::list(&passed_over)));
    let is_partitioned =
        |path: &Path| path.parent().and_then(Path::file_name).is_some_and(is_partition);
    let partitions = files
        .iter()
        .any(|(_, _, path)| is_partitioned(path))
        .then(|| "the `key=value` names of folders are not read as columns".to_owned());
    Ok(Found {
        format: *format,
        inputs: files.into_iter().map(|(_, input, _)| input).collect(),
        notes: notes.into_iter().chain(partitions).collect(),
    })
}

fn as_glob(location: &Path) -> Option<&str> {
    location.to_str().filter(|text| text.contains(['*', '?', '[']) && !location.exists())
}

fn matches(location: &Path) -> Result<Vec<PathBuf>> {
    if let Some((scheme, _)) = location.to_str().and_then(|text| text.split_once("://")) {
        // The rest of the address may hold a password.
        return Err(Error::Invalid(format!(
            "`{scheme}://` locations cannot be read; name a Parquet or CSV file, a folder or a glob"
        )));
    }
    let Some(pattern) = as_glob(location) else {
        return if location.exists() {
            Ok(vec![location.to_owned()])
        } else {
            Err(missing(location))
        };
    };
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let paths = glob::glob_with(pattern, options).map_err(|error| Error::input(pattern, error))?;
    let paths = paths.map(|path| path.map_err(|error| cannot_read(pattern, error.into())));
    let paths = paths.collect::<Result<Vec<_>>>()?;
    // `*` also matches the marker files that writers leave, and `**` the folders above its files.
    let is_marker =
        |path: &PathBuf| path.file_name().is_some_and(is_hidden) && path.extension().is_none();
    let parents: HashSet<_> =
        paths.iter().filter_map(|path| path.parent()).map(Path::to_owned).collect();
    Ok(paths.into_iter().filter(|path| !is_marker(path) && !parents.contains(path)).collect())
}

fn missing(location: &Path) -> Error {
    let parent =
        location.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let siblings = parent
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .take(10_000)
        .filter_map(|entry| entry.file_name().into_string().ok());
    let advice =
        match names::nearest(&location.file_name().unwrap_or_default().to_string_lossy(), siblings)
        {
            Some(near) => format!("did you mean {}?", location.with_file_name(near).display()),
            None => "check the path".to_owned(),
        };
    Error::input(location.display(), format!("no such file or folder; {advice}"))
}

fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name.as_encoded_bytes().starts_with(b"_")
}

fn is_partition(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().contains(&b'=')
}

/// The files below `root`, in order of name, without hidden ones and markers such as `_SUCCESS`.
fn folder(root: &Path) -> Result<Vec<PathBuf>> {
    if root.join("_delta_log").is_dir() {
        return Err(Error::input(
            root.display(),
            "is a Delta table, whose files include deleted rows; export it to Parquet first",
        ));
    }
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();

    let entries = entries.filter_entry(|entry| {
        entry.depth() == 0
            || !is_hidden(entry.file_name())
            || (entry.file_type().is_dir() && is_partition(entry.file_name()))
    });
    let entries = entries
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| cannot_read(&root.display().to_string(), error.into()))?;
    Ok(entries
        .into_iter()
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
        .collect())
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// `None` if neither the name nor the first bytes say.
fn format_of(input: &Input, path: &Path) -> Result<Option<Format>> {
    let (extension, start) = (extension(path), input.bytes(0, 4)?);
    let is_packed = [&b"\x1f\x8b"[..], b"PK\x03\x04", b"\x28\xb5\x2f\xfd"]
        .iter()
        .any(|magic| start.starts_with(magic));
    match extension.as_str() {
        _ if start == b"PAR1" && input.bytes(input.len.saturating_sub(4), 4)? == b"PAR1" => {
            Ok(Some(Format::Parquet))
        }
        "parquet" | "parq" | "pq" => Ok(Some(Format::Parquet)),
        other if is_packed || OTHER_TABLES.contains(&other) => Err(input.error(
            "is compressed or in a format that cannot be read; save it as Parquet or as plain CSV",
        )),
        "csv" | "tsv" | "tab" | "psv" => Ok(Some(Format::Csv)),
        _ => Ok(None),
    }
}

/// `path` with links followed, whether or not its last part exists.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (std::path::absolute(path), path.file_name()) {
        (Ok(absolute), Some(name)) => {
            absolute.parent().map_or(absolute.clone(), |parent| resolved(parent).join(name))
        }
        _ => path.to_owned(),
    })
}

pub(crate) fn covers(locations: &[PathBuf], path: &Path) -> bool {
    let path = resolved(path);
    let is_table = !path.file_name().is_some_and(is_hidden)
        && ["csv", "tsv", "parquet"]
            .iter()
            .chain(&OTHER_TABLES)
            .any(|known| *known == extension(&path));
    let options = glob::MatchOptions {
        require_literal_separator: true,
        require_literal_leading_dot: true,
        case_sensitive: true,
    };
    locations.iter().any(|location| {
        let pattern =
            as_glob(location).and_then(|_| glob::Pattern::new(resolved(location).to_str()?).ok());
        let mut found =
            matches(location).unwrap_or_default().into_iter().map(|found| resolved(&found));
        pattern.is_some_and(|pattern| pattern.matches_path_with(&path, options))
            || found.any(|found| found == path || (is_table && path.starts_with(found)))
    })
}
