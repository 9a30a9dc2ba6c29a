//! How far apart two distributions are. Rules and `dq diff` share these.

use std::collections::BTreeMap;

use statrs::function::gamma::checked_gamma_ur;

/// What an empty bin's share counts as in the stability index, which would otherwise be infinite.
const MIN_SHARE: f64 = 1e-4;
/// The chi-square distribution fits only where each bin expects at least this many rows.
const MIN_EXPECTED: f64 = 5.0;

/// The rows that two tables have in each of the same bins or categories.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct PairedCounts {
    /// How many bins have each pair of counts, so that a column of keys takes no room.
    bins: BTreeMap<[u64; 2], u64>,
    totals: [u64; 2],
}

/// Pearson's test that two samples have one distribution.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ChiSquare {
    /// The statistic.
    pub statistic: f64,
    /// The chance of one as large if they do.
    pub p_value: f64,
}

impl FromIterator<[u64; 2]> for PairedCounts {
    fn from_iter<I: IntoIterator<Item = [u64; 2]>>(bins: I) -> Self {
        let mut counts = Self::default();
        bins.into_iter().for_each(|bin| counts.add(bin, 1));
        counts
    }
}

impl PairedCounts {
    fn add(&mut self, bin: [u64; 2], times: u64) {
        *self.bins.entry(bin).or_default() += times;
        self.totals = [0, 1].map(|side| self.totals[side] + bin[side] * times);
    }

    pub(crate) fn merge(mut self, other: Self) -> Self {
        other.bins.into_iter().for_each(|(bin, times)| self.add(bin, times));
        self
    }

    /// Adds the bins that only the second table has, given how many of all its bins have each count.
    pub(crate) fn with_rest_of_right(mut self, mut right: BTreeMap<u64, u64>) -> Self {
        for ([_, count], times) in &self.bins {
            right.entry(*count).and_modify(|bins| *bins -= times);
        }
        for (count, times) in right.into_iter().filter(|(_, times)| *times > 0) {
            self.add([0, count], times);
        }
        self
    }

    /// The rows of each table.
    pub(crate) fn totals(&self) -> [u64; 2] {
        self.totals
    }

    /// Each kind of bin's two shares, and how many there are of it. `None` if a table has no rows.
    fn shares(&self) -> Option<impl Iterator<Item = ([f64; 2], f64)>> {
        let shares = |(bin, times): (&[u64; 2], &u64)| {
            ([0, 1].map(|side| bin[side] as f64 / self.totals[side] as f64), *times as f64)
        };
        (!self.totals.contains(&0)).then(|| self.bins.iter().map(shares))
    }

    /// The largest difference between a bin's two shares.
    pub fn l_infinity(&self) -> Option<f64> {
        Some(self.shares()?.map(|([a, b], _)| (a - b).abs()).fold(0.0, f64::max))
    }

    /// The population stability index: Σ (a − b) · ln(a / b) over the shares.
    pub fn psi(&self) -> Option<f64> {
        let floor = MIN_SHARE.min(0.5 / self.totals[0].max(self.totals[1]) as f64);
        let term = |(shares, times): ([f64; 2], f64)| {
            let [a, b] = shares.map(|share| if share == 0.0 { floor } else { share });
            times * (a - b) * (a / b).ln()
        };
        Some(self.shares()?.map(term).fold(0.0, |sum, term| sum + term))
    }

    /// A category that only one table has counts like any other. Rare ones are pooled. `None` if
    /// that leaves one bin, so that the test has no degrees of freedom and compares nothing.
    pub fn chi_square(&self) -> Option<ChiSquare> {
        _ = self.shares()?;
        let totals = self.totals.map(|total| total as f64);
        let parts = totals.map(|total| total / (totals[0] + totals[1]));
        let (mut bins, mut pool) = (Vec::new(), [0.0; 2]);
        for (bin, times) in
            self.bins.iter().map(|(bin, times)| (bin.map(|count| count as f64), *times as f64))
        {
            match (bin[0] + bin[1]) * parts[0].min(parts[1]) >= MIN_EXPECTED {
                true => bins.push((bin, times)),
                false => pool = [0, 1].map(|side| pool[side] + bin[side] * times),
            }
        }
        bins.extend((pool != [0.0; 2]).then_some((pool, 1.0)));
        let term = |bin: [f64; 2], side: usize| {
            (bin[side] - (bin[0] + bin[1]) * parts[side]).powi(2)
                / ((bin[0] + bin[1]) * parts[side])
        };
        let statistic = bins
            .iter()
            .fold(0.0, |sum, (bin, times)| sum + times * (term(*bin, 0) + term(*bin, 1)));
        let freedom = bins.iter().map(|(_, times)| times).sum::<f64>() - 1.0;
        (freedom > 0.0).then(|| ChiSquare {
            statistic,
            p_value: checked_gamma_ur(freedom / 2.0, statistic / 2.0).unwrap_or(1.0),
        })
    }
}

/// A distribution of numbers, known at some values and taken to be even between them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ranks {
    /// Rising values, each with the share of the rows below it and the share up to and with it.
    points: Vec<[f64; 3]>,
    rows: u64,
}

impl Ranks {
    /// From the `points` of another, which describe `rows` rows.
    pub fn new(points: Vec<[f64; 3]>, rows: u64) -> Self {
        Self { points, rows }
    }

    /// From values in rising order, each with its number of rows.
    pub fn of(items: &[(f64, u64)]) -> Self {
        let (rows, mut seen) = (items.iter().map(|(_, weight)| weight).sum::<u64>(), 0);
        let point = |same: &[(f64, u64)]| {
            let below = seen;
            seen += same.iter().map(|(_, weight)| weight).sum::<u64>();
            [same[0].0, below as f64 / rows as f64, seen as f64 / rows as f64]
        };
        Self {
            points: items.chunk_by(|a, b| a.0.total_cmp(&b.0).is_eq()).map(point).collect(),
            rows,
        }
    }

    /// Rising values, each with the share of the rows below it and the share up to and with it.
    pub fn points(&self) -> &[[f64; 3]] {
        &self.points
    }

    /// The number of rows.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    fn position(&self, share: f64) -> usize {
        self.points
            .partition_point(|[.., up_to]| *up_to < share - 1e-12)
            .min(self.points.len().saturating_sub(1))
    }

    /// The least known value that `share` of the rows do not exceed.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        Some(self.points.get(self.position(share))?[0])
    }

    /// Only the points at `steps` equal steps of rank, and both ends.
    pub fn thinned(&self, steps: usize) -> Self {
        let mut kept: Vec<_> =
            (0..=steps).map(|step| self.position(step as f64 / steps as f64)).collect();
        kept.dedup();
        Self {
            points: kept
                .into_iter()
                .filter_map(|position| self.points.get(position).copied())
                .collect(),
            rows: self.rows,
        }
    }

    /// The shares of the rows below `value`, and up to and with it.
    pub fn shares_at(&self, value: f64) -> [f64; 2] {
        let next = self.points.partition_point(|[known, ..]| known.total_cmp(&value).is_lt());
        match (next.checked_sub(1).map(|before| self.points[before]), self.points.get(next)) {
            (_, Some([known, below, up_to])) if known.total_cmp(&value).is_eq() => [*below, *up_to],
            (Some([start, _, from]), Some([end, to, _])) => {
                let way = (value - start) / (end - start);
                [from + (to - from) * if way.is_finite() { way } else { 0.0 }; 2]
            }
            (None, _) => [0.0; 2],
            (_, None) => [1.0; 2],
        }
    }

    /// The largest gap between the two cumulative distributions, as in the Kolmogorov-Smirnov test.
    pub fn l_infinity(&self, other: &Self) -> Option<f64> {
        self.largest_gap(other, self.points.iter().chain(&other.points))
    }

    /// As [`l_infinity`](Self::l_infinity), if this is not thinned. It is then flat between its own
    /// values, so the largest gap is at one of those, however many `other` has.
    pub(crate) fn l_infinity_of_steps(&self, other: &Self) -> Option<f64> {
        self.largest_gap(other, self.points.iter())
    }

    fn largest_gap<'a>(&self, other: &Self, at: impl Iterator<Item = &'a [f64; 3]>) -> Option<f64> {
        let gaps = at.flat_map(|[value, ..]| {
            let [left, right] = [self, other].map(|ranks| ranks.shares_at(*value));
            [0, 1].map(|side| (left[side] - right[side]).abs())
        });
        (self.rows > 0 && other.rows > 0).then(|| gaps.fold(0.0, f64::max))
    }

    /// The rows of this and of `reference` in up to `bins` bins that each hold a like share of `reference`.
    pub fn binned(&self, reference: &Self, bins: usize) -> PairedCounts {
        // Each edge is a value, and whether it is itself in the lower bin. A value that fills several
        // bins gets one of its own, so that rows that move off it either way are noticed. So does
        // the greatest value if it is the only edge, or all of `reference` would be in one bin.
        let quantiles: Vec<_> =
            (1..bins).filter_map(|bin| reference.quantile(bin as f64 / bins as f64)).collect();
        let is_one_bin = matches!(quantiles[..], [edge] if reference.shares_at(edge)[1] == 1.0);
        let edges = quantiles.chunk_by(|a, b| a.total_cmp(b).is_eq()).flat_map(|same| {
            let has_own_bin = same.len() > 1 || is_one_bin;
            [(same[0], 0), (same[0], 1)].into_iter().skip(usize::from(!has_own_bin))
        });
        let rows_up_to = |(value, side): (f64, usize)| {
            [self, reference]
                .map(|ranks| (ranks.shares_at(value)[side] * ranks.rows as f64).round() as u64)
        };
        let bounds: Vec<_> = [[0; 2]]
            .into_iter()
            .chain(edges.map(rows_up_to))
            .chain([[self.rows, reference.rows]])
            .collect();
        bounds
            .windows(2)
            .map(|pair| [0, 1].map(|side| pair[1][side].saturating_sub(pair[0][side])))
            .filter(|bin| *bin != [0; 2])
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn close(got: f64, wanted: f64) {
        assert!((got - wanted).abs() < 1e-9, "{got} is not {wanted}");
    }

    /// With two degrees of freedom the p-value is e^(−x/2).
    #[test]
    fn the_distances_of_three_categories_are_those_worked_out_by_hand() {
        let counts: PairedCounts = [[50, 30], [30, 30], [20, 40]].into_iter().collect();
        close(counts.l_infinity().unwrap(), 0.2);
        close(counts.psi().unwrap(), 0.2 * (5f64 / 3.0).ln() + 0.2 * 2f64.ln());
        let test = counts.chi_square().unwrap();
        close(test.statistic, 5.0 + 20.0 / 3.0);
        close(test.p_value, (-(5.0 + 20.0 / 3.0) / 2f64).exp());
    }

    #[test]
    fn numbers_are_compared_by_rank_and_a_constant_is_no_blind_spot() {
        let ranks = |values: std::ops::Range<i32>| {
            Ranks::of(&values.map(|value| (f64::from(value), 10)).collect::<Vec<_>>())
        };
        close(ranks(0..100).l_infinity(&ranks(25..125)).unwrap(), 0.25);
        close(ranks(0..100).l_infinity_of_steps(&ranks(25..125)).unwrap(), 0.25);
        close(ranks(50..51).l_infinity_of_steps(&ranks(0..80)).unwrap(), 0.625);
        close(ranks(0..100).binned(&ranks(0..100), 10).psi().unwrap(), 0.0);
        assert!(ranks(4..5).binned(&ranks(5..6), 10).psi().unwrap() > 1.0);
        assert!(ranks(4..5).binned(&ranks(5..6), 2).psi().unwrap() > 1.0);
        assert!(ranks(0..1000).thinned(50).l_infinity(&ranks(0..1000)).unwrap() < 0.002);
    }
}
