//! The distance between a column's two distributions.

use dq_analyzers::distance::{PairedCounts, Ranks};
use dq_checks::{percentage, rounded};

use super::categories::{Categories, in_words};
use super::finding::{Distances, FindingKind};
use super::pair::{NEW, OLD, Pair, SIGNIFICANCE};

/// A smaller L-infinity distance does not matter, and is within the error of the sketches.
const MIN_GAP: f64 = 0.03;
/// From this population stability index on, a shift between exact histograms matters.
const MIN_PSI: f64 = 0.1;
const BINS: usize = 10;

/// How the new distribution differs from the old.
struct Shift {
    counts: PairedCounts,
    l_infinity: f64,
    /// `None` leaves it to the chi-square test.
    is_significant: Option<bool>,
    description: String,
}

impl Pair<'_> {
    /// `None` if the distributions cannot be compared.
    pub(super) fn compare_distributions(
        &mut self,
        categories: Option<Categories>,
    ) -> Option<Distances> {
        let shift = match (&self.old.ranks, &self.new.ranks, categories) {
            (Some(old), Some(new), _) => self.numeric_shift(old, new)?,
            (_, _, Some(categories)) => self.categorical_shift(&categories)?,
            (None, None, None) => self.categorical_shift(&self.frequent_categories())?,
            _ => return None,
        };
        let Shift { counts, l_infinity, is_significant, description } = shift;
        let test = counts.chi_square();
        let psi = counts.psi()?;
        let is_exact = self.old.histogram.is_some() && self.new.histogram.is_some();
        if l_infinity >= MIN_GAP || (is_exact && psi >= MIN_PSI) {
            let is_drift =
                is_significant.unwrap_or(test.is_some_and(|test| test.p_value < SIGNIFICANCE));
            let message = format!("{description}; L-infinity {l_infinity:.3}, PSI {psi:.3}");
            self.report(FindingKind::Distribution, l_infinity, is_drift, message);
        }
        Some(Distances {
            l_infinity,
            psi,
            chi_square: test.map_or(f64::NAN, |test| test.statistic),
            chi_square_p_value: test.map_or(f64::NAN, |test| test.p_value),
        })
    }

    /// For numbers and times, with the two-sample Kolmogorov-Smirnov test.
    fn numeric_shift(&self, old_ranks: &Ranks, new_ranks: &Ranks) -> Option<Shift> {
        let Self { old, new, .. } = *self;
        let totals = self.totals();
        let l_infinity = new_ranks.l_infinity(old_ranks)?;
        let critical_gap =
            (-(SIGNIFICANCE / 2.0).ln() / 2.0 * (1.0 / totals[OLD] + 1.0 / totals[NEW])).sqrt();
        let description = match (old.quartiles.get(1), new.quartiles.get(1)) {
            (Some(&old), Some(&new)) if old != new => {
                format!("median {} → {}", rounded(&old.into()), rounded(&new.into()))
            }
            (Some(_), Some(_)) => format!("mean {} → {}", rounded(&old.mean), rounded(&new.mean)),
            _ => format!("{} to {} → {} to {}", old.min, old.max, new.min, new.max),
        };
        Some(Shift {
            counts: new_ranks.binned(old_ranks, BINS),
            l_infinity,
            is_significant: Some(l_infinity > critical_gap),
            description,
        })
    }

    /// It is described by the value whose share moved most.
    fn categorical_shift(&self, categories: &Categories) -> Option<Shift> {
        let totals = self.totals();
        let shares = |counts: &[u64; 2]| [OLD, NEW].map(|side| counts[side] as f64 / totals[side]);
        let gap = |counts: &[u64; 2]| (shares(counts)[OLD] - shares(counts)[NEW]).abs();
        let (value, counts) = categories
            .values()
            .filter(|(value, _)| !value.is_null())
            .max_by(|a, b| gap(&a.1).total_cmp(&gap(&b.1)))?;
        let [old, new] = shares(counts).map(percentage);
        Some(Shift {
            counts: categories.values().map(|(_, [old, new])| [*new, *old]).collect(),
            l_infinity: gap(counts),
            is_significant: None,
            description: format!("{} {old} → {new}", in_words(value)),
        })
    }
}
