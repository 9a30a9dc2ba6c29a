//! libpq's password file, whose lines are `host:port:database:user:password`.

use std::path::Path;

/// The file's text, or why it is not used.
pub(super) fn read(file: &Path) -> Result<String, String> {
    let unused = |why: &dyn std::fmt::Display| {
        format!("the password file {} was not used: {why}", file.display())
    };
    let metadata = file.metadata().map_err(|error| unused(&error))?;
    if !metadata.is_file() {
        return Err(unused(&"it is not a plain file"));
    }
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o077 != 0 {
        return Err(unused(&"others have access to it, which `chmod 600` ends"));
    }
    let bytes = std::fs::read(file).map_err(|error| unused(&error))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The password on the first line that matches the `wanted` host, port, database and user.
pub(super) fn find(text: &str, wanted: [&str; 4]) -> Option<String> {
    let password_on = |line: &str| {
        let mut rest = line.trim_end_matches('\r');
        for wanted in wanted {
            rest = match rest.strip_prefix("*:") {
                Some(rest) => rest,
                None => Some(field(rest)).filter(|(value, _)| value == wanted)?.1?,
            };
        }
        Some(field(rest).0)
    };
    let lines = text.trim_start_matches('\u{feff}').lines();
    lines.filter(|line| !line.starts_with('#')).find_map(password_on)
}

/// The first field without its escapes, and what follows its colon if it has one.
fn field(text: &str) -> (String, Option<&str>) {
    let mut value = String::new();
    let mut rest = text.chars();
    while let Some(character) = rest.next() {
        match character {
            ':' => return (value, Some(rest.as_str())),
            '\\' => value.push(rest.next().unwrap_or('\\')),
            other => value.push(other),
        }
    }
    (value, None)
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn the_first_line_that_matches_gives_the_password() {
        let text = "#db:*:*:*:comment\ndb:5432:shop:ann\n\\*:*:*:*:star\r\n\
            \\:\\:1:*:*:ann:a\\:b\\\\c:ignored\ndb:5432:shop:ann: first \r\ndb:*:*:*:second\\";
        let password = |host, user| find(text, [host, "5432", "shop", user]);
        assert_eq!(password("db", "ann").unwrap(), " first ");
        assert_eq!(password("db", "bob").unwrap(), "second\\");
        assert_eq!(password("::1", "ann").unwrap(), "a:b\\c");
        assert_eq!(password("*", "ann").unwrap(), "star");
        assert_eq!(password("#db", "ann"), None);
        assert_eq!(password("db2", "ann"), None);
    }
}
