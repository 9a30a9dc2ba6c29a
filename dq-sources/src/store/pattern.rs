//! Globs and hidden names, which mean the same on this machine and in an object store.

/// Whether a file or folder is hidden, a marker such as `_SUCCESS`, a checksum, an editor's lock or
/// a copy that Hadoop has not finished.
pub(crate) fn is_ignored(name: &str, is_folder: bool) -> bool {
    let is_hidden = name.starts_with('.') || (name.starts_with('_') && !name.contains('='));
    let endings = [".crc", ".md5", ".sha1", ".sha256", ".sha512", "_$folder$", "._COPYING_"];
    is_hidden
        || name.starts_with("~$")
        || (!is_folder && endings.iter().any(|ending| name.ends_with(ending)))
}

pub(crate) fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// What a glob has between two slashes.
pub(crate) enum Step {
    Name(String),
    Wildcard(glob::Pattern),
    /// `**`: any number of folders, or none.
    AnyFolders,
}

impl Step {
    /// A wildcard matches a hidden name or a marker only if the pattern looks like one too, as `_*`
    /// does.
    pub(crate) fn matches(&self, name: &str, is_folder: bool) -> bool {
        match self {
            Self::Name(own) => own == name,
            Self::Wildcard(pattern) => {
                pattern.matches(name)
                    && (!is_ignored(name, is_folder) || is_ignored(pattern.as_str(), false))
            }
            Self::AnyFolders => is_folder && !is_ignored(name, true),
        }
    }
}

pub(crate) struct Pattern(Vec<Step>);

impl Pattern {
    pub(crate) fn new(steps: &[&str]) -> Result<Self, glob::PatternError> {
        let step = |text: &&str| match *text {
            "**" => Ok(Step::AnyFolders),
            text if has_wildcard(text) => glob::Pattern::new(text).map(Step::Wildcard),
            text => Ok(Step::Name(text.to_owned())),
        };
        steps.iter().map(step).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn steps(&self) -> &[Step] {
        &self.0
    }

    /// How many steps come before the first wildcard.
    pub(crate) fn fixed(&self) -> usize {
        self.0.iter().take_while(|step| matches!(step, Step::Name(_))).count()
    }

    /// Whether it matches the whole of `path`. `is_folder` says whether the last component is a
    /// folder.
    pub(crate) fn matches(&self, path: &[&str], is_folder: bool) -> bool {
        // `reached[n]` says whether the pattern so far matches exactly the first n components.
        let mut reached = vec![false; path.len() + 1];
        reached[0] = true;
        for step in &self.0 {
            let fits = |at: usize| step.matches(path[at], is_folder || at + 1 < path.len());
            if matches!(step, Step::AnyFolders) {
                (0..path.len()).for_each(|at| reached[at + 1] |= reached[at] && fits(at));
            } else {
                (0..path.len()).rev().for_each(|at| reached[at + 1] = reached[at] && fits(at));
                reached[0] = false;
            }
        }
        reached[path.len()]
    }
}
