//! The data files that a path or a glob names on this machine.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use dq_connect::Location;
use dq_core::{Error, Result};

use super::data_file::DataFile;
use super::file_name::is_named_as_table;
use super::table_format::{ICEBERG_LOG, LOG_FOLDERS, TableFormat};
use crate::store::local::{exists, glob, is_absent, matches, parent, unreadable, walk};
use crate::store::{InputFile, is_ignored, resolved};

pub(super) struct Lister {
    /// Whether the table has just one location.
    is_only_location: bool,
    /// A cache of the folders that are known not to be inside a table with a log.
    plain_folders: HashSet<PathBuf>,
}

impl Lister {
    pub(super) fn new(is_only_location: bool) -> Self {
        Self { is_only_location, plain_folders: HashSet::new() }
    }

    pub(super) fn list(&mut self, location: &Path) -> Result<Vec<DataFile>> {
        // Each file, and whether it was named or matched directly.
        let mut files = BTreeMap::new();
        let mut last_folder: Option<PathBuf> = None;
        for path in matches(location)? {
            if !path.metadata().map_err(|error| unreadable(&path, error))?.is_dir() {
                if !self.is_only_location || path != location {
                    self.refuse_file_with_log(&path)?;
                }
                files.insert(path, true);
            } else if !last_folder.as_ref().is_some_and(|folder| path.starts_with(folder)) {
                files.extend(self.files_below(&path)?.into_iter().map(|file| (file, false)));
                last_folder = Some(path);
            }
        }
        // Folders before a glob's first wildcard are treated as if the user had named them.
        let fixed = glob(location)?.map_or(usize::MAX, |pattern| pattern.fixed());
        let fixed = fixed.min(location.iter().count());
        let listed = files.into_iter().map(|(file, is_named)| {
            let steps: Vec<_> = file.iter().map(|step| step.to_string_lossy()).collect();
            Ok(DataFile::new(InputFile::new(&file)?, &steps, fixed, is_named))
        });
        listed.collect()
    }

    fn files_below(&mut self, root: &Path) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for entry in walk(root) {
            let entry = entry?;
            if entry.file_type().is_dir() {
                self.refuse_folder_with_log(entry.path())?;
            } else if entry.file_type().is_file() {
                if entry.path_is_symlink() {
                    self.refuse_file_with_log(entry.path())?;
                }
                files.push(entry.into_path());
            } else if is_named_as_table(&entry.file_name().to_string_lossy()) {
                let problem = "is a pipe or a device; to read it, name it as a location";
                return Err(Error::input(entry.path().display(), problem));
            }
        }
        Ok(files)
    }

    /// For a link, both its own folder and its target's are checked.
    fn refuse_file_with_log(&mut self, file: &Path) -> Result<()> {
        if file.is_symlink() {
            self.refuse_folder_with_log(parent(&resolved(file)))?;
        }
        self.refuse_folder_with_log(parent(file))
    }

    fn refuse_folder_with_log(&mut self, folder: &Path) -> Result<()> {
        if self.plain_folders.contains(folder) {
            return Ok(());
        }
        let real = resolved(folder);
        for root in real.ancestors() {
            if !self.plain_folders.insert(root.to_owned()) {
                break;
            }
            if let Some(kind) = table_format_at(root, &real)? {
                return Err(kind.unsupported(root.display()));
            }
        }
        self.plain_folders.insert(folder.to_owned());
        Ok(())
    }
}

/// The format of the table at `root`, if it has a log. `below` is the folder that is being read.
fn table_format_at(root: &Path, below: &Path) -> Result<Option<TableFormat>> {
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
        // `metadata` is a common name, so an unreadable one only matters if `data` is being read.
        Err(_) if !below.starts_with(root.join("data")) => return Ok(None),
        Err(error) => return Err(unreadable(&log, error)),
    };
    for entry in entries {
        let name = entry.map_err(|error| unreadable(&log, error))?.file_name();
        if let Some(kind) = TableFormat::detect(ICEBERG_LOG, &name.to_string_lossy()) {
            return Ok(Some(kind));
        }
    }
    Ok(None)
}

/// Whether a file at `path` is, or once written would be, part of the table at `locations`.
pub fn covers(locations: &[PathBuf], path: &Path) -> bool {
    let path = resolved(path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_table = !is_ignored(&name, false) && is_named_as_table(&name);
    locations.iter().filter(|location| !Location::parse(location).is_url()).any(|location| {
        let steps: Vec<_> = path.iter().filter_map(|step| step.to_str()).collect();
        let pattern = glob(&resolved(location)).ok().flatten();
        let mut found =
            matches(location).unwrap_or_default().into_iter().map(|found| resolved(&found));
        pattern.is_some_and(|pattern| pattern.matches(&steps, false))
            || found.any(|found| found == path || (is_table && path.starts_with(found)))
    })
}
