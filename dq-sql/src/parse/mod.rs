//! From text to a syntax tree, with variables put in as values.

mod double_quotes;
mod expansion;
mod intervals;
mod limits;
mod variables;

use datafusion::sql::sqlparser::ast::{Expr, Statement, Visit};
use datafusion::sql::sqlparser::dialect::SparkSqlDialect;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};
use dq_core::names::excerpt;
use dq_core::{Environment, Error, Result};

use self::limits::{MAX_DEPTH, too_deep};
use self::variables::Variables;
use crate::errors::not_read_only;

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
        _ => Err(not_read_only()),
    }
}

fn parse<T: Visit>(
    sql: &str,
    environment: &Environment,
    read: impl FnOnce(&mut Parser) -> Result<T, ParserError>,
) -> Result<T> {
    let invalid =
        |problem: String| Error::Sql(format!("the SQL `{}` is not valid: {problem}", excerpt(sql)));
    limits::check_length(sql)?;
    let dialect = SparkSqlDialect;
    let (text, variables) = Variables::mark(sql, environment)?;
    let tokens =
        Tokenizer::new(&dialect, &text).tokenize().map_err(|error| invalid(error.message))?;
    let tokens = tokens.into_iter().flat_map(|token| variables.fill(token));
    let tokens = tokens.filter(|token| !matches!(token, Token::Whitespace(_)));
    let tokens = intervals::rewrite(tokens.collect());
    limits::check_tokens(&tokens)?;
    let mut parser = Parser::new(&dialect).with_recursion_limit(MAX_DEPTH).with_tokens(tokens);
    let parsed = read(&mut parser).map_err(|error| match error {
        ParserError::RecursionLimitExceeded => too_deep(),
        ParserError::ParserError(problem) | ParserError::TokenizerError(problem) => {
            invalid(problem)
        }
    })?;
    match parser.next_token().token {
        Token::EOF => {
            expansion::check(&parsed)?;
            double_quotes::check(&parsed)?;
            Ok(parsed)
        }
        leftover => Err(invalid(format!("`{leftover}` is left over"))),
    }
}
