//! The distance of a column's distribution from that of a column in another dataset. Nulls are skipped.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::datatypes::DataType;
use dq_core::{ColumnRef, Error, Message, Metric, Result, Value};
use hashbrown::HashMap;

use super::bins::MAX_BINS;
use super::join::Join;
use crate::distance::{PairedCounts, Ranks};
use crate::keys::{Field, Key, KeyMap, Keys, NullKeys, Partition, Partitions};
use crate::measure::{Measure, StateView};
use crate::plan::{Binder, Definition, Direction, Kind};
use crate::spec::{Parameter, ParameterKind, Term};
use crate::states::{Kll, SketchQuantiles};

const PARAMETERS: &[Parameter] = &[
    Parameter::required(
        "columns",
        ParameterKind::Columns(1, 2),
        "The column here, and the one there as `dataset.column`. Default: the same name.",
    ),
    Parameter::TARGET,
    Parameter::TARGET_WHERE,
    Parameter::optional(
        "bins",
        ParameterKind::Count(MAX_BINS),
        "For numbers and times: at least 2 bins of equal shares of the other dataset. Default: 10.",
    ),
    Parameter::optional(
        "categorical",
        ParameterKind::Flag,
        "Whether each number or time is a category of its own, as text is. Default: false.",
    ),
    Parameter::SAME_GROUP,
];

pub(crate) const PSI: Definition = Definition::new(
    "psi",
    "The population stability index against another dataset. Under 0.1 is usually read as stable, \
     and over 0.25 as a large shift. An empty bin counts as a share of 0.0001, or as half a row \
     if that is less.",
    PARAMETERS,
    |binder| distance(binder, PairedCounts::psi, None),
)
.of_kind(Kind::TwoTables)
.with_example("psi(total, replica.total) < 0.2")
.known_elsewhere_as(&["population_stability_index"])
.with_nulls("Nulls are skipped.");

pub(crate) const L_INFINITY: Definition = Definition::new(
    "l_infinity",
    "The largest gap between a category's shares here and in another dataset or, for numbers and \
     times, between the cumulative distributions.",
    PARAMETERS,
    |binder| distance(binder, PairedCounts::l_infinity, Some(Ranks::l_infinity_of_steps)),
)
.of_kind(Kind::TwoTables)
.with_example("l_infinity(status, replica.status) < 0.1")
.known_elsewhere_as(&["kolmogorov_smirnov"])
.with_nulls("Nulls are skipped.")
.in_deequ(&["numericalDistance", "categoricalDistance"]);

pub(crate) const CHI_SQUARE: Definition = Definition::new(
    "chi_square",
    "Pearson's statistic for this table and another dataset having one distribution. New \
     categories count, and those that expect under 5 rows are pooled. If that leaves one category \
     nothing is compared, and there is no value.",
    PARAMETERS,
    |binder| distance(binder, |counts| Some(counts.chi_square()?.statistic), None),
)
.of_kind(Kind::TwoTables)
.with_example("chi_square(status, replica.status) < 20")
.with_nulls("Nulls are skipped.")
.in_deequ(&["categoricalDistance"]);

pub(crate) const CHI_SQUARE_P_VALUE: Definition = Definition::new(
    "chi_square_p_value",
    "The chance of so large a `chi_square` if the distributions are the same. In a large table \
     the least shift makes it tiny.",
    PARAMETERS,
    |binder| distance(binder, |counts| Some(counts.chi_square()?.p_value), None),
)
.of_kind(Kind::TwoTables)
.with_example("chi_square_p_value(status, replica.status) > 0.001")
.with_nulls("Nulls are skipped.");

type OfRanks = fn(&Ranks, &Ranks) -> Option<f64>;

fn distance(
    binder: &mut Binder,
    of_counts: fn(&PairedCounts) -> Option<f64>,
    of_ranks: Option<OfRanks>,
) -> Result<Measure> {
    let names: Vec<_> = binder.spec().columns().into_iter().map(str::to_owned).collect();
    let (left, right) =
        (binder.find(&names[0])?.readable()?, names.last().map_or("", String::as_str));
    let named =
        right.split_once('.').filter(|_| names.len() == 2 && binder.text("target").is_none());
    let (dataset, right) = named.map_or((None, right), |(dataset, column)| (Some(dataset), column));
    binder.pair_groups(dataset, &[], Direction::BothWays)?;
    let target = binder.target(dataset)?;
    let (other, name) = (target.find(right)?.readable()?, target.table_name().to_owned());
    // A stray word must not turn numbers into categories that no two tables share.
    if let Some(invalid) = left
        .invalid_value()
        .or(other.invalid_value())
        .filter(|_| binder.flag("categorical") != Some(true))
    {
        return Err(Error::data(Message::from("the values would be compared as text: ") + invalid));
    }
    let is_ordered = |column: &ColumnRef| Value::is_stored_as_number(column.data_type());
    if !(is_ordered(&left) && is_ordered(&other)) || binder.flag("categorical") == Some(true) {
        let join = Join::new(binder, dataset, &[Term::equal(&names[0], right)], 1, NullKeys::Keep)?;
        let slot = join.left_slot();
        let categories = Arc::new(Categories { join, max_bytes: binder.memory().working_bytes() });
        let preparer = categories.clone();
        let measure = Measure::new(move |states| {
            let counts = categories.count(states)?;
            Ok(explained(Metric::new(of_counts(&counts)), counts.totals(), &name))
        });
        return Ok(measure
            .with_preparation(Some(slot), move |states, left| preparer.join_once(states, left)));
    }
    if left.data_type().is_numeric() != other.data_type().is_numeric() {
        return Err(other.wrong_type(if left.data_type().is_numeric() {
            "numbers"
        } else {
            "dates or times"
        }));
    }
    let bins = binder.count("bins").unwrap_or(10);
    if bins == 1 {
        return Err(Error::Invalid("one bin would compare nothing; give `bins` 2 or more".into()));
    }
    let slots = [
        binder.fold(&left, SketchQuantiles::default()),
        binder.target(dataset)?.fold(&other, SketchQuantiles::default()),
    ];
    let right_ranks = move |states: StateView| Ok(ranks(states.target().get(slots[1])?, &other));
    let prepare = right_ranks.clone();
    let measure = Measure::new(move |states| {
        let left = ranks(states.get(slots[0])?, &left);
        let right = match states.prepared::<Ranks>()? {
            Some(shared) => shared,
            None => &right_ranks(states)?,
        };
        let value = match of_ranks {
            Some(of_ranks) => of_ranks(&left, right),
            None => of_counts(&left.binned(right, bins)),
        };
        Ok(explained(Metric::estimate(value), [left.rows(), right.rows()], &name))
    });
    Ok(measure.with_preparation(None, move |states, _| prepare(states).map(Some)))
}

/// Says why a distance from the dataset `name` has no value, given the values that each side has.
fn explained(metric: Metric, values: [u64; 2], name: &str) -> Metric {
    let why = match values {
        [0, _] => None,
        [_, 0] => Some(format!("`{name}` has no values to compare with")),
        _ if metric.value.is_null() => Some(
            "the test has no degrees of freedom, since pooling the rare categories leaves only one"
                .to_owned(),
        ),
        _ => None,
    };
    metric.with_detail(why)
}

/// Times in seconds, whatever their unit.
fn ranks(sketch: &Kll, column: &ColumnRef) -> Ranks {
    let seconds = |stored: f64| match column.data_type() {
        DataType::Date32 => stored * 86_400.0,
        DataType::Timestamp(unit, _) => stored / (1e9 / Value::nanoseconds_in(*unit) as f64),
        _ => stored,
    };
    Ranks::of(
        &sketch
            .items()
            .into_iter()
            .map(|(value, weight)| (seconds(value), weight))
            .collect::<Vec<_>>(),
    )
}

/// Counts each value in both tables.
struct Categories {
    join: Join,
    max_bytes: usize,
}

/// The outcome of one join for the values of all the groups.
struct KnownCategories {
    /// The right rows of each left value that has any.
    right_rows: KeyMap<u64>,
    /// How many right values have each number of rows.
    right_values: BTreeMap<u64, u64>,
}

impl Categories {
    /// The rows that each value has in each of the `sides`.
    fn rows_by_value<'a, const N: usize>(
        &self,
        sides: &'a [Partition; N],
    ) -> HashMap<Key<'a>, [u64; N]> {
        let mut rows = HashMap::new();
        for (side, partition) in sides.iter().enumerate() {
            partition.for_each(|key, weight| rows.entry(key).or_insert([0; N])[side] += weight);
        }
        rows.retain(|key, _| self.join.encoder.each_field(*key).all(|field| field != Field::Null));
        rows
    }

    /// Joins the `left` values of all the groups. `None` if they do not fit in memory, so that each group
    /// must be joined by itself.
    fn join_once(&self, states: StateView, left: Keys) -> Result<Option<KnownCategories>> {
        let partitions = Partitions::of([left, self.join.right(states)?]);
        let right_values = Mutex::new(BTreeMap::new());
        let right_rows = KeyMap::chosen(&partitions, self.max_bytes, |both, choose| {
            let rows = self.rows_by_value(both);
            let mut right_values = right_values.lock().unwrap_or_else(PoisonError::into_inner);
            for (key, [left, right]) in rows.into_iter().filter(|(_, [_, right])| *right > 0) {
                *right_values.entry(right).or_default() += 1;
                if left > 0 {
                    choose(key, right);
                }
            }
            Ok(())
        })?;
        let right_values = right_values.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(right_rows.map(|right_rows| KnownCategories { right_rows, right_values }))
    }

    fn count(&self, states: StateView) -> Result<PairedCounts> {
        let both = self.join.partitions(states)?;
        let local = || {
            let Some(known) = states.prepared::<KnownCategories>()? else {
                let count =
                    |both: &[Partition; 2]| Ok(self.rows_by_value(both).into_values().collect());
                return both.reduce_here(true, count, PairedCounts::merge);
            };
            let count = |left: &[Partition; 1]| {
                let right_rows = |key| known.right_rows.get(key).copied().unwrap_or(0);
                let rows = self.rows_by_value(left).into_iter();
                Ok(rows.map(|(key, [left])| [left, right_rows(key)]).collect())
            };
            let left = Partitions::of([self.join.left(states)?]);
            let counts = left.reduce_here(false, count, PairedCounts::merge)?;
            Ok(counts.with_rest_of_right(known.right_values.clone()))
        };
        both.reduce_machines(|| self.join.reduction_name("categories"), local, PairedCounts::merge)
    }
}
