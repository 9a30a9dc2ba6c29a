//! The files that a path or a glob names on this machine.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use dq_core::{Error, Result, names};
use walkdir::WalkDir;

use super::lake::{is_passed_over, refuse_managed};
use super::{GLOB, Listed};
use crate::files::is_named_as_table;
use crate::input::{Input, cannot_read};

pub(super) fn list(location: &Path) -> Result<Vec<Listed>> {
    let (mut listed, mut looked_at) = (Vec::new(), HashSet::new());
    // What is above a glob's first wildcard is not of the table's layout.
    let fixed = location
        .iter()
        .take_while(|step| as_glob(location).is_none() || !has_wildcard(step))
        .count();
    for path in matches(location)? {
        let is_named = !path.is_dir();
        // One file of a managed table may be checked by name, but not all of them.
        if !is_named || path != location {
            for above in
                resolved(&path).ancestors().filter(|above| looked_at.insert(above.to_path_buf()))
            {
                refuse_if_managed(above)?;
            }
        }
        for file in if is_named { vec![path] } else { folder(&path)? } {
            let steps: Vec<_> = file.iter().map(|step| step.to_string_lossy()).collect();
            listed.push(Listed::new(Input::new(&file)?, &steps, fixed, is_named));
        }
    }
    Ok(listed)
}

fn has_wildcard(step: &std::ffi::OsStr) -> bool {
    step.to_string_lossy().contains(super::WILDCARDS)
}

fn as_glob(location: &Path) -> Option<&str> {
    location.to_str().filter(|_| has_wildcard(location.as_os_str()) && !location.exists())
}

fn matches(location: &Path) -> Result<Vec<PathBuf>> {
    let Some(pattern) = as_glob(location) else {
        return if location.exists() {
            Ok(vec![location.to_owned()])
        } else {
            Err(missing(location))
        };
    };
    let paths = glob::glob_with(pattern, GLOB).map_err(|error| Error::input(pattern, error))?;
    let paths = paths.map(|path| path.map_err(|error| cannot_read(pattern, error.into())));
    let paths = paths.collect::<Result<Vec<_>>>()?;
    // `*` also matches what writers leave beside their files, and `**` the folders above its files.
    let is_marker = |path: &Path| {
        let mut steps = path.iter().filter(|step| !location.iter().any(|written| written == *step));
        let is_asked_for =
            |step| path.is_file() && path.file_name() == Some(step) && pattern.contains("_*");
        steps.any(|step| is_passed_over(&step.to_string_lossy()) && !is_asked_for(step))
    };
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

fn refuse_if_managed(folder: &Path) -> Result<()> {
    let name = folder.display().to_string();
    for marker in
        super::lake::MARKER_FOLDERS.into_iter().filter(|marker| folder.join(marker).is_dir())
    {
        let entries = folder.join(marker).read_dir().into_iter().flatten().flatten();
        let files = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        files.chain([String::new()]).try_for_each(|file| refuse_managed(&name, marker, &file))?;
    }
    Ok(())
}

/// The files below `root`, in order of name, without hidden ones and markers such as `_SUCCESS`.
fn folder(root: &Path) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| {
        entry.depth() == 0 || !is_passed_over(&entry.file_name().to_string_lossy())
    }) {
        let entry =
            entry.map_err(|error| cannot_read(&root.display().to_string(), error.into()))?;
        if entry.file_type().is_dir() {
            refuse_if_managed(entry.path())?;
        } else if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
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
    let is_table = !is_passed_over(&name) && is_named_as_table(&name);
    locations.iter().filter(|location| super::address(location).is_none()).any(|location| {
        let pattern =
            as_glob(location).and_then(|_| glob::Pattern::new(resolved(location).to_str()?).ok());
        let mut found =
            matches(location).unwrap_or_default().into_iter().map(|found| resolved(&found));
        pattern.is_some_and(|pattern| pattern.matches_path_with(&path, GLOB))
            || found.any(|found| found == path || (is_table && path.starts_with(found)))
    })
}
