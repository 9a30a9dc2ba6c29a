use arrow::datatypes::DataType;
use bigdecimal::Zero;
use dq_core::{Metric, Numbers, Result, RowEvidence, Value};

use crate::measure::{CellType, Measure};
use crate::plan::{Binder, Definition};
use crate::spec::Parameter;
use crate::states::{GroupedExactSums, GroupedFloatSums};

pub(crate) const SUM: Definition =
    Definition::new("sum", "The sum, exact for integers and decimals.", &[Parameter::COLUMN], sum)
        .with_example("sum(total) > 0")
        .with_nulls("Nulls are skipped; of no values there is no sum.")
        .in_deequ(&["hasSum"]);

pub(crate) const MEAN: Definition = Definition::new(
    "mean",
    "The mean of the values that are not null.",
    &[Parameter::COLUMN],
    mean,
)
.with_example("mean(total) between 20 and 500")
.known_elsewhere_as(&["avg", "average"])
.with_nulls("Nulls are skipped.")
.in_deequ(&["hasMean"]);

pub(crate) const RATIO_OF_SUMS: Definition = Definition::new(
    "ratio_of_sums",
    "One column's sum over another's, each skipping its own nulls. A zero divisor gives an \
     infinity or NaN, which fails any assertion.",
    &[Parameter::PAIR],
    |binder| {
        let columns = binder.numeric_columns()?;
        let slots = [0, 1].map(|side| binder.sum(&columns[side]));
        Ok(Measure::new(move |states| {
            let (above, below) = (states.get(slots[0])?.sum(), states.get(slots[1])?.sum());
            // Infinity would meet any lower bound.
            let objection = (below.to_float() == Some(0.0)).then(|| "the divisor is 0".into());
            Ok(Metric::new(ratio(&above, &below)).with_objection(objection))
        }))
    },
)
.with_example("ratio_of_sums(discount, total) < 20%")
.with_nulls("Nulls are skipped.")
.in_deequ(&["RatioOfSums"]);

fn sum(binder: &mut Binder) -> Result<Measure> {
    let column = binder.numeric_column()?;
    let slot = binder.sum(&column);
    let measure = Measure::of(slot, |total| Metric::new(total.sum()));
    if column.data_type().is_floating() {
        let cell_type = CellType::exact(DataType::Float64);
        return Ok(measure.with_cells(slot, cell_type, |_: &GroupedFloatSums, sum| {
            (sum.count > 0).then(|| (Numbers::sort_key(sum.sum()), RowEvidence::None))
        }));
    }
    let cell_type = CellType::exact(column.data_type().clone());
    Ok(measure.with_cells(slot, cell_type, |_: &GroupedExactSums, sum| {
        let cell = i64::try_from(sum.sum()).ok().filter(|_| sum.count > 0)?;
        Some((cell, RowEvidence::None))
    }))
}

fn mean(binder: &mut Binder) -> Result<Measure> {
    let column = binder.numeric_column()?;
    let slot = binder.sum(&column);
    let measure = Measure::of(slot, |total| Metric::new(total.mean()));
    // The mean of no values is NaN here, and so is left out.
    let cell = |mean: f64| mean.is_finite().then(|| (Numbers::sort_key(mean), RowEvidence::None));
    if column.data_type().is_floating() {
        return Ok(measure.with_cells(
            slot,
            CellType::rounded_floats(),
            move |_: &GroupedFloatSums, sum| cell(sum.sum() / sum.count as f64),
        ));
    }
    let unit = 10f64.powi(Numbers::scale(column.data_type()).into());
    Ok(measure.with_cells(slot, CellType::rounded_floats(), move |_: &GroupedExactSums, sum| {
        cell(sum.sum() as f64 / sum.count as f64 / unit)
    }))
}

fn ratio(above: &Value, below: &Value) -> Option<f64> {
    match (above.to_decimal(), below.to_decimal()) {
        (Some(above), Some(below)) if !below.is_zero() => Value::Decimal(above / below).to_float(),
        _ => Some(above.to_float()? / below.to_float()?),
    }
}
