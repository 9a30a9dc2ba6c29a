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
        let (ours, theirs) = (binder.rows(), binder.target(None)?.rows());
        Ok(Measure::new(move |states| {
            let (ours, theirs) = (states.get(ours)?.values, states.target().get(theirs)?.values);
            let detail = (ours != theirs).then(|| {
                format!(
                    "{} against {}",
                    dq_core::names::counted(ours, "row"),
                    dq_core::names::grouped(theirs)
                )
            });
            // Infinity would meet any lower bound.
            let objection =
                (ours > 0 && theirs == 0).then(|| "the other dataset has no rows".into());
            Ok(Metric::new((ours + theirs > 0).then(|| ours as f64 / theirs as f64))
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
