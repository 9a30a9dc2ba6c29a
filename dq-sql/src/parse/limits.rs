//! Limits on the size of SQL as it is written, which keep parsing and evaluation within the stack.

use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::Token;
use dq_core::{Error, Result};

/// A chain of operators is as deep as it is long, and evaluating it recurses.
const MAX_OPERATORS: usize = 500;
/// Parsing recurses too.
pub(super) const MAX_DEPTH: usize = 50;
/// A syntax tree takes about a hundred times as much memory as its text.
const MAX_SQL_BYTES: usize = 2 << 20;

pub(super) fn check_length(sql: &str) -> Result<()> {
    if sql.len() > MAX_SQL_BYTES {
        return Err(Error::Limit(format!(
            "SQL may be at most {} MB long; keep a long list of values in a dataset",
            MAX_SQL_BYTES >> 20
        )));
    }
    Ok(())
}

pub(super) fn check_tokens(tokens: &[Token]) -> Result<()> {
    if operators(tokens) > MAX_OPERATORS {
        return Err(Error::Limit(format!(
            "SQL may have at most {MAX_OPERATORS} operators; use IN for a long list of values"
        )));
    }
    // Where CASE or NOT is too deep, the parser takes the word for a name and reports something else.
    if depth(tokens) >= MAX_DEPTH {
        return Err(too_deep());
    }
    Ok(())
}

pub(super) fn too_deep() -> Error {
    Error::Limit(format!("SQL may be nested at most {MAX_DEPTH} deep"))
}

/// The most brackets, CASEs and consecutive NOTs that are open at once.
fn depth(tokens: &[Token]) -> usize {
    let mut open = 0_usize;
    let mut nots = 0;
    let mut max_depth = 0;
    for token in tokens {
        let keyword = if let Token::Word(word) = token { word.keyword } else { Keyword::NoKeyword };
        nots = if keyword == Keyword::NOT { nots + 1 } else { 0 };
        match (token, keyword) {
            (Token::LParen, _) | (_, Keyword::CASE) => open += 1,
            (Token::RParen, _) | (_, Keyword::END) => open = open.saturating_sub(1),
            _ => {}
        }
        max_depth = max_depth.max(open + nots);
    }
    max_depth
}

fn operators(tokens: &[Token]) -> usize {
    let is_operator = |pair: &&[Token]| match pair {
        // A sign in a list is part of its number.
        [Token::Comma | Token::LParen, _]
        | [_, Token::Comma | Token::LParen | Token::RParen | Token::Period] => false,
        [_, Token::Word(word)] => matches!(
            word.keyword,
            Keyword::AND
                | Keyword::OR
                | Keyword::IS
                | Keyword::DIV
                | Keyword::LIKE
                | Keyword::UNION
                | Keyword::INTERSECT
                | Keyword::EXCEPT
                | Keyword::MINUS
                | Keyword::JOIN
                | Keyword::SIMILAR
                | Keyword::OVERLAPS
                | Keyword::MEMBER
                | Keyword::OPERATOR
                | Keyword::NOTNULL
                | Keyword::GLOB
                | Keyword::MATCH
                | Keyword::XOR
                | Keyword::ZONE
                | Keyword::COLLATE
        ),
        [_, token] => {
            !matches!(
                token,
                Token::Number(..) | Token::SingleQuotedString(_) | Token::DoubleQuotedString(_)
            ) && !is_comparison(token)
        }
        _ => false,
    };
    // Comparisons joined by AND or OR add no depth of their own, so they are counted separately.
    tokens
        .windows(2)
        .filter(is_operator)
        .count()
        .max(tokens.iter().filter(|token| is_comparison(token)).count() / 2)
}

fn is_comparison(token: &Token) -> bool {
    match token {
        Token::Word(word) => {
            matches!(word.keyword, Keyword::IN | Keyword::ILIKE | Keyword::RLIKE | Keyword::REGEXP)
        }
        _ => matches!(
            token,
            Token::Eq | Token::Neq | Token::Lt | Token::LtEq | Token::Gt | Token::GtEq
        ),
    }
}
