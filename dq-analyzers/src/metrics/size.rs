use dq_core::Metric;

use crate::measure::Measure;
use crate::plan::{Definition, Direction, Kind};
use crate::spec::Parameter;
use crate::states::GroupedRowCounts;

pub(crate) const SIZE: Definition = Definition::new("size", "The number of rows.", &[], |binder| {
    Ok(Measure::of_count::<GroupedRowCounts>(binder.rows(), |rows| Metric::new(rows.values)))
})
.with_example("size > 0")
.known_elsewhere_as(&["row_count", "count"])
.with_nulls("A row counts whatever it holds.")
.in_deequ(&["hasSize"])
.in_dolphinscheduler(&["table_count_check"]);

pub(crate) const ROW_COUNT_MATCH: Definition = Definition::new(
    "row_count_match",
    "The rows of this table over those of another dataset. It fails if that has none.",
    &[Parameter::TARGET, Parameter::TARGET_WHERE, Parameter::SAME_GROUP],
    |binder| {
        binder.pair_groups(None, &[], Direction::BothWays)?;
        let (left, right) = (binder.rows(), binder.target(None)?.rows());
        Ok(Measure::new(move |states| {
            let (left, right) = (states.get(left)?.values, states.target().get(right)?.values);
            let detail = (left != right).then(|| {
                format!(
                    "{} against {}",
                    dq_core::names::counted(left, "row"),
                    dq_core::names::grouped(right)
                )
            });
            // Infinity would meet any lower bound.
            let objection =
                (left > 0 && right == 0).then(|| "the other dataset has no rows".into());
            Ok(Metric::new((left + right > 0).then(|| left as f64 / right as f64))
                .with_detail(detail)
                .with_objection(objection))
        }))
    },
)
.of_kind(Kind::TwoTables)
.ready_made()
.with_example("row_count_match(replica)")
.with_nulls("A row counts whatever it holds.")
.in_deequ(&["RowCountMatch"]);
