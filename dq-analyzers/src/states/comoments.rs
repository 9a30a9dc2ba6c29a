use arrow::buffer::{NullBuffer, ScalarBuffer};
use dq_core::{Column, Numbers, Result, RowAnalyzer, State};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::{LANES, in_lanes};

/// The sums of squares and of products of two columns' distances from their means.
#[derive(Default, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Comoments {
    count: f64,
    /// One of the rows. The means are relative to it, so that a constant column has exactly no spread.
    origins: [f64; 2],
    means: [f64; 2],
    squares: [f64; 2],
    products: f64,
}

impl Comoments {
    /// Pearson's, which is NaN if either column is constant.
    pub(crate) fn correlation(&self) -> Option<f64> {
        let [x, y] = self.squares;
        let spread = if (x * y).is_normal() { (x * y).sqrt() } else { x.sqrt() * y.sqrt() };
        (self.count > 0.0).then(|| (self.products / spread).clamp(-1.0, 1.0))
    }
}

impl State for Comoments {
    fn merge(&mut self, other: Self) -> Result<()> {
        if self.count == 0.0 {
            *self = other;
        } else if other.count > 0.0 {
            let share = other.count / (self.count + other.count);
            let deltas = [0, 1]
                .map(|i| (other.origins[i] - self.origins[i]) + (other.means[i] - self.means[i]));
            self.products += other.products + deltas[0] * deltas[1] * self.count * share;
            for (i, delta) in deltas.into_iter().enumerate() {
                self.squares[i] += other.squares[i] + delta * delta * self.count * share;
                self.means[i] += delta * share;
            }
            self.count += other.count;
        }
        Ok(())
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn comoments(xs: &[f64], ys: &[f64]) -> Comoments {
    let (count, origins) = (xs.len() as f64, [xs[0], ys[0]]);
    let [mut x_sums, mut y_sums, mut xx, mut yy, mut xy] = [[0.0; LANES]; 5];
    in_lanes(xs, ys, |lane, x, y| {
        x_sums[lane] += x - origins[0];
        y_sums[lane] += y - origins[1];
    });
    let means = [x_sums, y_sums].map(|lanes| lanes.iter().sum::<f64>() / count);
    in_lanes(xs, ys, |lane, x, y| {
        let (x, y) = ((x - origins[0]) - means[0], (y - origins[1]) - means[1]);
        xx[lane] += x * x;
        yy[lane] += y * y;
        xy[lane] += x * y;
    });
    let [xx, yy, products] = [xx, yy, xy].map(|lanes| lanes.iter().sum());
    Comoments { count, origins, means, squares: [xx, yy], products }
}

/// The rows of `column` that `both` keeps. The scale of a decimal does not change a correlation.
fn floats(column: &Column, both: Option<&NullBuffer>) -> Result<ScalarBuffer<f64>> {
    let kept = match both {
        Some(both) => &column.filter(both.inner())?,
        None => column,
    };
    Ok(match kept {
        Column::Plain(array) => Numbers::of(array)?.to_floats(0),
        Column::Coded(coded) => {
            let dictionary = coded.dictionary();
            let by_code =
                dictionary.derived(&[], || Ok(Numbers::of(dictionary.values())?.to_floats(0)))?;
            let by_code: &[f64] = &by_code;
            coded.codes().iter().map(|code| by_code[*code as usize]).collect::<Vec<_>>().into()
        }
    })
}

pub(crate) struct FindComoments;

impl RowAnalyzer for FindComoments {
    type State = Comoments;

    fn identity(&self) -> String {
        "comoments".into()
    }

    fn empty(&self) -> Comoments {
        Comoments::default()
    }

    fn update(&self, state: &mut Comoments, columns: &[Column], _: usize) -> Result<()> {
        let both = NullBuffer::union(columns[0].nulls().as_ref(), columns[1].nulls().as_ref());
        let (xs, ys) = (floats(&columns[0], both.as_ref())?, floats(&columns[1], both.as_ref())?);
        if xs.is_empty() { Ok(()) } else { state.merge(comoments(&xs, &ys)) }
    }
}
