//! Intervals as Spark writes them, such as `interval '1 day'` and `interval 1 day 2 hours`. The parser
//! reads only one amount with its unit after it.

use datafusion::sql::sqlparser::dialect::SparkSqlDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};

const UNITS: [&str; 9] =
    ["year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"];

/// `tokens`, which have no white space, with each such interval as a sum of plain ones.
pub(super) fn rewrite(tokens: Vec<Token>) -> Vec<Token> {
    let mut rewritten = Vec::with_capacity(tokens.len());
    let mut rest = tokens.as_slice();
    while let [token, after @ ..] = rest {
        rest = after;
        let is_interval = matches!(token, Token::Word(word) if word.keyword == Keyword::INTERVAL);
        let Some((terms, length)) = is_interval.then(|| terms_after_keyword(after)).flatten()
        else {
            rewritten.push(token.clone());
            continue;
        };
        rest = &after[length..];
        let sum = terms.chunks(2).map(|term| [std::slice::from_ref(token), term].concat());
        let sum = sum.collect::<Vec<_>>().join(&Token::Plus);
        match terms.len() {
            2 => rewritten.extend(sum),
            _ => rewritten.extend([vec![Token::LParen], sum, vec![Token::RParen]].concat()),
        }
    }
    rewritten
}

/// The amounts and units that `tokens` start with, bare or in quotes, and how many tokens they take.
fn terms_after_keyword(tokens: &[Token]) -> Option<(Vec<Token>, usize)> {
    terms(tokens).or_else(|| {
        let [Token::SingleQuotedString(text), ..] = tokens else { return None };
        let mut inner = Tokenizer::new(&SparkSqlDialect, text).tokenize().ok()?;
        inner.retain(|token| !matches!(token, Token::Whitespace(_)));
        let (terms, length) = terms(&inner)?;
        (length == inner.len()).then_some((terms, 1))
    })
}

/// Each amount is given in quotes, which is the one form that a window's frame accepts.
fn terms(tokens: &[Token]) -> Option<(Vec<Token>, usize)> {
    let mut terms = Vec::new();
    let mut rest = tokens;
    loop {
        let (amount, unit, after) = match rest {
            [Token::Minus, Token::Number(amount, _), unit, after @ ..] => {
                (format!("-{amount}"), unit, after)
            }
            [Token::Number(amount, _), unit, after @ ..] => (amount.clone(), unit, after),
            _ => break,
        };
        let Token::Word(word) = unit else { break };
        let word = word.value.to_lowercase();
        if !UNITS.contains(&word.strip_suffix('s').unwrap_or(&word)) {
            break;
        }
        terms.extend([Token::SingleQuotedString(amount), unit.clone()]);
        rest = after;
    }
    (!terms.is_empty()).then(|| (terms, tokens.len() - rest.len()))
}
