use std::sync::Arc;

use dq_core::{ColumnRef, Metric, Result, Value};

use super::distinct::{key_columns, of_summary};
use crate::algebra::other_rows;
use crate::keys::{Encoder, NullKeys};
use crate::measure::Measure;
use crate::plan::{Binder, Definition, Kind};
use crate::spec::Parameter;

pub(crate) const ENTROPY: Definition = Definition::new(
    "entropy",
    "The entropy of the values, in nats.",
    &[Parameter::COLUMN],
    |binder| of_summary(binder, |keys| (keys.rows() > 0).then(|| keys.entropy(0)).into()),
)
.of_kind(Kind::Keys)
.with_example("entropy(country) > 0.5")
.with_nulls("Nulls are skipped.")
.in_deequ(&["hasEntropy"]);

pub(crate) const MUTUAL_INFORMATION: Definition = Definition::new(
    "mutual_information",
    "The mutual information of two columns, in nats.",
    &[Parameter::PAIR],
    mutual_information,
)
.of_kind(Kind::Keys)
.with_example("mutual_information(country, status) < 1")
.with_nulls("A row with two nulls is skipped; a single null is a value.")
.in_deequ(&["hasMutualInformation"]);

/// As H(x) + H(y) − H(x, y), which needs no table but those that can spill.
fn mutual_information(binder: &mut Binder) -> Result<Measure> {
    let columns = key_columns(binder)?;
    let mut keys = |columns: &[ColumnRef]| {
        binder.keys(&Arc::new(Encoder::of(columns.to_vec()).with_nulls(NullKeys::DropIfAll)))
    };
    let (pairs, sides) = (keys(&columns), [keys(&columns[..1]), keys(&columns[1..])]);
    Ok(Measure::new(move |states| {
        let pairs = states.keys(pairs)?;
        if pairs.summary()?.rows() == 0 {
            return Ok(Metric::new(Value::Null));
        }
        let mut apart = 0.0;
        for side in sides {
            let side = states.keys(side)?;
            apart += side.summary()?.entropy(other_rows(side.null_rows(), pairs.null_rows())?);
        }
        // Independent columns give exactly 0, not the rounding error of the entropies.
        let shared = apart - pairs.summary()?.entropy(0);
        Ok(Metric::new(if shared < 16.0 * f64::EPSILON * apart { 0.0 } else { shared }))
    }))
}
