//! Rules that today's table passes, and that tomorrow's should.

mod holdout;
mod order;
mod ranges;
mod rules;
mod suggestion;
mod yaml;

use std::sync::Arc;

use dq_checks::{Check, Constraint, ConstraintResult, Outcome, Suite, Verification};
use dq_core::{Error, Result, Source};

use self::holdout::Split;
pub use self::suggestion::{Suggestion, Suggestions};
use crate::scan::Profiler;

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

        let holdout_rows = match held_out {
            Some(held_out) => Some(self.try_on_holdout(&mut rules, held_out)?),
            None => None,
        };
        if holdout_rows.is_some_and(|rows| rows == 0 || profile.rows == 0) {
            return Err(Error::Invalid("the table has too few rows to hold some out".into()));
        }
        let (_, results) = self.verify(&rules, source)?;
        let mut results = results.into_iter();
        rules.retain(|suggestion| {
            let holds =
                results.next().flatten().is_some_and(|result| result.outcome == Outcome::Success);
            // A rule that failed on the rows held out stays, to be shown as a comment.
            holds || suggestion.holdout_failure.is_some()
        });
        Ok(Suggestions { rows: profile.rows, holdout_rows, rules, notes: profile.notes })
    }

    /// Marks the rules that fail on the rows `held_out`, and gives the number of those rows.
    fn try_on_holdout(&self, rules: &mut [Suggestion], held_out: Arc<dyn Source>) -> Result<u64> {
        let (rows, results) = self.verify(rules, held_out)?;
        for (suggestion, result) in rules.iter_mut().zip(results) {
            // A rule about the whole table, such as its size, cannot be judged on a sample.
            if suggestion.column.is_some()
                && let Some(result) = result
                && result.outcome == Outcome::Failure
            {
                suggestion.holdout_failure = Some(result.message);
            }
        }
        Ok(rows)
    }

    /// The rows of `source`, and the result of each rule. A rule whose line does not parse has none.
    fn verify(
        &self,
        rules: &[Suggestion],
        source: Arc<dyn Source>,
    ) -> Result<(u64, Vec<Option<ConstraintResult>>)> {
        let settings = &self.profiler.settings;
        let mut suite = Suite::new("suggested").timezone(settings.environment.timezone);
        suite.data.filters = self.profiler.filters.clone();
        for suggestion in rules {
            let mut check = Check::error("");
            if let Ok(constraint) = Constraint::parse(&suggestion.rule, &settings.registry) {
                check = check.constraint(constraint);
            }
            suite.checks.push(check);
        }
        let report = Verification::new(&suite, settings.clone())
            .executor(self.profiler.executor.clone())
            .examples(0)
            .run(source)?
            .into_report();
        Ok((
            report.rows,
            report.checks.into_iter().map(|mut check| check.constraints.pop()).collect(),
        ))
    }
}
