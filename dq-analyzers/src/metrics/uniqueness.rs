//! Keys that occur once, and the rows of those that do not. Every copy of a repeated key offends.

use std::sync::Arc;

use dq_core::names::{counted, grouped};
use dq_core::{Metric, Result, RowCount, RowEvidence};

use super::distinct::key_columns;
use crate::keys::{Encoder, KeySet, Keys, NullKeys, Partitions, Summary};
use crate::measure::{Measure, Offence};
use crate::plan::{Binder, Definition, Kind};
use crate::spec::{Nulls, Parameter, ParameterKind};

/// The repeated keys that a message names.
const MAX_NAMED: usize = 3;

pub(crate) const UNIQUENESS: Definition = Definition::new(
    "uniqueness",
    "The share of rows whose key occurs once.",
    &[Parameter::COLUMNS, Parameter::NULLS],
    |binder| share(binder, NullKeys::DropIfAll, binder.nulls(Nulls::Ignore)),
)
.of_kind(Kind::Keys)
.with_example("uniqueness(email) > 10%")
.with_nulls("By default a row whose key is all null is ignored.")
.in_deequ(&["hasUniqueness"]);

pub(crate) const IS_UNIQUE: Definition = Definition::new(
    "is_unique",
    "`uniqueness`, which must be 1 unless an assertion says otherwise.",
    UNIQUENESS.parameters,
    UNIQUENESS.bind,
)
.of_kind(Kind::Keys)
.ready_made()
.with_aliases(&["are_unique"])
.with_example("is_unique(customer_id, ordered)")
.with_nulls("By default a row whose key is all null is ignored.")
.in_deequ(&["isUnique", "areUnique"]);

pub(crate) const IS_PRIMARY_KEY: Definition = Definition::new(
    "is_primary_key",
    "The share of all rows whose key occurs once and holds no null.",
    &[Parameter::COLUMNS],
    |binder| share(binder, NullKeys::DropIfAny, Nulls::Fail),
)
.of_kind(Kind::Keys)
.ready_made()
.with_example("is_primary_key(id)")
.with_nulls("A key with a null is a miss.")
.in_deequ(&["isPrimaryKey"]);

pub(crate) const DUPLICATE_ROW_COUNT: Definition = Definition::new(
    "duplicate_row_count",
    "The rows whose key occurs more than once, the first copy included.",
    &[Parameter::optional(
        "columns",
        ParameterKind::Columns(1, usize::MAX),
        "The key. Default: every column.",
    )],
    |binder| {
        repeats(
            binder,
            NullKeys::DropIfAll,
            |_, _| false,
            |keys, _| {
                let bad = RowCount::new(keys.rows() - keys.unique(), 0);
                Metric::new(bad.rows).with_evidence(RowEvidence::BadRows(bad))
            },
        )
    },
)
.of_kind(Kind::Keys)
.with_example("duplicate_row_count = 0")
.with_nulls("A row whose key is all null is not counted.")
.in_deequ(&["hasDuplicateRowCount"]);

pub(crate) const DUPLICATE_KEY_COUNT: Definition = Definition::new(
    "duplicate_key_count",
    "The distinct keys that occur more than once.",
    &[Parameter::COLUMNS],
    |binder| {
        repeats(
            binder,
            NullKeys::DropIfAll,
            |_, nulls| nulls > 1,
            |keys, nulls| {
                let nulls = if nulls > 1 { nulls } else { 0 };
                let bad = RowCount::new(keys.rows() - keys.unique(), nulls);
                Metric::new(keys.distinct() - keys.unique() + u64::from(nulls > 0))
                    .with_evidence(RowEvidence::BadRows(bad))
            },
        )
    },
)
.of_kind(Kind::Keys)
.with_example("duplicate_key_count(id) = 0")
.with_nulls("All the nulls are one key.")
.in_dolphinscheduler(&["uniqueness_check"]);

fn share(binder: &mut Binder, null_keys: NullKeys, nulls: Nulls) -> Result<Measure> {
    let nulls_offend = move |offence: &Offence, _| {
        nulls == if *offence == Offence::Hits { Nulls::Pass } else { Nulls::Fail }
    };
    repeats(binder, null_keys, nulls_offend, move |keys, null_rows| {
        let nulls_if = |side: Nulls| if nulls == side { null_rows } else { 0 };
        Metric::share(
            RowCount::new(keys.unique(), nulls_if(Nulls::Pass)),
            RowCount::new(keys.rows() - keys.unique(), nulls_if(Nulls::Fail)),
        )
    })
}

/// Both closures get the number of rows that had no key.
fn repeats(
    binder: &mut Binder,
    null_keys: NullKeys,
    nulls_offend: impl Fn(&Offence, u64) -> bool + Send + Sync + 'static,
    metric: impl Fn(&Summary, u64) -> Metric + Send + Sync + 'static,
) -> Result<Measure> {
    let encoder = Arc::new(Encoder::of(key_columns(binder)?).with_nulls(null_keys));
    let (slot, may_quote, namer) =
        (binder.keys(&encoder), binder.settings().quote_cells, encoder.clone());
    let measure = Measure::new(move |states| {
        let table = states.keys(slot)?;
        Ok(metric(table.summary()?, table.null_rows()))
    });
    let measure = measure
        .with_explanation(move |states| most_frequent(states.keys(slot)?, &namer, may_quote));
    Ok(measure.with_offending_keys(move |states, offence, portion| {
        let (table, wants_unique) = (states.keys(slot)?, *offence == Offence::Hits);
        Ok(KeySet::chosen(
            &encoder,
            &Partitions::of([table]),
            portion,
            nulls_offend(offence, table.null_rows()),
            |[partition], choose| {
                partition
                    .counts()
                    .iter()
                    .filter(|(_, count)| (*count == 1) == wants_unique)
                    .for_each(|(key, _)| choose(key));
                Ok(())
            },
        )?)
    }))
}

fn most_frequent(table: Keys, encoder: &Encoder, may_quote: bool) -> Result<Option<String>> {
    let repeated = table.summary()?.distinct() - table.summary()?.unique();
    if repeated == 0 {
        return Ok(None);
    }
    let mut text = format!("{} repeated", counted(repeated, "key"));
    if may_quote {
        let keys = table.most_frequent(encoder, MAX_NAMED, 2)?;
        let keys: Vec<_> = keys
            .iter()
            .map(|(key, count)| format!("{} ×{}", Encoder::describe(key), grouped(*count)))
            .collect();
        text += &format!(
            "{} {}",
            if repeated > MAX_NAMED as u64 { ", most frequent" } else { ":" },
            keys.join(", ")
        );
    }
    Ok(Some(text))
}
