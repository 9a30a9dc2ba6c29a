use dq_core::Metric;

use crate::measure::Measure;
use crate::plan::Definition;
use crate::spec::Parameter;
use crate::states::FindComoments;

pub(crate) const CORRELATION: Definition = Definition::new(
    "correlation",
    "Pearson's correlation, over the rows that have both values; NaN if either column is \
     constant.",
    &[Parameter::PAIR],
    |binder| {
        let columns = binder.numeric_columns()?;
        Ok(Measure::of(binder.fold_rows(&columns, FindComoments), |state| {
            Metric::new(state.correlation())
        }))
    },
)
.with_example("correlation(qty, total) > 0")
.with_nulls("A row with a null is skipped.")
.in_deequ(&["hasCorrelation"]);
