//! Putting the values of `${var.NAME}` into SQL as literals.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use datafusion::sql::sqlparser::tokenizer::Token;
use dq_core::text::{expand, number_shape};
use dq_core::{Environment, Result};

/// Variables are replaced by marker words until the SQL is tokenised, so that no value is ever read
/// as SQL.
pub(super) struct Variables<'a> {
    prefix: String,
    values: Vec<&'a str>,
}

impl<'a> Variables<'a> {
    pub(super) fn mark(sql: &str, environment: &'a Environment) -> Result<(String, Self)> {
        // The marker includes a hash of the SQL, so the SQL itself cannot contain it.
        let prefix =
            format!("dq_variable_{:x}_", BuildHasherDefault::<DefaultHasher>::new().hash_one(sql));
        let mut values = Vec::new();
        let text =
            expand(sql, |placeholder| match placeholder.strip_prefix("var.") {
                Some(name) => {
                    values.push(environment.var(name)?);
                    Ok(Some(format!("{prefix}{}_", values.len() - 1)))
                }
                // A query is checked before its tables are known.
                None => Ok(matches!(placeholder, "src_table" | "target_table")
                    .then(|| placeholder.to_owned())),
            })?;
        Ok((text, Self { prefix, values }))
    }

    fn fill_text(&self, text: &str) -> String {
        let mut pieces = text.split(&self.prefix);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |filled, piece| {
            let (index, rest) = piece.split_once('_').unwrap_or_default();
            filled
                + index.parse().ok().and_then(|index: usize| self.values.get(index)).unwrap_or(&"")
                + rest
        })
    }

    pub(super) fn fill(&self, token: Token) -> Vec<Token> {
        match token {
            Token::SingleQuotedString(text) => {
                vec![Token::SingleQuotedString(self.fill_text(&text))]
            }
            Token::DoubleQuotedString(text) => {
                vec![Token::DoubleQuotedString(self.fill_text(&text))]
            }
            Token::Word(word) if word.quote_style.is_some() => {
                vec![Token::make_word(&self.fill_text(&word.value), word.quote_style)]
            }
            Token::Word(word) if word.value.starts_with(&self.prefix) => {
                let value = self.fill_text(&word.value);
                let is_number =
                    number_shape(value.as_bytes()).is_some_and(|shape| !shape.has_leading_zero);
                match value.strip_prefix('-') {
                    Some(magnitude) if is_number => {
                        vec![Token::Minus, Token::Number(magnitude.to_owned(), false)]
                    }
                    None if is_number && !value.starts_with('+') => {
                        vec![Token::Number(value, false)]
                    }
                    _ => vec![Token::SingleQuotedString(value)],
                }
            }
            other => vec![other],
        }
    }
}
