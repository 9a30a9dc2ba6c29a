//! The page of a diff: for each column, the old distribution over the new.

use std::collections::{HashMap, HashSet};

use dq_core::Result;
use dq_core::names::{counted, grouped};
use dq_profiler::{ColumnProfile, Diff, Finding};
use serde_json::{Value as Json, json};

use super::bars::distribution;
use super::profile::statistics;
use crate::templates;

const KINDS: [(&str, &str); 3] =
    [("warned", "drift"), ("measured", "minor"), ("passed", "unchanged")];

fn card(name: &str, sides: [Option<&ColumnProfile>; 2], findings: &[&Finding]) -> Json {
    let (kind, word) =
        KINDS[findings.iter().map(|finding| usize::from(!finding.is_drift)).min().unwrap_or(2)];
    let [old, new] = sides.map(|side| side.map(statistics));
    let rows =
        old.as_ref().or(new.as_ref()).into_iter().flatten().enumerate().map(|(row, (label, _))| {
            let [then, now] = [&old, &new]
                .map(|side| side.as_ref().map_or("", |statistics| statistics[row].1.as_str()));
            [*label, then, now]
        });
    let present: Vec<_> = sides.into_iter().flatten().collect();
    json!({
        "kind": kind, "word": word, "name": name, "type": present.last().map(|column| &column.stored_type),
        "findings": findings.iter().map(|finding| [crate::diff::label(finding.kind), finding.message.clone()]).collect::<Vec<_>>(),
        "statistics": rows.filter(|[_, then, now]| !then.is_empty() || !now.is_empty()).collect::<Vec<_>>(),
        "distribution": distribution(&present),
    })
}

/// `diff` as one page that needs nothing else.
pub fn diff_html(diff: &Diff) -> Result<String> {
    let [old, new] = [&diff.old, &diff.new].map(|profile| {
        profile.columns.iter().map(|column| (&column.name, column)).collect::<HashMap<_, _>>()
    });
    let mut findings: HashMap<_, Vec<_>> = HashMap::new();
    diff.findings
        .iter()
        .for_each(|finding| findings.entry(&finding.column).or_default().push(finding));
    let (names, mut seen) = (
        diff.findings
            .iter()
            .map(|finding| &finding.column)
            .chain(diff.new.columns.iter().map(|column| &column.name)),
        HashSet::new(),
    );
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
    let drifted = cards.iter().filter(|card| card["kind"] == KINDS[0].0).count() as u64;
    templates::render(
        "diff.html",
        json!({
            "title": "Differences", "verdict": if drifted > 0 { "DRIFT" } else { "NO DRIFT" }, "kind": KINDS[if drifted > 0 { 0 } else { 2 }].0,
            "summary": format!("drift in {} of {}", grouped(drifted), counted(cards.len() as u64, "column")),
            "facts": [format!("{} → {}", grouped(diff.old.rows), counted(diff.new.rows, "row"))],
            "filters": super::filters(KINDS, &cards), "notes": diff.old.notes.iter().chain(&diff.new.notes).collect::<Vec<_>>(), "cards": cards,
        }),
    )
}
