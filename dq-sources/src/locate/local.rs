//! The files that a path or a glob names on this machine.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use dq_connect::Location;
use dq_core::{Error, Result, names};
use walkdir::WalkDir;

use super::Listed;
use super::lake::{ICEBERG_LOG, LOG_FOLDERS, Managed, is_passed_over};
use super::pattern::{Pattern, Step, has_wildcard};
use crate::files::is_named_as_table;
use crate::input::{Input, cannot_read};

pub(super) struct Lister {
    /// Whether the table has just one location.
    is_alone: bool,
    /// The folders that are known not to be in a managed table, as they were written.
    unmanaged: HashSet<PathBuf>,
}

impl Lister {
    pub(super) fn new(is_alone: bool) -> Self {
        Self { is_alone, unmanaged: HashSet::new() }
    }

    pub(super) fn list(&mut self, location: &Path) -> Result<Vec<Listed>> {
        // Each with whether it was named or matched itself.
        let mut files = BTreeMap::new();
        let mut last_folder: Option<PathBuf> = None;
        for path in matches(location)? {
            if !path.metadata().map_err(|error| unreadable(&path, error))?.is_dir() {
                if !self.is_alone || path != location {
                    self.refuse_managed_file(&path)?;
                }
                files.insert(path, true);
            } else if !last_folder.as_ref().is_some_and(|folder| path.starts_with(folder)) {
                files.extend(self.files_below(&path)?.into_iter().map(|file| (file, false)));
                last_folder = Some(path);
            }
        }
        // What is above a glob's first wildcard is not of the table's layout.
        let fixed = glob(location)?.map_or(usize::MAX, |pattern| pattern.fixed());
        let fixed = fixed.min(location.iter().count());
        let listed = files.into_iter().map(|(file, is_named)| {
            let steps: Vec<_> = file.iter().map(|step| step.to_string_lossy()).collect();
            Ok(Listed::new(Input::new(&file)?, &steps, fixed, is_named))
        });
        listed.collect()
    }

    fn files_below(&mut self, root: &Path) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for entry in walk(root) {
            let entry = entry?;
            if entry.file_type().is_dir() {
                self.refuse_managed_folder(entry.path())?;
            } else if entry.file_type().is_file() {
                if entry.path_is_symlink() {
                    self.refuse_managed_file(entry.path())?;
                }
                files.push(entry.into_path());
            } else if is_named_as_table(&entry.file_name().to_string_lossy()) {
                let problem = "is a pipe or a device; to read it, name it as a location";
                return Err(Error::input(entry.path().display(), problem));
            }
        }
        Ok(files)
    }

    /// A link counts both where it is and where it leads.
    fn refuse_managed_file(&mut self, file: &Path) -> Result<()> {
        if file.is_symlink() {
            self.refuse_managed_folder(parent(&resolved(file)))?;
        }
        self.refuse_managed_folder(parent(file))
    }

    fn refuse_managed_folder(&mut self, folder: &Path) -> Result<()> {
        if self.unmanaged.contains(folder) {
            return Ok(());
        }
        let real = resolved(folder);
        for root in real.ancestors() {
            if !self.unmanaged.insert(root.to_owned()) {
                break;
            }
            if let Some(kind) = managed(root, &real)? {
                return Err(kind.refusal(root.display()));
            }
        }
        self.unmanaged.insert(folder.to_owned());
        Ok(())
    }
}

/// The kind of table that `root` is, if it has a log. `below` is the folder that is wanted.
fn managed(root: &Path, below: &Path) -> Result<Option<Managed>> {
    for (name, kind) in LOG_FOLDERS {
        let log = root.join(name);
        if exists(&log)? && !log.is_file() {
            return Ok(Some(kind));
        }
    }
    let log = root.join(ICEBERG_LOG);
    let entries = match log.read_dir() {
        Ok(entries) => entries,
        Err(error) if is_absent(&error) => return Ok(None),
        // The name is a common one, and an Iceberg table keeps its files in `data`.
        Err(_) if !below.starts_with(root.join("data")) => return Ok(None),
        Err(error) => return Err(unreadable(&log, error)),
    };
    for entry in entries {
        let name = entry.map_err(|error| unreadable(&log, error))?.file_name();
        if let Some(kind) = Managed::shown_by(ICEBERG_LOG, &name.to_string_lossy()) {
            return Ok(Some(kind));
        }
    }
    Ok(None)
}

fn parent(path: &Path) -> &Path {
    or_here(path.parent().unwrap_or(path))
}

fn or_here(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// A broken link exists, so that reading it is an error.
fn exists(path: &Path) -> Result<bool> {
    match path.symlink_metadata() {
        Ok(_) => Ok(true),
        Err(error) if is_absent(&error) => Ok(false),
        Err(error) => Err(unreadable(path, error)),
    }
}

fn unreadable(path: &Path, error: io::Error) -> Error {
    if error.kind() == ErrorKind::NotFound && path.is_symlink() {
        return Error::input(path.display(), "is a link to nothing; mend or remove it");
    }
    cannot_read(&path.display().to_string(), error)
}

/// `root` and all that is below it, without hidden names and markers such as `_SUCCESS`.
fn walk(root: &Path) -> impl Iterator<Item = Result<walkdir::DirEntry>> {
    let is_hidden = |path: &Path, is_folder| {
        is_passed_over(&path.file_name().unwrap_or_default().to_string_lossy(), is_folder)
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
        // Some editors' locks are links to nothing.
        if path != root && is_hidden(&path, path.is_dir()) {
            return None;
        }
        Some(Err(match error.into_io_error() {
            Some(error) => unreadable(&path, error),
            None => Error::input(path.display(), "is a link to a folder above it; remove it"),
        }))
    })
}

/// A name that exists is no glob, whatever its characters.
fn glob(location: &Path) -> Result<Option<Pattern>> {
    let Some(text) = location.to_str().filter(|text| has_wildcard(text) && !location.exists())
    else {
        return Ok(None);
    };
    let steps: Vec<_> = location.iter().filter_map(|step| step.to_str()).collect();
    Pattern::new(&steps).map(Some).map_err(|error| Error::input(text, error))
}

/// The files and folders that a location names. The glob crate's own search is not used, since it
/// takes a folder that it cannot enter, or a broken link, for no match.
fn matches(location: &Path) -> Result<BTreeSet<PathBuf>> {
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
    let (mut found, root) = (Vec::new(), or_here(folder));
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
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_table = !is_passed_over(&name, false) && is_named_as_table(&name);
    locations.iter().filter(|location| !Location::parse(location).is_url()).any(|location| {
        let steps: Vec<_> = path.iter().filter_map(|step| step.to_str()).collect();
        let pattern = glob(&resolved(location)).ok().flatten();
        let mut found =
            matches(location).unwrap_or_default().into_iter().map(|found| resolved(&found));
        pattern.is_some_and(|pattern| pattern.matches(&steps, false))
            || found.any(|found| found == path || (is_table && path.starts_with(found)))
    })
}
