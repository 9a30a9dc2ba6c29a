//! Paths on this machine.

use std::path::{Path, PathBuf};

/// `path` with links followed, whether or not its last part exists.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (std::path::absolute(path), path.file_name()) {
        (Ok(absolute), Some(name)) => {
            absolute.parent().map_or(absolute.clone(), |parent| resolved(parent).join(name))
        }
        _ => path.to_owned(),
    })
}
