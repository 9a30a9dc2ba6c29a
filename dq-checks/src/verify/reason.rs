//! Why a row was quarantined, in words for someone who has never seen a rule.

use dq_analyzers::internal::Offence;
use dq_analyzers::{Arg, MetricSpec};
use dq_core::Comparison;

use super::item::Item;

/// The values of a list that a reason names.
const MAX_LISTED: usize = 10;

/// What is wrong with the rows that offend one constraint.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Reason {
    /// The columns whose cells are at fault.
    pub columns: Vec<String>,
    /// What is required of them, and then the constraint's hint.
    pub text: String,
}

impl Reason {
    /// `offence` is given if it is the same in every group.
    pub(super) fn of(item: &Item, offence: Option<&Offence>) -> Self {
        let spec = &item.constraint.metric;
        let mut text = offence
            .and_then(|offence| requirement(spec, &item.columns, offence))
            .unwrap_or_else(|| format!("The row does not meet the rule {}", item.label()));
        if let Some(filter) = &spec.filter {
            text += &format!(" (for rows where {filter})");
        }
        text.push('.');
        if let Some(hint) = &item.constraint.hint {
            text += &format!(" {hint}");
        }
        Self { columns: item.columns.clone(), text }
    }
}

/// A requirement is true of every offender, a null included, where a description of the fault is not.
fn requirement(spec: &MetricSpec, columns: &[String], offence: &Offence) -> Option<String> {
    let arg = |name: &str| spec.args.get(name).and_then(Arg::text);
    let subject = columns.join(" and ");
    let must = |what: &str| Some(format!("{subject} must {what}"));
    let compared = |operator: Comparison| match spec.columns()[..] {
        [first, second] => Some(format!("{first} must be {} {second}", in_words(operator))),
        _ => None,
    };
    match (spec.name.as_str(), offence) {
        ("min" | "max", Offence::Beyond(operator, bound)) => {
            must(&format!("be {} {bound}", in_words(*operator)))
        }
        ("min_length" | "max_length", Offence::Beyond(operator, bound)) => {
            must(&format!("have {} {bound} characters", in_words(*operator)))
        }
        ("contains_email", Offence::Hits) => must("not contain an email address"),
        ("contains_url", Offence::Hits) => must("not contain a web address"),
        ("contains_credit_card_number", Offence::Hits) => must("not contain a card number"),
        ("contains_social_security_number", Offence::Hits) => {
            must("not contain a social security number")
        }
        (name, Offence::Misses) => match name {
            "completeness"
            | "is_complete"
            | "are_complete"
            | "null_or_empty_count"
            | "is_not_blank" => must("be filled in"),
            "are_any_complete" => {
                Some(format!("{} must be filled in", spec.columns().join(" or ")))
            }
            "compliance" => Some(format!("This must be true: {}", arg("predicate")?)),
            "is_non_negative" => must("be at least 0"),
            "is_positive" => must("be more than 0"),
            "is_between" => must(&format!("be {}", range(spec))),
            "is_contained_in" | "not_in_set_count" => {
                must(&format!("be one of {}", listed(&spec.args.get("values")?.texts())))
            }
            "is_less_than" => compared(Comparison::Less),
            "is_less_than_or_equal_to" => compared(Comparison::LessOrEqual),
            "is_greater_than" => compared(Comparison::Greater),
            "is_greater_than_or_equal_to" => compared(Comparison::GreaterOrEqual),
            "pattern_match" | "pattern_mismatch_count" => {
                must(&format!("match the pattern {}", arg("pattern")?))
            }
            "has_format" => must(&format!("be in the format {}", arg("format")?)),
            "has_data_type" => must(&format!("be of the type {}", arg("type")?)),
            "is_primary_key" => must("be filled in, and not be the same as in another row"),
            "uniqueness" | "is_unique" | "duplicate_row_count" | "duplicate_key_count" => {
                must("not be the same as in another row")
            }
            "referential_integrity" | "unmatched_row_count" => {
                must(&format!("be found in {}", arg("target").unwrap_or("the other table")))
            }
            _ => None,
        },
        _ => None,
    }
}

fn in_words(operator: Comparison) -> &'static str {
    match operator {
        Comparison::Less => "less than",
        Comparison::LessOrEqual => "at most",
        Comparison::Greater => "more than",
        Comparison::GreaterOrEqual => "at least",
        Comparison::Equal => "exactly",
        Comparison::NotEqual => "other than",
    }
}

fn range(spec: &MetricSpec) -> String {
    let ends = [
        ("min", "include_min", Comparison::GreaterOrEqual, Comparison::Greater),
        ("max", "include_max", Comparison::LessOrEqual, Comparison::Less),
    ];
    let given = ends.into_iter().filter_map(|(name, flag, inclusive, exclusive)| {
        let operator = if spec.flag(flag) == Some(false) { exclusive } else { inclusive };
        Some(format!("{} {}", in_words(operator), spec.args.get(name)?.text()?))
    });
    given.collect::<Vec<_>>().join(" and ")
}

fn listed(values: &[&str]) -> String {
    match values.split_at_checked(MAX_LISTED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => values.join(", "),
    }
}
