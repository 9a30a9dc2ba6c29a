use std::sync::Arc;

use dq_core::names::counted;
use dq_core::{Error, Metric, Result, Value};

use super::bins::{Bins, MAX_BINS, Pick, PickedBin, listed};
use super::membership::among;
use super::predicates::{nan_objection, of_columns};
use crate::keys::{Encoder, NullKeys, Partitions};
use crate::measure::Measure;
use crate::plan::{Binder, Definition, Kind};
use crate::spec::{Nulls, Parameter, ParameterKind};

pub(crate) const HISTOGRAM: Definition = Definition::new(
    "histogram",
    "The count of each value, most frequent first, with null as a value of its own; or, with `bins` \
     or `edges`, of each range of numbers.",
    &[
        Parameter::COLUMN,
        Parameter::optional("bins", ParameterKind::Count(MAX_BINS), "This many equal bins from the least value to the greatest."),
        Parameter::optional("edges", ParameterKind::Values, "Rising edges of bins. Values outside are dropped unless `-inf` and `inf` are edges, and NaN fails any assertion."),
        Parameter::optional("max_values", ParameterKind::Count(MAX_BINS), "The most values to list. Default: 1000."),
        Parameter::optional("pick", ParameterKind::Pick, "`{count: V}` or `{share: V}` of a value, of `null` or of a bin's number from 0; or `bins`."),
    ],
    |binder| match (binder.count("bins"), binder.arg("edges")) {
        (None, None) => by_value(binder),
        (Some(_), Some(_)) => Err(Error::Invalid("give `bins` or `edges`, not both".into())),
        _ => binned(binder),
    },
)
.of_kind(Kind::Keys)
.with_example("histogram(status, pick={share='paid'}) >= 20%")
.known_elsewhere_as(&["has_histogram_binned_bins", "histogram_binned"])
.with_nulls("Null has a bin of its own.")
.in_deequ(&["hasHistogramValues", "hasHistogramBinnedValues"]);

fn by_value(binder: &mut Binder) -> Result<Measure> {
    let column = binder.readable_or_written(binder.any_column()?)?;
    if column.data_type().is_nested() {
        return Err(column.wrong_type("single values"));
    }
    let pick = Pick::read(binder)?;
    if let Some(Pick::Count(value) | Pick::Share(value)) = &pick {
        // One value's count needs no table of them all.
        let (identity, test) = match value {
            Some(value) => among(binder, &[value])?,
            None => (
                "null".to_owned(),
                of_columns(vec![column], |columns, _| Ok(arrow::compute::is_null(&columns[0])?)),
            ),
        };
        return Ok(match pick {
            Some(Pick::Count(_)) => binder.passes(&identity, test),
            _ => binder.share(&identity, test, Nulls::Fail),
        });
    }
    let encoder = Arc::new(Encoder::of(vec![column]).with_nulls(NullKeys::DropIfAll));
    let (slot, most) = (binder.keys(&encoder), binder.count("max_values").unwrap_or(MAX_BINS));
    Ok(Measure::new(move |states| {
        let table = states.keys(slot)?;
        let (summary, nulls) = (table.summary()?, table.null_rows());
        let distinct = summary.distinct() + u64::from(nulls > 0);
        if pick.is_some() {
            return Ok(Metric::new(distinct));
        }
        let common = table.most_frequent(&encoder, most, 1)?.into_iter();
        let mut bins: Vec<_> =
            common.map(|(mut key, count)| (key.pop().unwrap_or_default(), count)).collect();
        if nulls > 0 {
            bins.insert(bins.partition_point(|(_, count)| *count > nulls), (Value::Null, nulls));
            bins.truncate(most);
        }
        let (values, rows) = (
            distinct - bins.len() as u64,
            summary.rows() + nulls - bins.iter().map(|bin| bin.1).sum::<u64>(),
        );
        let tail = (values > 0).then(|| {
            format!("{} in {} not listed", counted(values, "rarer value"), counted(rows, "row"))
        });
        Ok(Metric::new(listed(bins)).with_detail(tail))
    }))
}

fn binned(binder: &mut Binder) -> Result<Measure> {
    let edges = binder.arg("edges").map(|edges| {
        let edges: Option<Vec<f64>> =
            edges.texts().into_iter().map(|edge| Value::number(edge)?.to_float()).collect();
        let is_sound = |edges: &Vec<f64>| {
            (2..=MAX_BINS + 1).contains(&edges.len()) && edges.is_sorted_by(|a, b| a < b)
        };
        edges.filter(is_sound).ok_or_else(|| {
            Error::Invalid(format!("`edges` needs 2 to {} rising numbers", MAX_BINS + 1))
        })
    });
    let (edges, count, picked) =
        (edges.transpose()?, binder.count("bins").unwrap_or(1), PickedBin::of(binder)?);
    let column = binder.numeric_column()?;
    let encoder = Arc::new(Encoder::of(vec![column.clone()]).with_nulls(NullKeys::DropIfAll));
    let (keys, extremes, rows) = (binder.keys(&encoder), binder.extremes(&column), binder.rows());
    Ok(Measure::new(move |states| {
        let (table, extremes) = (states.keys(keys)?, states.get(extremes)?);
        let empty = match &edges {
            Some(edges) => Bins::between(edges.clone()),
            None => Bins::equal(
                extremes.min.to_float().zip(extremes.max.to_float()).map(Into::into),
                count,
            )?,
        };
        let count_bins = |[partition]: &[crate::keys::Partition; 1]| {
            let mut bins = empty.clone();
            for (key, count) in partition.counts().iter() {
                if let Some(value) = encoder.float(key) {
                    bins.add(value, count);
                }
            }
            Ok(bins.counts)
        };
        let add = |mut all: Vec<u64>, more: Vec<u64>| {
            all.resize(all.len().max(more.len()), 0);
            all.iter_mut().zip(more).for_each(|(total, count)| *total += count);
            all
        };
        let name = || format!("bins {edges:?} {count} {} {}", extremes.min, extremes.max);
        let counts = Partitions::of([table]).reduce(name, false, count_bins, add)?;
        let mut bins = empty;
        bins.counts = add(bins.counts, counts);
        let value = bins.value(picked, table.null_rows(), states.get(rows)?.values)?;
        Ok(Metric::new(value).with_objection(nan_objection(&extremes.max)))
    }))
}
