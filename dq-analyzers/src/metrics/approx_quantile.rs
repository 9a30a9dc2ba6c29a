//! Estimates from a KLL sketch.

use dq_core::{Error, Metric, Result};

use super::bins::{Bins, MAX_BINS, Pick, PickedBin};
use super::predicates::nan_objection;
use super::quantile::SHARE;
use crate::measure::Measure;
use crate::plan::{Binder, Definition};
use crate::spec::{Parameter, ParameterKind};
use crate::states::{Kll, SketchQuantiles};

/// The error in rank that the default sketch stays well within.
const DEFAULT_ERROR: f64 = 0.01;
const MIN_ERROR: f64 = 0.0001;

pub(crate) const APPROX_QUANTILE: Definition = Definition::new(
    "approx_quantile",
    "A value of the column whose rank is within 1% of the quantile. NaN fails any assertion.",
    &[
        Parameter::COLUMN,
        SHARE,
        Parameter::optional(
            "relative_error",
            ParameterKind::Fraction,
            "The error in rank, from 0.0001. Default: 0.01.",
        ),
    ],
    |binder| {
        let (column, share) =
            (binder.numeric_column()?, binder.fraction("quantile").unwrap_or(0.5));
        let error = binder.fraction("relative_error").unwrap_or(DEFAULT_ERROR).min(DEFAULT_ERROR);
        if error < MIN_ERROR {
            return Err(Error::Invalid(format!(
                "`relative_error` may not be under {MIN_ERROR}; `quantile` is exact"
            )));
        }
        let default = SketchQuantiles::default();
        let sketch = SketchQuantiles {
            size: (default.size as f64 * DEFAULT_ERROR / error) as usize,
            ..default
        };
        Ok(Measure::of(binder.fold(&column, sketch), move |sketch| {
            let greatest = sketch.extremes().map(|[_, greatest]| greatest);
            Metric::estimate(sketch.quantile(share)).with_objection(nan_objection(&greatest.into()))
        }))
    },
)
.with_example("approx_quantile(total, 0.99) < 5000")
.with_nulls("Nulls are skipped.")
.in_deequ(&["hasApproxQuantile"]);

pub(crate) const KLL_SKETCH: Definition = Definition::new(
    "kll_sketch",
    "Equal bins from the least value to the greatest, with counts estimated in bounded memory.",
    &[
        Parameter::COLUMN,
        Parameter::optional(
            "bins",
            ParameterKind::Count(MAX_BINS),
            "The number of bins. Default: 100.",
        ),
        Parameter::optional(
            "sketch_size",
            ParameterKind::Count(1 << 20),
            "The items on the sketch's top level. Default: 2048.",
        ),
        Parameter::optional(
            "shrinking_factor",
            ParameterKind::Fraction,
            "Each level's size over that of the one above. Default: 0.64.",
        ),
        Parameter::optional(
            "pick",
            ParameterKind::Pick,
            "`{count: N}` or `{share: N}` of the bin N, from 0; or `bins`.",
        ),
    ],
    kll_sketch,
)
.with_example("kll_sketch(total, bins=10, pick={share=0}) > 10%")
.known_elsewhere_as(&["kll"])
.with_nulls("Nulls are skipped.")
.in_deequ(&["kllSketchSatisfies"]);

fn kll_sketch(binder: &mut Binder) -> Result<Measure> {
    let default = SketchQuantiles::default();
    let sketch = SketchQuantiles {
        size: binder.count("sketch_size").unwrap_or(default.size),
        shrink: binder.fraction("shrinking_factor").unwrap_or(default.shrink),
    };
    let (count, picked) = (binder.count("bins").unwrap_or(100), PickedBin::of(binder)?);
    if matches!(picked, Some(Pick::Count(None) | Pick::Share(None))) {
        return Err(Error::Invalid("a sketch has no bin for nulls; use `completeness`".into()));
    }
    let column = binder.numeric_column()?;
    let slot = binder.fold(&column, sketch);
    Ok(Measure::new(move |states| {
        let sketch: &Kll = states.get(slot)?;
        let mut bins = Bins::equal(sketch.extremes(), count)?;
        let mut values = 0;
        for (value, weight) in sketch.items() {
            bins.add(value, weight);
            values += weight;
        }
        Ok(Metric::estimate(bins.value(picked, 0, values)?))
    }))
}
