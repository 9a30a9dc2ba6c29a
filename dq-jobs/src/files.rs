//! The files that jobs write. None takes its name until all are complete.

use std::path::{Path, PathBuf};

use dq_core::{Error, Result};
use dq_sources::{StagedFile, covers, destination};

/// `content`, ready to become the file at `path`.
pub(crate) fn stage(path: &Path, content: &str) -> Result<StagedFile> {
    let mut file = StagedFile::create(path)?;
    file.write(content.as_bytes())?;
    Ok(file)
}

/// Stages what `render` gives for each of `paths`.
pub(crate) fn stage_all(
    paths: &[PathBuf],
    render: impl Fn(&Path) -> Result<String>,
) -> Result<Vec<StagedFile>> {
    paths.iter().map(|path| stage(path, &render(path)?)).collect()
}

pub(crate) fn commit_all(files: Vec<StagedFile>) -> Result<()> {
    files.into_iter().try_for_each(StagedFile::commit)
}

/// Refuses an output that cannot be written, or that is another output or one of the `inputs`.
pub(crate) fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let inputs: Vec<_> = inputs.into_iter().map(|input| input.as_ref().to_owned()).collect();
    let mut earlier = Vec::new();
    for path in outputs {
        if covers(&inputs, path) || covers(&inputs, &destination(path)) {
            return Err(Error::input(
                path.display(),
                "is, or would become, an input of this run; write it somewhere else",
            ));
        }
        let destination = StagedFile::create(path)?.destination().to_owned();
        if earlier.contains(&destination) {
            return Err(Error::input(
                path.display(),
                "is named as two outputs; give each its own file",
            ));
        }
        earlier.push(destination);
    }
    Ok(())
}

/// Removes the file of an earlier run. A link to it stays, for the next run to write through.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let file = destination(path);
    if !file.is_file() {
        return Ok(());
    }
    match std::fs::remove_file(file) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(Error::io(format!("remove the earlier {}", path.display()), error))
        }
        _ => Ok(()),
    }
}
