//! What the writers of lake folders leave beside their tables' files.

use dq_core::{Error, Result};

/// The folders that may show a table to be managed by a log.
pub(crate) const MARKER_FOLDERS: [&str; 3] = ["_delta_log", ".hoodie", "metadata"];

/// Whether a file or folder is hidden, a marker such as `_SUCCESS`, a checksum or an editor's lock.
pub(crate) fn is_passed_over(name: &str) -> bool {
    let is_hidden = name.starts_with('.') || (name.starts_with('_') && !name.contains('='));
    let endings = [".crc", ".md5", ".sha1", ".sha256", ".sha512", "_$folder$"];
    is_hidden || name.starts_with("~$") || endings.iter().any(|ending| name.ends_with(ending))
}

/// Refuses the table at `root` if its having `folder/file` shows that a log says which rows count.
pub(crate) fn refuse_managed(root: &str, folder: &str, file: &str) -> Result<()> {
    let kind = match folder {
        "_delta_log" => "a Delta",
        ".hoodie" => "a Hudi",
        "metadata" if file.contains(".metadata.json") || file == "version-hint.text" => {
            "an Iceberg"
        }
        _ => return Ok(()),
    };
    let remedy = "export it to Parquet, or check it from Spark or Python";
    Err(Error::input(root, format!("is {kind} table, whose files include deleted rows; {remedy}")))
}
