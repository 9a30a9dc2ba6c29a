//! "Did you mean" suggestions, and wording that messages share.

/// The most choices that are worth listing when none is near.
const MAX_LISTED: usize = 12;

/// A name without its letter case and the spaces around it.
pub fn folded(name: &str) -> String {
    name.trim().to_lowercase()
}

/// The name in `known` that `name` is most likely a misspelling of.
pub fn nearest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let wanted = normalized(name);
    let similarity = |candidate: &str| {
        let candidate = normalized(candidate);
        let spelling = strsim::normalized_damerau_levenshtein(&wanted, &candidate);
        let overlaps = wanted.len().min(candidate.len()) >= 3
            && (candidate.contains(&wanted) || wanted.contains(&candidate));
        if overlaps { spelling.max(0.5 + spelling / 4.0) } else { spelling }
    };
    known
        .into_iter()
        .map(|candidate| (similarity(candidate.as_ref()), candidate))
        .filter(|(score, _)| *score >= 0.5)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, candidate)| candidate.as_ref().to_owned())
}

/// What follows "there is no …": the nearest name, or the choices when there are few.
pub fn advice<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<S> = known.into_iter().collect();
    match nearest(name, &known) {
        Some(near) => format!("; did you mean `{near}`?"),
        None if known.is_empty() => String::new(),
        None => format!("; the choices are {}", list(&known)),
    }
}

/// Names in backticks, cut short when there are many.
pub fn list<S: AsRef<str>>(names: &[S]) -> String {
    let shown: Vec<_> =
        names.iter().take(MAX_LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A column that the user did not name. Where a file has no header its name is a cell, so unless cells
/// may be quoted it goes by its number.
pub fn column(name: &str, position: usize, quote_cells: bool) -> String {
    if quote_cells { format!("`{name}`") } else { format!("column {}", position + 1) }
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 row`, `2 rows`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// The start of `text`, for quoting in a message.
pub fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 80;
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Lowercase letters and digits only, and few enough of them to compare quickly.
fn normalized(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).take(64).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_name_that_was_meant() {
        let known = ["id", "product", "unit price", "completeness"];
        assert_eq!(nearest("prodcut", known).unwrap(), "product");
        assert_eq!(nearest("Unit_Price", known).unwrap(), "unit price");
        assert_eq!(nearest("price", known).unwrap(), "unit price");
        assert_eq!(nearest("wingspan", known), None);
    }

    #[test]
    fn groups_digits() {
        assert_eq!([0, 999, 1000, 1234567].map(grouped), ["0", "999", "1,000", "1,234,567"]);
    }
}
