//! Choosing the values that explain a constraint's failing rows.

use dq_core::Value;

/// The chance that failures which fell at random are given any cause.
const SIGNIFICANCE: f64 = 0.01;
/// In a large table even a slight tendency is significant, but it is not worth anyone's time.
const MIN_EXPLAINED: f64 = 0.1;
const MAX_CAUSES: usize = 3;

/// A value that is far more common among a constraint's failing rows than among the others.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Cause {
    /// A column, `date(column)` for the day of a time, or `dq_file`.
    pub column: String,
    /// Its value, which may be null.
    pub value: Value,
    /// The failing rows that have it.
    pub failing_rows: u64,
    /// The rows in the constraint's scope that have it.
    pub rows: u64,
    /// The failing rows that were read, with any value.
    pub all_failing_rows: u64,
    /// The rows in scope that were read, with any value.
    pub all_rows: u64,
}

impl Cause {
    /// Its share of the failing rows less its share of the passing ones (Youden's J). Of two values
    /// that cover the same failures, the narrower scores higher.
    fn explained(&self) -> f64 {
        let of_failing = share(self.failing_rows, self.all_failing_rows);
        of_failing - share(self.rows - self.failing_rows, self.all_rows - self.all_failing_rows)
    }

    /// Hoeffding's upper bound on the p-value of Fisher's exact test. Either margin may be taken as
    /// the sample, so the tighter of the two is used.
    fn chance(&self) -> f64 {
        let bound = |sample: u64, marked: u64| {
            let (found, expected) =
                (share(self.failing_rows, sample), share(marked, self.all_rows));
            let term = |p: f64, q: f64| if p > 0.0 { p * (p / q).ln() } else { 0.0 };
            (-(sample as f64) * (term(found, expected) + term(1.0 - found, 1.0 - expected))).exp()
        };
        bound(self.all_failing_rows, self.rows).min(bound(self.rows, self.all_failing_rows))
    }
}

fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole as f64
}

/// The few of `candidates` that explain the most, best first. Ties keep their order.
pub(crate) fn best(mut candidates: Vec<Cause>) -> Vec<Cause> {
    // Each value that was looked at is another opportunity for chance (Bonferroni).
    let threshold = SIGNIFICANCE / candidates.len() as f64;
    // If no row or every row fails, a share is NaN and nothing is kept.
    candidates.retain(|cause| cause.explained() >= MIN_EXPLAINED && cause.chance() <= threshold);
    candidates.sort_by(|a, b| b.explained().total_cmp(&a.explained()));
    candidates.truncate(MAX_CAUSES);
    candidates
}
