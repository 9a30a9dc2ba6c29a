//! The rules that a profile suggests. A rule blocks only where the table gives good reason to
//! expect it of the next one; the rest are guesses, and warn.

mod column;
mod keys;
mod numbers;
mod text;
mod values;

use std::collections::HashSet;

use dq_analyzers::Arg;
use dq_analyzers::internal::quote_name;
use dq_core::names::counted;

use self::column::ColumnRules;
use super::suggestion::Suggestion;
use crate::profile::{ColumnProfile, ColumnType, Profile};

/// `rising` names the columns whose values rise from row to row.
pub(super) fn for_table(
    profile: &Profile,
    is_text: bool,
    rising: &HashSet<String>,
) -> Vec<Suggestion> {
    let mut found =
        vec![Suggestion::new(None, "size > 0".into(), true, counted(profile.rows, "row"))];
    // An empty table fails that rule, and a suite must keep at least one.
    if profile.rows == 0 {
        let columns = profile.columns.len();
        let rule = format!("column_count >= {columns}");
        found.push(Suggestion::new(None, rule, true, counted(columns as u64, "column")));
    }
    found.push(schema_rule(profile, is_text));

    for (position, column) in profile.columns.iter().enumerate() {
        if column.values == 0 {
            continue;
        }
        let mut rules = ColumnRules {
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

/// A text file stores no types, so its schema is only names, and its types get rules about values.
fn schema_rule(profile: &Profile, is_text: bool) -> Suggestion {
    let columns = profile.columns.iter();
    let schema = if is_text {
        Arg::from(columns.map(|column| column.name.clone()).collect::<Vec<_>>())
    } else {
        Arg::Map(columns.map(|column| (column.name.clone(), type_family(column).into())).collect())
    };
    let rule = format!("has_schema({schema}, extra_columns=true)");
    Suggestion::new(None, rule, true, "the columns as they are".into())
}

fn type_family(column: &ColumnProfile) -> &str {
    match column.stored_type.as_str() {
        "string" | "boolean" | "date" | "timestamp" | "binary" | "list" | "struct" | "map" => {
            &column.stored_type
        }
        _ if column.data_type == ColumnType::Integral => "integer",
        _ if column.data_type == ColumnType::Fractional => "number",
        _ => "any",
    }
}
