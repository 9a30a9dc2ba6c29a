//! Rules on rows that have a match in another dataset.

use dq_core::{Comparison, Error, Metric, Result, RowEvidence};

use super::join::terms;
use super::semi_join::SemiJoin;
use crate::keys::NullKeys;
use crate::measure::Measure;
use crate::plan::{Binder, Definition, Kind};
use crate::spec::{Arg, Nulls, Parameter, ParameterKind, Term};

pub(crate) const REFERENTIAL_INTEGRITY: Definition = Definition::new(
    "referential_integrity",
    "The share of rows whose key is in another dataset.",
    &[
        Parameter::optional(
            "columns",
            ParameterKind::Columns(1, usize::MAX),
            "The key in this table.",
        ),
        Parameter::optional(
            "references",
            ParameterKind::Columns(1, usize::MAX),
            "The key there, as `dataset.column`. Default: the same names.",
        ),
        Parameter::TARGET,
        Parameter::optional(
            "match",
            ParameterKind::Terms,
            "Pairs such as `customer_id = id`, in place of `columns` and `references`.",
        ),
        Parameter::TARGET_WHERE,
        Parameter::NULLS,
        Parameter::SAME_GROUP,
    ],
    referential_integrity,
)
.of_kind(Kind::TwoTables)
.ready_made()
.with_example("referential_integrity(customer_id, customers.id)")
.known_elsewhere_as(&["foreign_key", "relationships"])
.with_nulls("By default a key with a null is a miss.")
.in_deequ(&["ReferentialIntegrity"]);

pub(crate) const UNMATCHED_ROW_COUNT: Definition = Definition::new(
    "unmatched_row_count",
    "The rows that no row of another dataset meets every term with.",
    &[
        Parameter::TARGET,
        Parameter::required(
            "match",
            ParameterKind::Terms,
            "Terms: a column here, one of the six operators, a column there.",
        ),
        Parameter::TARGET_WHERE,
        Parameter::SAME_GROUP,
    ],
    |binder| {
        let join = SemiJoin::new(binder, None, terms(binder)?, NullKeys::DropIfAll)?;
        Ok(join.measure(Nulls::Ignore, |_, misses| {
            Metric::new(misses.rows).with_evidence(RowEvidence::BadRows(misses))
        }))
    },
)
.of_kind(Kind::TwoTables)
.with_example("unmatched_row_count(customers, customer_id = id, ordered >= joined) = 0")
.known_elsewhere_as(&["accuracy"])
.with_nulls(
    "For `=` and `!=` null is a value; a row whose compared columns are all null is skipped.",
)
.in_dolphinscheduler(&["multi_table_accuracy"]);

fn referential_integrity(binder: &mut Binder) -> Result<Measure> {
    let (mut left_names, mut right_names) =
        (binder.spec().columns(), binder.arg("references").map(Arg::texts).unwrap_or_default());
    let dataset_of = |name: &str| {
        let mut datasets = binder.tables()[1..].iter().map(|(dataset, _)| dataset);
        datasets
            .find(|dataset| {
                name.strip_prefix(dataset.as_str()).is_some_and(|rest| rest.starts_with('.'))
            })
            .cloned()
    };
    // A rule line lists both sides together: (a, b, other.x, other.y).
    if right_names.is_empty()
        && left_names.len().is_multiple_of(2)
        && left_names[left_names.len() / 2..].iter().all(|name| name.contains('.'))
    {
        if let Some(both) = left_names[left_names.len() / 2..]
            .iter()
            .find(|name| dataset_of(name).is_some() && binder.find(name).is_ok())
        {
            return Err(Error::Invalid(format!(
                "`{both}` could be a column here or one of a dataset; give `columns` and `references` by name"
            )));
        }
        if left_names[left_names.len() / 2..].iter().all(|name| binder.find(name).is_err()) {
            right_names = left_names.split_off(left_names.len() / 2);
        }
    }
    let mut terms = terms(binder)?;
    if !right_names.is_empty() && right_names.len() != left_names.len() {
        return Err(Error::Invalid(
            "`columns` and `references` need the same number of names".into(),
        ));
    }
    terms.extend(
        left_names
            .iter()
            .zip(if right_names.is_empty() { &left_names } else { &right_names })
            .map(|(left, right)| Term::equal(left, right)),
    );
    if terms.is_empty() || terms.iter().any(|term| term.operator != Comparison::Equal) {
        return Err(Error::Invalid(format!(
            "`referential_integrity` needs equal keys, as in {}",
            REFERENTIAL_INTEGRITY.example
        )));
    }
    let named = terms[0]
        .right
        .split_once('.')
        .filter(|_| binder.text("target").is_none() && !right_names.is_empty());
    let target = dataset_of(&terms[0].right).or(named.map(|(dataset, _)| dataset.to_owned()));
    if let (Some(named), Some(given)) = (&target, binder.text("target"))
        && named != given
    {
        return Err(Error::Invalid(format!("the key is in `{named}`, but `target` is `{given}`")));
    }
    let nulls = binder.nulls(Nulls::Fail);
    Ok(SemiJoin::new(binder, target.as_deref(), terms, NullKeys::DropIfAny)?
        .measure(nulls, Metric::share))
}
