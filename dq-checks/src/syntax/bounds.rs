//! Assertions, and the arithmetic of their bounds.

use dq_core::names::{excerpt, grouped};
use dq_core::text::unambiguous_time;
use dq_core::{Comparison, Error, Result};

use super::scan::{after_word, is_word_part, quoted};
use crate::assertion::{Assertion, Bound, Test, literal};
use crate::baseline::Aggregate;
use crate::limits::{MAX_RUNS, MAX_TERMS};

impl std::str::FromStr for Assertion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        assertion(text)
    }
}

pub(super) fn assertion(text: &str) -> Result<Assertion> {
    let text = text.trim();
    let (is_negated, after_not) =
        after_word(text, "not").map_or((false, text), |rest| (true, rest));
    let mut parser = Parser { rest: text, terms: 0 };
    let test = if let Some((operator, rest)) = Comparison::strip(text) {
        parser.rest = rest;
        Test::Compare(operator, parser.sum()?)
    } else if let Some(rest) = after_word(after_not, "between") {
        parser.rest = rest;
        let low = parser.sum()?;
        parser.rest = after_word(parser.rest, "and").ok_or_else(|| parser.expected("`and`"))?;
        Test::Between { low, high: parser.sum()?, is_negated }
    } else {
        return Err(parser.expected("an assertion such as `>= 5` or `between 1 and 9`"));
    };
    parser.end().map(|()| Assertion(test))
}

pub(crate) fn bound(text: &str) -> Result<Bound> {
    let mut parser = Parser { rest: text, terms: 0 };
    let bound = parser.sum()?;
    parser.end().map(|()| bound)
}

struct Parser<'a> {
    rest: &'a str,
    terms: usize,
}

impl Parser<'_> {
    fn expected(&self, what: &str) -> Error {
        Error::Invalid(match self.rest.trim() {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what}, but found `{}`", excerpt(rest)),
        })
    }

    fn end(&self) -> Result<()> {
        let advice = match self.rest.trim() {
            "" => return Ok(()),
            rest if rest.starts_with(',') => {
                "; write numbers with a decimal point and no thousands marks".to_owned()
            }
            rest => {
                let near = dq_core::names::nearest(
                    rest.split_whitespace().next().unwrap_or_default(),
                    ["where", "by"],
                );
                near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
            }
        };
        Err(Error::Invalid(format!(
            "`{}` is left over after the assertion{advice}",
            excerpt(self.rest.trim())
        )))
    }

    fn take(&mut self, symbols: &[char]) -> Option<char> {
        self.rest = self.rest.trim_start();
        let symbol = self.rest.chars().next().filter(|next| symbols.contains(next))?;
        self.rest = &self.rest[symbol.len_utf8()..];
        Some(symbol)
    }

    fn chain(
        &mut self,
        operators: &[char],
        operand: fn(&mut Self) -> Result<Bound>,
    ) -> Result<Bound> {
        let mut left = operand(self)?;
        while let Some(operator) = self.take(operators) {
            left = Bound::Arithmetic(Box::new(left), operator, Box::new(operand(self)?));
        }
        Ok(left)
    }

    fn sum(&mut self) -> Result<Bound> {
        self.chain(&['+', '-'], |parser| parser.chain(&['*', '/'], Self::term))
    }

    /// An aggregate of earlier runs, such as `avg(last(7))`, if a function comes next.
    fn past(&mut self) -> Result<Option<Bound>> {
        let (word, rest) = self
            .rest
            .split_at(self.rest.find(|c: char| !is_word_part(c)).unwrap_or(self.rest.len()));
        if !word.starts_with(char::is_alphabetic) || !rest.trim_start().starts_with('(') {
            return Ok(None);
        }
        let aggregate = Aggregate::ALL
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(word))
            .map(|(_, aggregate)| *aggregate);
        if aggregate.is_some() {
            self.rest = rest.trim_start()[1..].trim_start();
        } else if !word.eq_ignore_ascii_case("last") {
            return Err(Error::unknown(
                "function of history",
                word,
                Aggregate::ALL.iter().map(|(name, _)| *name).chain(["last"]),
            ));
        }
        let call =
            after_word(self.rest, "last").and_then(|rest| rest.strip_prefix('(')?.split_once(')'));
        let (runs, rest) = call.ok_or_else(|| self.expected("earlier runs, as in avg(last(7))"))?;
        let count = runs.trim().parse().ok().filter(|runs| (1..=MAX_RUNS).contains(runs));
        let count = count.ok_or_else(|| {
            Error::Invalid(format!(
                "`last` needs a number of runs from 1 to the limit of {}, not `{}`",
                grouped(MAX_RUNS as u64),
                excerpt(runs)
            ))
        })?;
        self.rest = rest;
        match aggregate {
            None if count > 1 => Err(Error::Invalid(format!(
                "last({count}) is several values; make one of them, as in avg(last({count}))"
            ))),
            Some(_) if self.take(&[')']).is_none() => Err(self.expected("`)`")),
            _ => Ok(Some(Bound::Past(aggregate, count))),
        }
    }

    fn term(&mut self) -> Result<Bound> {
        self.terms += 1;
        if self.terms > MAX_TERMS {
            return Err(Error::Limit(format!(
                "the assertion has more terms than the limit of {MAX_TERMS}"
            )));
        }
        match self.take(&['-', '−', '+', '(']) {
            Some('+') => return self.term(),
            Some('(') => {
                let inner = self.sum()?;
                return self
                    .take(&[')'])
                    .map(|_| Bound::Parenthesised(Box::new(inner)))
                    .ok_or_else(|| self.expected("`)`"));
            }
            Some(_) => return Ok(Bound::Negated(Box::new(self.term()?))),
            None => {}
        }
        if let Some(past) = self.past()? {
            return Ok(past);
        }
        let text = self.rest;
        let (bound, rest) = quoted(text)
            .map(|(inside, rest)| (Bound::Text(inside), rest))
            .or_else(|| {
                text.strip_prefix("${var.")?
                    .split_once('}')
                    .map(|(name, rest)| (Bound::Variable(name.trim().to_owned()), rest))
            })
            .or_else(|| bare_date(text))
            .or_else(|| {
                ["true", "false"]
                    .into_iter()
                    .find_map(|word| Some((Bound::Text(word.to_owned()), after_word(text, word)?)))
            })
            .or_else(|| number(text))
            .ok_or_else(|| {
                self.expected("a number, a percentage, a duration, or a date or text in quotes")
            })?;
        self.rest = rest;
        Ok(bound)
    }
}

/// A date without quotes, which must not be taken for a subtraction or a division.
fn bare_date(text: &str) -> Option<(Bound, &str)> {
    let (word, rest) =
        text.split_at(text.find(|c: char| c.is_whitespace() || c == ')').unwrap_or(text.len()));
    let has_three_parts = |mark: char| {
        word.split(mark).count() == 3
            && word
                .split(mark)
                .all(|part| (1..=4).contains(&part.len()) && part.parse::<u16>().is_ok())
    };
    (unambiguous_time(word).is_some() || has_three_parts('-') || has_three_parts('/'))
        .then(|| (Bound::Text(word.to_owned()), rest))
}

fn number(text: &str) -> Option<(Bound, &str)> {
    let is_exponent_sign = |at: usize, c: char| {
        matches!(c, '+' | '-')
            && text[..at].ends_with(['e', 'E'])
            && literal(&format!("{}0", &text[..at])).is_some()
    };
    let end = text
        .char_indices()
        .find(|(at, c)| !is_word_part(*c) && *c != '.' && !is_exponent_sign(*at, *c))
        .map_or(text.len(), |(at, _)| at);
    let (word, rest) = text.split_at(end);
    // A space may stand before the % or the unit.
    let after = rest.trim_start();
    let suffix = if after.starts_with('%') {
        "%"
    } else {
        &after[..after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len())]
    };
    let readings = [(format!("{word}{suffix}"), &after[suffix.len()..]), (word.to_owned(), rest)];
    let is_sound =
        |text: &str| !word.is_empty() && literal(text).is_some_and(|value| !value.is_nan());
    readings
        .into_iter()
        .find(|(text, _)| is_sound(text))
        .map(|(text, rest)| (Bound::Literal(text), rest))
}
