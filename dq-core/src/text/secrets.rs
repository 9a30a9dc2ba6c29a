use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// `text` with the password of any address in it hidden. It is for echoing what a user wrote.
pub fn without_passwords(text: &str) -> Cow<'_, str> {
    static PASSWORD: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(://[^:/\s]*:).*(@)|(?i)([?&]password=)[^&\n]*").ok());
    match text.contains("://").then(|| PASSWORD.as_ref()).flatten() {
        Some(password) => password.replace_all(text, "$1$3***$2"),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_are_hidden_and_the_rest_is_kept() {
        for (text, shown) in [
            ("data: postgres://ann:p$w d%1@db/shop", "data: postgres://ann:***@db/shop"),
            ("mysql://ann:a@b/c#d@db:3306/shop", "mysql://ann:***@db:3306/shop"),
            ("postgres://db/shop?password=x y&table=t", "postgres://db/shop?password=***&table=t"),
            ("postgres://ann@db:5432/shop", "postgres://ann@db:5432/shop"),
            ("ann@example.com: 5", "ann@example.com: 5"),
        ] {
            assert_eq!(without_passwords(text), shown);
        }
    }
}
