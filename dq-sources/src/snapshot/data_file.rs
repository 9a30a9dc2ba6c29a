//! One file of a snapshot.

use super::file_name::is_named_as_table;
use crate::store::InputFile;

/// A file that may be part of the table.
#[derive(Clone)]
pub(crate) struct DataFile {
    pub(crate) input: InputFile,
    /// The `key=value` folders that it is in, from the outermost.
    pub(crate) folders: Vec<String>,
    /// Whether it was named or matched, and not just found in a folder.
    pub(crate) is_named: bool,
}

impl DataFile {
    /// `steps` are the components of the file's path, and the user wrote the first `fixed` of them.
    /// Of those, only the trailing `key=value` folders are partitions.
    pub(crate) fn new(
        input: InputFile,
        steps: &[impl AsRef<str>],
        fixed: usize,
        is_named: bool,
    ) -> Self {
        let folders: Vec<&str> =
            steps[..steps.len().saturating_sub(1)].iter().map(AsRef::as_ref).collect();
        let is_partition = |folder: &&str| folder.find('=').is_some_and(|at| at > 0);
        let first = folders[..fixed.min(folders.len())]
            .iter()
            .rposition(|folder| !is_partition(folder))
            .map_or(0, |at| at + 1);
        Self {
            input,
            folders: folders[first..]
                .iter()
                .copied()
                .filter(is_partition)
                .map(str::to_owned)
                .collect(),
            is_named,
        }
    }

    /// Whether it could hold rows, judging by its name and its folders.
    pub(crate) fn may_be_table(&self) -> bool {
        let name = self.file_name();
        // Hive gives its files no extension.
        self.is_named || is_named_as_table(name) || !name.contains('.') || !self.folders.is_empty()
    }

    /// The last component of its path.
    pub(crate) fn file_name(&self) -> &str {
        self.input.name.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}
