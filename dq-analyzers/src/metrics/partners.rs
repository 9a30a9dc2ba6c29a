//! Rows that have a partner in another dataset.

use std::sync::Arc;

use arrow::datatypes::{DataType, i256};
use dq_core::text::TextKind;
use dq_core::{Comparison, Error, Metric, Predicate, Result, RowCount, RowEvidence, Tz, Value};
use hashbrown::HashMap;

use super::join::Join;
use crate::keys::{Field, Key, KeySet, NullKeys, Partition, Partitions, Term, have_partners};
use crate::measure::Portion;
use crate::plan::Direction;
use crate::predicates::cells_round;
use crate::{
    Arg, Binder, Definition, Kind, Measure, Nulls, Offence, Parameter, ParameterKind, StateView,
};

/// Each `!=` doubles the search, and each inequality adds a factor of log n.
const MOST_INEQUALITIES: usize = 8;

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
        let partners = Partners::new(binder, None, terms(binder)?, NullKeys::DropIfAll)?;
        Ok(partners.measure(Nulls::Ignore, |_, misses| {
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

pub(super) fn terms(binder: &Binder) -> Result<Vec<Term>> {
    binder.arg("match").map_or(Ok(Vec::new()), Term::list)
}

fn referential_integrity(binder: &mut Binder) -> Result<Measure> {
    let (mut ours, mut theirs) =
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
    if theirs.is_empty()
        && ours.len().is_multiple_of(2)
        && ours[ours.len() / 2..].iter().all(|name| name.contains('.'))
    {
        if let Some(both) = ours[ours.len() / 2..]
            .iter()
            .find(|name| dataset_of(name).is_some() && binder.find(name).is_ok())
        {
            return Err(Error::Invalid(format!(
                "`{both}` could be a column here or one of a dataset; give `columns` and `references` by name"
            )));
        }
        if ours[ours.len() / 2..].iter().all(|name| binder.find(name).is_err()) {
            theirs = ours.split_off(ours.len() / 2);
        }
    }
    let mut terms = terms(binder)?;
    if !theirs.is_empty() && theirs.len() != ours.len() {
        return Err(Error::Invalid(
            "`columns` and `references` need the same number of names".into(),
        ));
    }
    terms.extend(
        ours.iter()
            .zip(if theirs.is_empty() { &ours } else { &theirs })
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
        .filter(|_| binder.text("target").is_none() && !theirs.is_empty());
    let target = dataset_of(&terms[0].right).or(named.map(|(dataset, _)| dataset.to_owned()));
    if let (Some(named), Some(given)) = (&target, binder.text("target"))
        && named != given
    {
        return Err(Error::Invalid(format!("the key is in `{named}`, but `target` is `{given}`")));
    }
    let nulls = binder.nulls(Nulls::Fail);
    Ok(Partners::new(binder, target.as_deref(), terms, NullKeys::DropIfAny)?
        .measure(nulls, Metric::share))
}

/// The fields that a key has for the terms that are not `=`.
type Payload = Vec<Field<'static>>;

/// Rows that agree on every `=` term.
#[derive(Default)]
struct Candidates<'a> {
    /// Our keys that have no partner yet, with their weights.
    keys: Vec<(Key<'a>, u64)>,
    ours: Vec<Payload>,
}

/// The fields of the `=` terms, and the kinds of the text that is ordered.
#[derive(PartialEq, Eq, Hash)]
struct Group<'a>(Key<'a>, Vec<Option<TextKind>>);

/// Is told each of our keys, its weight and whether it has a partner.
type Found<'a> = dyn FnMut(Key, u64, bool) + 'a;

/// Which of our rows offend.
struct Wanted {
    partnered: bool,
    nulls: Nulls,
    portion: Portion,
}

#[derive(Clone)]
struct Partners {
    join: Join,
    /// The operators of the terms that are not `=`. Their fields are the keys' payload.
    inequalities: Vec<Comparison>,
    /// For each of those, whether it orders text.
    orders_text: Vec<bool>,
    zone: Tz,
    /// Whether each of several groups is compared with all their rows.
    shares_their_keys: bool,
    /// What to say of rows with no partner, if they may have one in another group.
    advice: Option<String>,
}

impl Partners {
    fn new(
        binder: &mut Binder,
        target: Option<&str>,
        mut terms: Vec<Term>,
        nulls: NullKeys,
    ) -> Result<Self> {
        terms.sort_by_key(|term| term.operator != Comparison::Equal);
        let equalities = terms.partition_point(|term| term.operator == Comparison::Equal);
        let inequalities: Vec<_> = terms[equalities..].iter().map(|term| term.operator).collect();
        if inequalities.len() > MOST_INEQUALITIES {
            return Err(Error::Limit(format!(
                "a join may have at most {MOST_INEQUALITIES} terms that are not `=`"
            )));
        }
        let is_paired = binder.pair_groups(target, &terms, Direction::OneWay)?;
        let join = Join::new(binder, target, &terms, equalities, nulls)?;
        let compared = join.encoder.columns()[equalities..].iter().zip(&inequalities);
        let orders_text = compared
            .map(|(column, operator)| {
                *column.data_type() == DataType::Utf8 && !operator.is_equality()
            })
            .collect();
        let advice = is_paired.then(|| {
            format!(
                "matches are sought in the same group of `{}`, unless the rule has `same_group=false`",
                join.target_name
            )
        });
        Ok(Self {
            join,
            inequalities,
            orders_text,
            zone: binder.environment().timezone,
            shares_their_keys: binder.is_grouped() && !is_paired,
            advice,
        })
    }

    /// `metric` gets the rows with a partner and those without.
    fn measure(self, nulls: Nulls, metric: fn(RowCount, RowCount) -> Metric) -> Measure {
        let finder = self.clone();
        Measure::new(move |states| {
            let ours = self.join.ours(states)?;
            let counted = match self.their_set(states)? {
                Some(set) => {
                    self.count(Partitions::of([ours]), |ours, found| look_up(ours, set, found))
                }
                None => {
                    self.count(self.join.partitions(states)?, |both, found| self.pair(both, found))
                }
            }?;
            let rows = |side: usize, policy| {
                RowCount::new(counted[side], if nulls == policy { ours.null_rows } else { 0 })
            };
            let advice = self.advice.clone().filter(|_| counted[0] > 0);
            Ok(metric(rows(1, Nulls::Pass), rows(0, Nulls::Fail)).with_detail(advice))
        })
        .with_offenders(move |states, offence, portion| {
            let wanted = Wanted { partnered: *offence == Offence::Hits, nulls, portion };
            let join = &finder.join;
            match finder.their_set(states)? {
                Some(set) => {
                    finder.choose(Partitions::of([join.ours(states)?]), wanted, |ours, found| {
                        look_up(ours, set, found)
                    })
                }
                None => finder.choose(join.partitions(states)?, wanted, |both, found| {
                    finder.pair(both, found)
                }),
            }
        })
    }

    /// Their keys as one set, where many groups would otherwise each go through them all.
    fn their_set<'a>(&self, states: StateView<'a>) -> Result<Option<&'a KeySet>> {
        if self.shares_their_keys && self.inequalities.is_empty() {
            self.join.theirs(states)?.as_set(&self.join.encoder)
        } else {
            Ok(None)
        }
    }

    /// Our rows without a partner, and those with one.
    fn count<const N: usize>(
        &self,
        partitions: Partitions<N>,
        visit: impl Fn(&[Partition; N], &mut Found) -> Result<()> + Sync,
    ) -> Result<[u64; 2]> {
        let count = |partitions: &[Partition; N]| {
            let mut rows = [0, 0];
            visit(partitions, &mut |_, weight, has_partner| {
                rows[usize::from(has_partner)] += weight
            })?;
            Ok(rows)
        };
        let question = || self.join.question(&format!("partners {:?}", self.inequalities));
        partitions.reduce(question, false, count, |a: [u64; 2], b| [a[0] + b[0], a[1] + b[1]])
    }

    /// A test for the `wanted` rows.
    fn choose<const N: usize>(
        &self,
        partitions: Partitions<N>,
        Wanted { partnered, nulls, portion }: Wanted,
        visit: impl Fn(&[Partition; N], &mut Found) -> Result<()> + Sync,
    ) -> Result<Arc<dyn Predicate>> {
        let null_rows = nulls == if partnered { Nulls::Pass } else { Nulls::Fail };
        Ok(KeySet::chosen(
            &self.join.encoder,
            &partitions,
            portion,
            null_rows,
            |partitions, choose| {
                visit(partitions, &mut |key, _, has_partner| {
                    if has_partner == partnered {
                        choose(key);
                    }
                })
            },
        )?)
    }

    /// Finds the partners of our keys in their partition.
    fn pair(&self, [ours, theirs]: &[Partition; 2], found: &mut Found) -> Result<()> {
        if self.inequalities.is_empty() {
            let theirs = theirs.counts();
            ours.for_each(|key, weight| found(key, weight, theirs.contains(key)));
            return Ok(());
        }
        // With one inequality, a few of their keys settle everything, so they need to be read only once.
        let is_large = ours.blocks.is_some() || theirs.blocks.is_some();
        let extremes = (is_large && self.inequalities.len() == 1)
            .then(|| self.extremes(theirs))
            .transpose()?;
        ours.each_block(|ours| {
            let mut groups = self.candidates(ours, found);
            match &extremes {
                Some(keys) => self.seek(&mut groups, keys.iter().map(|key| Key::Long(key)), found),
                None => theirs.each_block(|theirs| {
                    if groups.values().any(|candidates| !candidates.keys.is_empty()) {
                        self.seek(&mut groups, theirs.counts().iter().map(|(key, _)| key), found);
                    }
                    Ok(())
                })?,
            }
            for (key, weight) in groups.into_values().flat_map(|candidates| candidates.keys) {
                found(key, weight, false);
            }
            Ok(())
        })
    }

    /// Our keys in their groups. Those that can have no partner are `found` at once.
    fn candidates<'a>(
        &self,
        ours: &'a Partition,
        found: &mut Found,
    ) -> HashMap<Group<'a>, Candidates<'a>> {
        let mut groups: HashMap<_, Candidates> = HashMap::new();
        for (key, weight) in ours.counts().iter() {
            let Some((kinds, payload)) = self.payload(key) else {
                found(key, weight, false);
                continue;
            };
            let candidates =
                groups.entry(Group(self.join.encoder.hashed_part(key), kinds)).or_default();
            candidates.keys.push((key, weight));
            candidates.ours.push(payload);
        }
        groups
    }

    /// Takes the keys that have a partner among `theirs` out of `groups`.
    fn seek<'k>(
        &self,
        groups: &mut HashMap<Group, Candidates>,
        theirs: impl Iterator<Item = Key<'k>>,
        found: &mut Found,
    ) {
        let mut paired: HashMap<Group, _> = HashMap::with_capacity(groups.len());
        for (Group(key, kinds), candidates) in groups {
            paired.insert(Group(*key, kinds.clone()), (candidates, Vec::new()));
        }
        for key in theirs {
            if let Some((kinds, payload)) = self.payload(key)
                && let Some((_, theirs)) =
                    paired.get_mut(&Group(self.join.encoder.hashed_part(key), kinds))
            {
                theirs.push(payload);
            }
        }
        for (Candidates { keys, ours }, theirs) in paired.into_values() {
            let outcomes = have_partners(ours, &theirs, &self.inequalities);
            for ((key, weight), _) in keys.iter().zip(&outcomes).filter(|(_, has)| **has) {
                found(*key, *weight, true);
            }
            keep_unless(keys, &outcomes);
            keep_unless(ours, &outcomes);
        }
    }

    /// For a join with one inequality: in each group, their keys with the least value, the greatest, and
    /// null. Whatever has a partner has one of those.
    fn extremes(&self, theirs: &Partition) -> Result<Vec<Vec<u8>>> {
        let mut kept = Vec::new();
        theirs.each_block(|block| {
            let mut groups = HashMap::new();
            block.for_each(|key, _| {
                let (Key::Long(bytes), Some((kinds, payload))) = (key, self.payload(key)) else {
                    return;
                };
                let group = (self.join.encoder.hashed_part(key), kinds, payload[0] == Field::Null);
                let row = (payload, bytes);
                let [least, greatest] =
                    groups.entry(group).or_insert_with(|| [row.clone(), row.clone()]);
                if row < *least {
                    *least = row;
                } else if row > *greatest {
                    *greatest = row;
                }
            });
            kept.extend(groups.into_values().flatten().map(|(_, key)| key.to_vec()));
            Ok(())
        })?;
        Ok(kept)
    }

    /// The payload of `key` with text replaced by the value that it holds, and the kinds of such text,
    /// which a partner must share. `None` if some text has no one reading.
    fn payload(&self, key: Key) -> Option<(Vec<Option<TextKind>>, Payload)> {
        let encoder = &self.join.encoder;
        let equalities = encoder.columns().len() - self.inequalities.len();
        let mut payload: Payload =
            encoder.each_field(key).skip(equalities).map(Field::into_owned).collect();
        let mut kinds = Vec::new();
        let terms = self.orders_text.iter().zip(&self.join.spellings[equalities..]);
        for (field, (orders_text, [ours, theirs])) in payload.iter_mut().zip(terms) {
            let (Field::Bytes(bytes), true) = (&*field, orders_text) else { continue };
            let text = String::from_utf8_lossy(bytes);
            let kind = ours.kind(&text);
            if let Some(kind) = kind.filter(|kind| *kind != TextKind::Month) {
                // A key may be from either table, so it must mean the same in both.
                let value = ours.read(kind, &text, self.zone)?;
                if ours != theirs && theirs.read(kind, &text, self.zone)? != value {
                    return None;
                }
                *field = Field::Integer(sort_key(&value)?);
            }
            kinds.push(kind);
        }
        Some((kinds, payload))
    }
}

fn keep_unless<T>(items: &mut Vec<T>, is_dropped: &[bool]) {
    let mut is_dropped = is_dropped.iter();
    items.retain(|_| is_dropped.next() == Some(&false));
}

/// An integer that sorts as `value` does among values of its kind, if there is one.
fn sort_key(value: &Value) -> Option<i256> {
    match value {
        Value::Timestamp(nanoseconds) | Value::Duration(nanoseconds) => {
            Some(i256::from_i128(*nanoseconds))
        }
        number => {
            let [below, above] = cells_round(number, &DataType::Decimal256(76, 38))?;
            (below == above && ![i256::MIN, i256::MAX].contains(&below)).then_some(below)
        }
    }
}

/// Finds the partners of our keys in the set of all of theirs.
fn look_up([ours]: &[Partition; 1], theirs: &KeySet, found: &mut Found) -> Result<()> {
    ours.for_each(|key, weight| found(key, weight, theirs.contains(key)));
    Ok(())
}
