//! Listing folders and matching globs on this machine.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use dq_core::{Error, Result, names};
use walkdir::WalkDir;

use super::error::cannot_read;
use super::pattern::{Pattern, Step, has_wildcard, is_ignored};

pub(crate) fn parent(path: &Path) -> &Path {
    or_here(path.parent().unwrap_or(path))
}

fn or_here(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Whether `path` exists. A broken link counts, so that reading it gives an error.
pub(crate) fn exists(path: &Path) -> Result<bool> {
    match path.symlink_metadata() {
        Ok(_) => Ok(true),
        Err(error) if is_absent(&error) => Ok(false),
        Err(error) => Err(unreadable(path, error)),
    }
}

pub(crate) fn unreadable(path: &Path, error: io::Error) -> Error {
    if error.kind() == ErrorKind::NotFound && path.is_symlink() {
        return Error::input(path.display(), "is a broken link; fix or remove it");
    }
    cannot_read(&path.display().to_string(), error)
}

/// `root` and all that is below it, without hidden names and markers such as `_SUCCESS`.
pub(crate) fn walk(root: &Path) -> impl Iterator<Item = Result<walkdir::DirEntry>> {
    let is_hidden = |path: &Path, is_folder| {
        is_ignored(&path.file_name().unwrap_or_default().to_string_lossy(), is_folder)
    };
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(move |entry| {
        entry.depth() == 0 || !is_hidden(entry.path(), entry.file_type().is_dir())
    });
    entries.filter_map(move |entry| {
        let error = match entry {
            Ok(entry) => return Some(Ok(entry)),
            Err(error) => error,
        };
        let path = error.path().unwrap_or(root).to_owned();
        // Some editors' lock files are broken links.
        if path != root && is_hidden(&path, path.is_dir()) {
            return None;
        }
        Some(Err(match error.into_io_error() {
            Some(error) => unreadable(&path, error),
            None => Error::input(path.display(), "is a link to a folder above it; remove it"),
        }))
    })
}

/// Parses `location` as a glob. An existing path is never a glob, whatever characters it has.
pub(crate) fn glob(location: &Path) -> Result<Option<Pattern>> {
    let Some(text) = location.to_str().filter(|text| has_wildcard(text) && !location.exists())
    else {
        return Ok(None);
    };
    let steps: Vec<_> = location.iter().filter_map(|step| step.to_str()).collect();
    Pattern::new(&steps).map(Some).map_err(|error| Error::input(text, error))
}

/// The files and folders that a location names. The glob crate's own search is not used, because it
/// silently skips unreadable folders and broken links.
pub(crate) fn matches(location: &Path) -> Result<BTreeSet<PathBuf>> {
    let Some(pattern) = glob(location)? else {
        return if exists(location)? {
            Ok(BTreeSet::from([location.to_owned()]))
        } else {
            Err(missing(location))
        };
    };
    let mut paths = BTreeSet::from([PathBuf::new()]);
    for step in pattern.steps() {
        let mut deeper = BTreeSet::new();
        for path in &paths {
            if or_here(path).metadata().map_err(|error| unreadable(path, error))?.is_dir() {
                deeper.extend(matches_in(path, step)?);
            }
        }
        paths = deeper;
    }
    let wants_folders = location.to_string_lossy().ends_with(std::path::is_separator);
    let paths = paths.iter().map(|path| or_here(path).to_owned());
    Ok(paths.filter(|path| !wants_folders || !path.is_file()).collect())
}

fn matches_in(folder: &Path, step: &Step) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let root = or_here(folder);
    match step {
        Step::Name(name) => {
            let path = folder.join(name);
            found.extend(exists(&path)?.then_some(path));
        }
        Step::Wildcard(_) => {
            for entry in root.read_dir().map_err(|error| unreadable(root, error))? {
                let name = entry.map_err(|error| unreadable(root, error))?.file_name();
                let path = folder.join(&name);
                if step.matches(&name.to_string_lossy(), path.is_dir()) {
                    found.push(path);
                }
            }
        }
        Step::AnyFolders => {
            for entry in walk(root) {
                let entry = entry?;
                if let Ok(below) = entry.path().strip_prefix(root)
                    && entry.file_type().is_dir()
                {
                    found.push(folder.iter().chain(below).collect());
                }
            }
        }
    }
    Ok(found)
}

fn missing(location: &Path) -> Error {
    let siblings = parent(location)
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
