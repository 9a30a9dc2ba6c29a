//! From text to a syntax tree, with variables put in as values.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use datafusion::sql::sqlparser::ast::{Expr, Statement, Visit};
use datafusion::sql::sqlparser::dialect::SparkSqlDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};
use dq_core::names::excerpt;
use dq_core::text::{expand, number_shape};
use dq_core::{Environment, Error, Result};

/// A chain of operators is as deep as it is long, and evaluating it recurses.
const MOST_OPERATORS: usize = 500;
/// Parsing recurses too.
const DEEPEST: usize = 50;
/// In bytes. A syntax tree takes a hundred times the room of its text.
const LONGEST: usize = 2 << 20;

pub(crate) fn expression(sql: &str, environment: &Environment) -> Result<Expr> {
    parse(sql, environment, |parser| parser.parse_expr())
}

pub(crate) fn query(sql: &str, environment: &Environment) -> Result<Statement> {
    let statement = parse(sql, environment, |parser| {
        let statement = parser.parse_statement()?;
        while parser.consume_token(&Token::SemiColon) {}
        Ok(statement)
    })?;
    match statement {
        Statement::Query(_) => Ok(statement),
        _ => Err(crate::query::not_read_only()),
    }
}

fn parse<T: Visit>(
    sql: &str,
    environment: &Environment,
    read: impl FnOnce(&mut Parser) -> Result<T, ParserError>,
) -> Result<T> {
    let invalid =
        |problem: String| Error::Sql(format!("the SQL `{}` is not valid: {problem}", excerpt(sql)));
    if sql.len() > LONGEST {
        return Err(Error::Limit(format!(
            "SQL may be at most {} MB long; keep a long list of values in a dataset",
            LONGEST >> 20
        )));
    }
    let dialect = SparkSqlDialect;
    let (text, variables) = Variables::mark(sql, environment)?;
    let tokens =
        Tokenizer::new(&dialect, &text).tokenize().map_err(|error| invalid(error.message))?;
    let tokens = tokens.into_iter().flat_map(|token| variables.fill(token));
    let tokens = tokens.filter(|token| !matches!(token, Token::Whitespace(_)));
    let tokens = crate::intervals::respell(tokens.collect());
    if operators(&tokens) > MOST_OPERATORS {
        return Err(Error::Limit(format!(
            "SQL may have at most {MOST_OPERATORS} operators; use IN for a long list of values"
        )));
    }
    // Where CASE or NOT is too deep, the parser takes the word for a name and reports something else.
    if depth(&tokens) >= DEEPEST {
        return Err(too_deep());
    }
    let mut parser = Parser::new(&dialect).with_recursion_limit(DEEPEST).with_tokens(tokens);
    let parsed = read(&mut parser).map_err(|error| match error {
        ParserError::RecursionLimitExceeded => too_deep(),
        ParserError::ParserError(problem) | ParserError::TokenizerError(problem) => {
            invalid(problem)
        }
    })?;
    match parser.next_token().token {
        Token::EOF => {
            crate::expansion::check(&parsed)?;
            crate::double_quotes::check(&parsed)?;
            Ok(parsed)
        }
        leftover => Err(invalid(format!("`{leftover}` is left over"))),
    }
}

fn too_deep() -> Error {
    Error::Limit(format!("SQL may be nested at most {DEEPEST} deep"))
}

/// The most brackets, CASEs and consecutive NOTs that are open at once.
fn depth(tokens: &[Token]) -> usize {
    let (mut open, mut nots, mut deepest) = (0_usize, 0, 0);
    for token in tokens {
        let keyword = if let Token::Word(word) = token { word.keyword } else { Keyword::NoKeyword };
        nots = if keyword == Keyword::NOT { nots + 1 } else { 0 };
        match (token, keyword) {
            (Token::LParen, _) | (_, Keyword::CASE) => open += 1,
            (Token::RParen, _) | (_, Keyword::END) => open = open.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(open + nots);
    }
    deepest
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
    // Comparisons that are joined by AND or OR add no depth, so they only count in bulk.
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

/// Variables stand in the text as marker words until it is tokenised, so that no value is ever read as SQL.
struct Variables<'a> {
    prefix: String,
    values: Vec<&'a str>,
}

impl<'a> Variables<'a> {
    fn mark(sql: &str, environment: &'a Environment) -> Result<(String, Self)> {
        // Text cannot hold its own hash, so no word of it is taken for a marker.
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

    fn fill(&self, token: Token) -> Vec<Token> {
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
