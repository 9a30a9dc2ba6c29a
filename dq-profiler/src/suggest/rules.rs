//! The rules that a profile suggests. A rule blocks only where the table gives good reason to
//! expect it of the next one; the rest are guesses, and warn.

use std::collections::HashSet;

use dq_analyzers::{Arg, quote_name, quote_text};
use dq_checks::{Level, percentage, rounded};
use dq_core::Value;
use dq_core::names::{counted, grouped};
use dq_core::text::DAY;

use super::Suggestion;
use super::ranges::{bounds, least_percentage, moved};
use crate::{ColumnProfile, ColumnType, Profile};

/// Fewer values than this show little of what is possible.
const ENOUGH_VALUES: u64 = 30;
/// The last words of the names of columns that identify or count up.
const ID_WORDS: [&str; 14] = [
    "id", "key", "no", "nr", "num", "number", "seq", "sequence", "serial", "uuid", "guid",
    "version", "year", "pk",
];

struct Rules<'a> {
    column: &'a ColumnProfile,
    /// As a rule line has it.
    name: String,
    is_rising: bool,
    found: &'a mut Vec<Suggestion>,
}

fn suggestion(column: Option<&str>, rule: String, is_sure: bool, seen: String) -> Suggestion {
    Suggestion {
        column: column.map(str::to_owned),
        rule,
        level: if is_sure { Level::Error } else { Level::Warning },
        seen,
        holdout_failure: None,
    }
}

pub(super) fn for_table(
    profile: &Profile,
    is_text: bool,
    rising: &HashSet<String>,
) -> Vec<Suggestion> {
    let (rows, columns) = (counted(profile.rows, "row"), profile.columns.len());
    let mut found = vec![suggestion(None, "size > 0".into(), true, rows)];
    // A suite needs a rule, whatever else cannot be said.
    found.extend((profile.rows == 0).then(|| {
        suggestion(
            None,
            format!("column_count >= {columns}"),
            true,
            counted(columns as u64, "column"),
        )
    }));
    // A text file stores no types, so there they are rules about values.
    let types = profile.columns.iter().map(|column| {
        let family = match column.stored_type.as_str() {
            _ if is_text => "any",
            "string" | "boolean" | "date" | "timestamp" | "binary" | "list" | "struct" | "map" => {
                &column.stored_type
            }
            _ if column.data_type == ColumnType::Integral => "integer",
            _ if column.data_type == ColumnType::Fractional => "number",
            _ => "any",
        };
        (column.name.clone(), Arg::from(family))
    });
    let schema = if is_text {
        Arg::from(types.map(|(name, _)| name).collect::<Vec<_>>())
    } else {
        Arg::Map(types.collect())
    };
    found.push(suggestion(
        None,
        format!("has_schema({schema}, extra_columns=true)"),
        true,
        "the columns as they are".into(),
    ));

    for (position, column) in
        profile.columns.iter().enumerate().filter(|(_, column)| column.values > 0)
    {
        let mut rules = Rules {
            column,
            name: quote_name(&column.name),
            is_rising: rising.contains(&column.name),
            found: &mut found,
        };
        rules.completeness();
        rules.key(position == 0);
        rules.values(is_text);
    }
    found
}

impl Rules<'_> {
    fn add(&mut self, rule: String, is_sure: bool, seen: String) {
        self.found.push(suggestion(Some(&self.column.name), rule, is_sure, seen));
    }

    fn has_enough(&self) -> bool {
        self.column.values >= ENOUGH_VALUES
    }

    fn distinct(&self) -> u64 {
        self.column.approx_count_distinct.unwrap_or(0)
    }

    /// Within the error of the estimate.
    fn may_be_unique(&self) -> bool {
        self.column.values > 1
            && self.distinct() * 100
                >= self.column.values * if self.column.histogram.is_some() { 100 } else { 96 }
    }

    fn is_named_as_id(&self) -> bool {
        let name = &self.column.name;
        let word =
            name.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default().to_lowercase();
        ID_WORDS.contains(&word.as_str())
            || word.ends_with("key")
            || name.ends_with("Id")
            || name.ends_with("ID")
    }

    /// Whether later tables will have greater values: ids, and dates or times written as numbers.
    fn counts_up(&self) -> bool {
        let (min, max) =
            (self.column.min.to_float().unwrap_or(0.0), self.column.max.to_float().unwrap_or(0.0));
        let times = [
            (1900.0, 2100.0),
            (190_001.0, 210_012.0),
            (19_000_101.0, 21_001_231.0),
            (9e8, 4e9),
            (9e11, 4e12),
            (9e14, 4e15),
            (9e17, 4e18),
        ];
        let is_dense = self.column.data_type == ColumnType::Integral
            && self.may_be_unique()
            && max - min < 10.0 * self.column.values as f64;
        self.is_rising
            || self.is_named_as_id()
            || is_dense
            || times.iter().any(|(first, last)| min >= *first && max <= *last)
    }

    fn completeness(&mut self) {
        let (ColumnProfile { values, nulls, .. }, name) = (self.column, &self.name);
        match least_percentage(*values, values + nulls) {
            _ if *nulls == 0 => self.add(format!("is_complete({name})"), true, "no nulls".into()),
            0 => {}
            least => {
                let seen = format!(
                    "{} complete; the bound is that of 95% confidence",
                    percentage(self.column.completeness().unwrap_or(0.0))
                );
                self.add(format!("completeness({name}) >= {least}%"), false, seen);
            }
        }
    }

    /// Measurements and times differ from each other by chance, and so do a few rows of anything.
    fn key(&mut self, is_first: bool) {
        let column = self.column;
        let looks_like_key = self.is_named_as_id()
            || (self.has_enough() && (is_first || self.is_rising || column.shape.is_some()));
        if self.may_be_unique()
            && matches!(column.data_type, ColumnType::Integral | ColumnType::String)
            && (looks_like_key || is_first || self.has_enough())
        {
            let rule = format!(
                "{}({})",
                if column.nulls == 0 { "is_primary_key" } else { "is_unique" },
                self.name
            );
            // A reference to another table may be unique by chance too.
            let is_own = is_first
                || self.is_rising
                || column.values >= 1000
                || column.name.eq_ignore_ascii_case("id");
            self.add(
                rule,
                looks_like_key && is_own,
                format!("all {} values differ, counted exactly", grouped(column.values)),
            );
        }
    }

    fn values(&mut self, is_text: bool) {
        let (column, name) = (self.column, self.name.clone());
        let is_stored_as_text = column.stored_type == "string";
        let word = |data_type: ColumnType| {
            if data_type == ColumnType::Fractional {
                "numeric".to_owned()
            } else {
                data_type.to_string()
            }
        };
        // Digits of one length that someone chose to store as text are more likely codes than amounts.
        let is_code = is_stored_as_text
            && column.data_type == ColumnType::Integral
            && column.min_length == column.max_length
            && column.min_length > Some(4);
        if (is_text || is_stored_as_text)
            && !matches!(column.data_type, ColumnType::String | ColumnType::Unknown)
        {
            self.add(
                format!("has_data_type({name}, {})", word(column.data_type)),
                true,
                format!("every value is {}", word(column.data_type)),
            );
        }
        if let Some(near) = &column.mostly {
            let (least, kind) = (
                least_percentage(column.values - near.misfit_count, column.values),
                word(near.data_type),
            );
            let seen = format!(
                "{kind} but for {}, which may be faults",
                counted(near.misfit_count, "value")
            );
            return self.add(format!("has_data_type({name}, {kind}) >= {least}%"), false, seen);
        }
        match column.data_type {
            _ if is_code => self.text(),
            ColumnType::String => self.text(),
            number if number.is_number() => self.numbers(is_stored_as_text),
            time if time.is_time() && !is_stored_as_text => self.times(),
            _ => {}
        }
    }

    /// Gives whether it added a list that blocks.
    fn list(&mut self, most_sure: usize) -> bool {
        let Some(categories) = self.column.categories() else { return false };
        let (all, rows): (Vec<_>, _) = (categories.collect(), self.column.values);
        let rule = |values: &[&(Value, u64)]| {
            format!(
                "is_contained_in({}, {})",
                self.name,
                Arg::from(values.iter().map(|(value, _)| value.to_string()).collect::<Vec<_>>())
            )
        };
        // Values that were seen once tell how many were not seen at all.
        let seen_once = all.iter().filter(|(_, count)| *count == 1).count();
        let is_sure = (2..=most_sure).contains(&all.len())
            && seen_once * 10 <= all.len()
            && rows >= ENOUGH_VALUES.max(5 * all.len() as u64);
        if all.iter().any(|(value, _)| value.to_string().len() > 100) || rows < 2 {
            return false;
        } else if seen_once * 10 <= all.len() {
            let seen = if all.len() == 1 {
                "always the same value".to_owned()
            } else {
                format!("only these {} values", all.len())
            };
            self.add(rule(&all), is_sure, seen);
        } else if seen_once * 10 <= all.len() * 4 {
            let (mut taken, mut covered) = (0, 0);
            while taken < all.len() && covered * 10 < rows * 9 {
                (taken, covered) = (taken + 1, covered + all[taken].1);
            }
            let seen =
                format!("{} of the values are these", percentage(covered as f64 / rows as f64));
            self.add(
                format!("{} >= {}%", rule(&all[..taken]), least_percentage(covered, rows)),
                false,
                seen,
            );
        }
        is_sure
    }

    fn text(&mut self) {
        let (column, name) = (self.column, self.name.clone());
        if self.list(25) {
            return;
        }
        let Some((shortest, longest)) = column.min_length.zip(column.max_length) else { return };
        let (is_sure, seen) = (
            self.has_enough() && self.distinct() >= 10,
            format!("lengths {shortest} to {longest}"),
        );
        match &column.shape {
            Some(shape) if self.distinct() > 1 => {
                // The number in an id gets longer.
                let ends_in_number = shape
                    .rsplit_once("[0-9]{")
                    .and_then(|(start, end)| Some((start, end.split_once(',')?)))
                    .filter(|(_, (_, most))| most.len() <= 4);
                let shape = match ends_in_number
                    .filter(|_| self.may_be_unique() || self.is_named_as_id())
                {
                    Some((start, (least, _))) => format!("{start}[0-9]{{{least},}}$"),
                    None => shape.clone(),
                };
                let nulls = if column.nulls > 0 { ", nulls=ignore" } else { "" };
                self.add(
                    format!("pattern_match({name}, {}{nulls})", quote_text(&shape)),
                    is_sure,
                    "every value has this shape".into(),
                );
            }
            _ if shortest == longest && self.distinct() > 1 => {
                self.add(format!("min_length({name}) >= {shortest}"), is_sure, seen.clone());
                self.add(format!("max_length({name}) <= {longest}"), is_sure, seen);
            }
            _ => {
                if shortest > 0 {
                    self.add(
                        format!("min_length({name}) >= 1"),
                        is_sure,
                        format!("never empty; {seen}"),
                    );
                }
                let most = moved(longest as f64, longest.max(8) as f64, true).unwrap_or(f64::MAX);
                self.add(format!("max_length({name}) <= {most}"), false, seen);
            }
        }
    }

    fn numbers(&mut self, is_stored_as_text: bool) {
        let (column, name, counts_up) = (self.column, self.name.clone(), self.counts_up());
        let seen = format!("from {} to {}", rounded(&column.min), rounded(&column.max));
        let in_sql = |test: String| {
            format!(
                "compliance(cast(`{}` as double) {test}, nulls=pass)",
                column.name.replace('`', "``")
            )
        };
        if column.min.to_float().is_some_and(|min| min >= 0.0) {
            let rule = if is_stored_as_text {
                in_sql(">= 0".into())
            } else {
                format!("is_non_negative({name})")
            };
            self.add(rule, self.has_enough(), seen.clone());
        }
        let is_category =
            column.data_type == ColumnType::Integral && self.distinct() <= 10 && !counts_up;
        if ((is_category || self.distinct() == 1) && self.list(5))
            || self.distinct() == 1
            || column.non_finite != Some(0)
            || counts_up
        {
            return;
        }
        let Some([low, high]) = bounds(column).map(|bounds| bounds.map(Value::Float)) else {
            return;
        };
        let rule = if is_stored_as_text {
            in_sql(format!("between {low} and {high}"))
        } else {
            format!("is_between({name}, {low}, {high})")
        };
        self.add(rule, self.has_enough(), seen);

        let (Some(mean), Some(deviation)) = (column.mean.to_float(), column.stddev) else { return };
        let room = deviation * (0.5 + 5.0 / (column.values as f64).sqrt());
        if let ([Some(low), Some(high)], true) = (
            [-room, room].map(|room| moved(mean, room, false).map(Value::Float)),
            self.has_enough() && !is_stored_as_text,
        ) {
            let seen = format!(
                "mean {}, standard deviation {}",
                rounded(&column.mean),
                rounded(&deviation.into())
            );
            self.add(format!("mean({name}) between {low} and {high}"), false, seen);
        }
    }

    /// Only a floor, which catches the zeros of other systems such as 1970 and 1900.
    fn times(&mut self) {
        let day = |time: &Value| match time {
            Value::Date(day) => Some(i128::from(*day)),
            Value::Timestamp(nanoseconds) => Some(nanoseconds.div_euclid(DAY)),
            _ => None,
        };
        let Some((first, last)) = day(&self.column.min).zip(day(&self.column.max)) else { return };
        let Ok(floor) = i32::try_from(first - (last - first).max(366)).map(Value::Date) else {
            return;
        };
        self.add(
            format!("min({}) >= '{floor}'", self.name),
            false,
            format!("from {} to {}", self.column.min, self.column.max),
        );
    }
}
