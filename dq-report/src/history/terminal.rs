use anstyle::{AnsiColor, Style};
use dq_core::names::counted;
use dq_repository::{Run, Verdict};

use super::{History, Observation, pairs, tags};
use crate::columns::{Cell, align_columns, sparkline};
use crate::text::{printable, truncate};

fn status(word: &str) -> Cell {
    Cell::left(word).styled(match word {
        "success" => AnsiColor::Green.on_default(),
        "failure" => AnsiColor::Red.on_default().bold(),
        "error" => AnsiColor::Magenta.on_default().bold(),
        "warning" | "skipped" => AnsiColor::Yellow.on_default(),
        _ => Style::new().dimmed(),
    })
}

fn word(verdict: &Verdict) -> &str {
    match (verdict.status.as_str(), verdict.level.as_str()) {
        ("success", _) if !verdict.judged => "measured",
        ("failure", "warning") => "warning",
        (status, _) => status,
    }
}

fn time(run: &Run) -> Cell {
    Cell::left(run.key.at.format("%Y-%m-%dT%H:%M:%SZ").to_string())
}

impl History {
    /// For people, with colour codes if `in_colour`.
    pub fn terminal(&self, in_colour: bool) -> String {
        let mut lines = match self.is_of_metric {
            true => self
                .series()
                .iter()
                .map(|observations| series_lines(observations, in_colour))
                .collect::<Vec<_>>()
                .join(&String::new()),
            false => self.list(in_colour),
        };
        if self.runs.is_empty() {
            lines.push("no runs".into());
        } else if self.has_more {
            lines.push(format!(
                "the newest {}; --limit shows more",
                counted(self.runs.len() as u64, "run")
            ));
        }
        lines.join("\n") + "\n"
    }

    fn list(&self, in_colour: bool) -> Vec<String> {
        let heading = |run: &Run| {
            let name = format!("{} {}", run.key.name, tags(&run.key));
            vec![
                time(run),
                status(&run.status),
                Cell::left(name.trim_end()),
                Cell::right(counted(run.rows, "row")),
            ]
        };
        let runs: Vec<_> = self.runs.iter().rev().collect();
        let headings =
            align_columns(&runs.iter().map(|run| heading(run)).collect::<Vec<_>>(), in_colour);
        let with_verdicts = |(heading, run): (String, &Run)| {
            let shown = run
                .verdicts
                .iter()
                .filter(|verdict| self.every_verdict || verdict.status != "success");
            let row = |verdict: &Verdict| {
                let label = truncate(verdict.name.as_ref().unwrap_or(&verdict.rule), 64);
                vec![
                    status(word(verdict)),
                    Cell::left(label),
                    Cell::left(&verdict.message).styled(Style::new().dimmed()),
                ]
            };
            let lines = align_columns(&shown.map(row).collect::<Vec<_>>(), in_colour);
            [heading].into_iter().chain(lines.into_iter().map(|line| format!("    {line}")))
        };
        headings.into_iter().zip(runs).flat_map(with_verdicts).collect()
    }
}

fn series_lines(observations: &[Observation], in_colour: bool) -> Vec<String> {
    let Some(Observation { run, stored, .. }) = observations.first() else { return Vec::new() };
    let scope = if stored.series.scope.is_empty() {
        String::new()
    } else {
        format!("where {}", stored.series.scope)
    };
    let parts = [run.key.name.clone(), tags(&run.key), scope, pairs(&stored.group)];
    let owner: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    let numbers: Vec<_> = observations
        .iter()
        .map(|observation| {
            observation.stored.metric.value.to_float().filter(|number| number.is_finite())
        })
        .collect();
    let spark =
        numbers.iter().flatten().copied().reduce(f64::min).map(|floor| sparkline(&numbers, floor));
    let row = |observation: &Observation| {
        let value = truncate(&dq_checks::shown(&observation.stored.metric), 64);
        [time(observation.run), Cell::right(value)]
            .into_iter()
            .chain(observation.verdict.map(|verdict| status(word(verdict))))
            .collect()
    };
    let title = printable(&format!("{} of {}", stored.series.metric, owner.join(", ")));
    [title]
        .into_iter()
        .chain(spark)
        .chain(align_columns(&observations.iter().map(row).collect::<Vec<_>>(), in_colour))
        .collect()
}
