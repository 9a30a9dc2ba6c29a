//! The page of a profile: a card for each column.

use std::collections::BTreeSet;

use dq_core::names::{counted, grouped};
use dq_core::{Result, Value};
use dq_profiler::{ColumnProfile, Profile};
use serde_json::json;

use super::bars::distribution;
use crate::profile::{abbreviate, distinct, null_share, remarks};
use crate::templates;

/// Each is empty where it does not apply.
pub(super) fn statistics(column: &ColumnProfile) -> [(&'static str, String); 10] {
    let shown = |value: &Value| if value.is_null() { String::new() } else { abbreviate(value) };
    let lengths = column.min_length.zip(column.max_length).map(|(least, most)| {
        if least == most { least.to_string() } else { format!("{least} to {most}") }
    });
    [
        ("null", null_share(column)),
        ("distinct", distinct(column)),
        ("min", shown(&column.min)),
        ("max", shown(&column.max)),
        ("mean", shown(&column.mean)),
        (
            "median",
            column
                .quartiles
                .get(1)
                .map(|median| format!("≈{}", abbreviate(&(*median).into())))
                .unwrap_or_default(),
        ),
        ("stddev", column.stddev.map(|stddev| abbreviate(&stddev.into())).unwrap_or_default()),
        ("zeros", column.zeros.filter(|zeros| *zeros > 0).map(grouped).unwrap_or_default()),
        ("length", lengths.unwrap_or_default()),
        ("shape", column.shape.clone().unwrap_or_default()),
    ]
}

/// `profile` as one page that needs nothing else.
pub fn profile_html(profile: &Profile) -> Result<String> {
    let card = |column: &ColumnProfile| {
        let remarks = remarks(column);
        let kinds = [
            Some(column.data_type.to_string()),
            (column.nulls > 0).then(|| "nulls".into()),
            (!remarks.is_empty()).then(|| "warned".into()),
        ];
        json!({
            "kind": kinds.into_iter().flatten().collect::<Vec<_>>().join(" "),
            "name": column.name,
            "type": column.data_type.to_string(),
            "stored": column.stored_type,
            "statistics": statistics(column),
            "distribution": distribution(&[column]),
            "remarks": remarks,
        })
    };
    let cards: Vec<_> = profile.columns.iter().map(card).collect();
    let types: BTreeSet<_> =
        profile.columns.iter().map(|column| column.data_type.to_string()).collect();
    let kinds = [("warned", "to look at"), ("nulls", "with nulls")]
        .into_iter()
        .chain(types.iter().map(|name| (name.as_str(), name.as_str())));
    let rows = counted(profile.rows, "row");
    let columns = counted(cards.len() as u64, "column");
    templates::render(
        "profile.html",
        json!({
            "title": "Profile",
            "summary": format!("{rows}, {columns}"),
            "filters": super::filters(kinds, &cards),
            "notes": profile.notes,
            "cards": cards,
        }),
    )
}
