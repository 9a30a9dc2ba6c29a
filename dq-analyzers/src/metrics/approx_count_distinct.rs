use dq_core::Metric;

use crate::measure::Measure;
use crate::plan::Definition;
use crate::spec::Parameter;
use crate::states::SketchDistinct;

pub(crate) const APPROX_COUNT_DISTINCT: Definition = Definition::new(
    "approx_count_distinct",
    "The number of distinct values, within 3% and in bounded memory.",
    &[Parameter::COLUMN],
    |binder| {
        let column = binder.readable_or_written(binder.any_column()?)?;
        let analyzer = SketchDistinct { keeps_states: binder.settings().keeps_states };
        Ok(Measure::of(binder.fold(&column, analyzer), |sketch| {
            Metric::estimate(sketch.estimate())
        }))
    },
)
.with_example("approx_count_distinct(customer_id) > 5")
.with_nulls("Nulls are skipped.")
.in_deequ(&["hasApproxCountDistinct"]);
