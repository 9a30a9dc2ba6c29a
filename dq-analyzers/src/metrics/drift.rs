//! The distance of a column's distribution from that of a column in another dataset. Nulls are skipped.

use arrow::datatypes::DataType;
use dq_core::{ColumnRef, Error, Message, Metric, Result, Value};
use hashbrown::HashMap;

use super::bins::MOST_BINS;
use super::join::Join;
use crate::distance::{PairedCounts, Ranks};
use crate::keys::{Field, NullKeys, Term};
use crate::plan::Direction;
use crate::states::{Kll, SketchQuantiles};
use crate::{Binder, Definition, Kind, Measure, Parameter, ParameterKind};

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
        ParameterKind::Count(MOST_BINS),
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
    |binder| distance(binder, PairedCounts::l_infinity, Some(Ranks::l_infinity)),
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
    let (ours, theirs) =
        (binder.find(&names[0])?.readable()?, names.last().map_or("", String::as_str));
    let named =
        theirs.split_once('.').filter(|_| names.len() == 2 && binder.text("target").is_none());
    let (dataset, theirs) =
        named.map_or((None, theirs), |(dataset, column)| (Some(dataset), column));
    binder.pair_groups(dataset, &[], Direction::BothWays)?;
    let target = binder.target(dataset)?;
    let (other, name) = (target.find(theirs)?.readable()?, target.table_name().to_owned());
    // A stray word must not turn numbers into categories that no two tables share.
    if let Some(misfit) = ours
        .invalid_value()
        .or(other.invalid_value())
        .filter(|_| binder.flag("categorical") != Some(true))
    {
        return Err(Error::data(Message::from("the values would be compared as text: ") + misfit));
    }
    let is_ordered = |column: &ColumnRef| Value::is_stored_as_number(column.data_type());
    if !(is_ordered(&ours) && is_ordered(&other)) || binder.flag("categorical") == Some(true) {
        let join =
            Join::new(binder, dataset, &[Term::equal(&names[0], theirs)], 1, NullKeys::Keep)?;
        return Ok(Measure::new(move |states| {
            let counts = categories(&join, states)?;
            Ok(explained(Metric::new(of_counts(&counts)), counts.totals(), &name))
        }));
    }
    if ours.data_type().is_numeric() != other.data_type().is_numeric() {
        return Err(other.wrong_type(if ours.data_type().is_numeric() {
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
        binder.fold(&ours, SketchQuantiles::default()),
        binder.target(dataset)?.fold(&other, SketchQuantiles::default()),
    ];
    Ok(Measure::new(move |states| {
        let ours = ranks(states.get(slots[0])?, &ours);
        let theirs = ranks(states.target().get(slots[1])?, &other);
        let value = match of_ranks {
            Some(of_ranks) => of_ranks(&ours, &theirs),
            None => of_counts(&ours.binned(&theirs, bins)),
        };
        Ok(explained(Metric::estimate(value), [ours.rows(), theirs.rows()], &name))
    }))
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

fn categories(join: &Join, states: crate::StateView) -> Result<PairedCounts> {
    let count = |sides: &[crate::keys::Partition; 2]| {
        let mut counts: HashMap<_, [u64; 2]> = HashMap::new();
        for (side, partition) in sides.iter().enumerate() {
            partition.for_each(|key, weight| counts.entry(key).or_default()[side] += weight);
        }
        counts.retain(|key, _| join.encoder.each_field(*key).all(|field| field != Field::Null));
        Ok(counts.into_values().collect())
    };
    join.partitions(states)?.reduce(
        || join.question("categories"),
        true,
        count,
        PairedCounts::merge,
    )
}
