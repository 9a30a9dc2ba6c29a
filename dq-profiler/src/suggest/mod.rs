//! Rules that today's table passes, and that tomorrow's should.

mod holdout;
mod order;
mod ranges;
mod rules;
mod yaml;

use std::sync::Arc;

use dq_checks::{Check, Constraint, ConstraintResult, Level, Outcome, Suite, Verification};
use dq_core::{Error, Result, Source};

use self::holdout::Split;
use crate::Profiler;

/// One rule, and why.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// The column that it is about, unless it is about the table.
    pub column: Option<String>,
    /// As a rule line.
    pub rule: String,
    /// Warning for a guess.
    pub level: Level,
    /// What was seen.
    pub seen: String,
    /// How it failed on the rows that were held out, if it did. It is then no part of the suite.
    pub holdout_failure: Option<String>,
}

/// The rules for a table.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Suggestions {
    /// The rows that they were learnt from.
    pub rows: u64,
    /// The rows that they were then tried on, if any were held out.
    pub holdout_rows: Option<u64>,
    /// Those about the table, then those of each column.
    pub rules: Vec<Suggestion>,
    /// What a user should know about the reading.
    pub notes: Vec<String>,
}

/// How to suggest rules.
#[derive(Clone)]
pub struct Suggester {
    profiler: Profiler,
    holdout: Option<(f64, u64)>,
}

impl Suggester {
    /// Learns from the profile that `profiler` makes.
    pub fn new(profiler: Profiler) -> Self {
        Self { profiler, holdout: None }
    }

    /// Learns without a `share` of the rows, which `seed` picks, and tries the rules on those.
    pub fn holdout(self, share: f64, seed: u64) -> Self {
        Self { holdout: Some((share, seed)), ..self }
    }

    /// Profiles `source`, then checks it with the rules, so that keys are confirmed exactly and no
    /// rule is suggested that it does not pass.
    pub fn run(&self, source: Arc<dyn Source>) -> Result<Suggestions> {
        let source = source.settled()?.unwrap_or(source);
        let (learnt_from, held_out) = match self.holdout {
            Some((share, _)) if !(share > 0.0 && share < 1.0) => {
                return Err(Error::Invalid(
                    "the share to hold out must be between 0 and 1, as in 0.2".into(),
                ));
            }
            Some((share, seed)) => (
                Split::of(&source, share, seed, false),
                Some(Split::of(&source, share, seed, true)),
            ),
            None => (source.clone(), None),
        };
        let profile = self.profiler.clone().run(learnt_from)?.into_profile();
        let mut rules = rules::for_table(
            &profile,
            source.is_text(),
            &order::rising_columns(source.as_ref(), &profile)?,
        );
        // A suite would read these as variables.
        rules.retain(|suggestion| !suggestion.rule.contains("${"));

        let mut holdout_rows = None;
        if let Some(held_out) = held_out {
            let (rows, results) = self.verify(&rules, held_out)?;
            if rows == 0 || profile.rows == 0 {
                return Err(Error::Invalid("the table has too few rows to hold some out".into()));
            }
            // The number of rows says nothing of a part of them.
            for (suggestion, result) in
                rules.iter_mut().zip(results).filter(|(suggestion, _)| suggestion.column.is_some())
            {
                suggestion.holdout_failure = result
                    .filter(|result| result.outcome == Outcome::Failure)
                    .map(|result| result.message);
            }
            holdout_rows = Some(rows);
        }
        let mut results = self.verify(&rules, source)?.1.into_iter();
        rules.retain(|suggestion| {
            results.next().flatten().is_some_and(|result| result.outcome == Outcome::Success)
                || suggestion.holdout_failure.is_some()
        });
        Ok(Suggestions { rows: profile.rows, holdout_rows, rules, notes: profile.notes })
    }

    /// The rows of `source`, and the result of each rule that reads back from its line.
    fn verify(
        &self,
        rules: &[Suggestion],
        source: Arc<dyn Source>,
    ) -> Result<(u64, Vec<Option<ConstraintResult>>)> {
        let settings = &self.profiler.settings;
        let mut suite = Suite::new("suggested").timezone(settings.environment.timezone);
        suite.data.filters = self.profiler.filters.clone();
        for suggestion in rules {
            let constraint = Constraint::parse(&suggestion.rule, &settings.registry);
            suite.checks.push(constraint.into_iter().fold(Check::error(""), Check::constraint));
        }
        let report =
            Verification::new(&suite, settings.clone()).examples(0).run(source)?.into_report();
        Ok((
            report.rows,
            report.checks.into_iter().map(|mut check| check.constraints.pop()).collect(),
        ))
    }
}
