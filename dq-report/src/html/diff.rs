//! The page of a diff: for each column, the old distribution over the new.

use std::collections::{HashMap, HashSet};

use dq_core::Result;
use dq_core::names::{counted, grouped};
use dq_profiler::{ColumnProfile, Diff, Finding};
use serde_json::{Value as Json, json};

use super::bars::distribution;
use super::profile::statistics;
use crate::templates;

// The kinds of card, each with its key and its word.
const DRIFT: (&str, &str) = ("warned", "drift");
const MINOR: (&str, &str) = ("measured", "minor");
const UNCHANGED: (&str, &str) = ("passed", "unchanged");

fn card(name: &str, sides: [Option<&ColumnProfile>; 2], findings: &[&Finding]) -> Json {
    let (kind, word) = match findings {
        [] => UNCHANGED,
        _ if findings.iter().any(|finding| finding.is_drift) => DRIFT,
        _ => MINOR,
    };
    let [old, new] = sides.map(|side| side.map(statistics));
    let rows =
        old.as_ref().or(new.as_ref()).into_iter().flatten().enumerate().map(|(row, (label, _))| {
            let [then, now] = [&old, &new]
                .map(|side| side.as_ref().map_or("", |statistics| statistics[row].1.as_str()));
            [*label, then, now]
        });
    let present: Vec<_> = sides.into_iter().flatten().collect();
    let findings =
        findings.iter().map(|finding| [crate::diff::label(finding.kind), finding.message.clone()]);
    let rows = rows.filter(|[_, then, now]| !then.is_empty() || !now.is_empty());
    json!({
        "kind": kind,
        "word": word,
        "name": name,
        "type": present.last().map(|column| &column.stored_type),
        "findings": findings.collect::<Vec<_>>(),
        "statistics": rows.collect::<Vec<_>>(),
        "distribution": distribution(&present),
    })
}

/// `diff` as one page that needs nothing else.
pub fn diff_html(diff: &Diff) -> Result<String> {
    let [old, new] = [&diff.old, &diff.new].map(|profile| {
        profile.columns.iter().map(|column| (&column.name, column)).collect::<HashMap<_, _>>()
    });
    let mut findings: HashMap<_, Vec<_>> = HashMap::new();
    for finding in &diff.findings {
        findings.entry(&finding.column).or_default().push(finding);
    }
    // Columns with findings come first.
    let changed = diff.findings.iter().map(|finding| &finding.column);
    let names = changed.chain(diff.new.columns.iter().map(|column| &column.name));
    let mut seen = HashSet::new();
    let cards: Vec<_> = names
        .filter(|name| seen.insert(*name))
        .map(|name| {
            card(
                name,
                [old.get(name).copied(), new.get(name).copied()],
                findings.get(name).map_or(&[], Vec::as_slice),
            )
        })
        .collect();
    let drifted = cards.iter().filter(|card| card["kind"] == DRIFT.0).count() as u64;
    let all = counted(cards.len() as u64, "column");
    templates::render(
        "diff.html",
        json!({
            "title": "Differences",
            "verdict": if drifted > 0 { "DRIFT" } else { "NO DRIFT" },
            "kind": if drifted > 0 { DRIFT.0 } else { UNCHANGED.0 },
            "summary": format!("drift in {} of {all}", grouped(drifted)),
            "facts": [format!("{} → {}", grouped(diff.old.rows), counted(diff.new.rows, "row"))],
            "filters": super::filters([DRIFT, MINOR, UNCHANGED], &cards),
            "notes": diff.old.notes.iter().chain(&diff.new.notes).collect::<Vec<_>>(),
            "cards": cards,
        }),
    )
}
