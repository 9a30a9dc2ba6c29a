use anstyle::{AnsiColor, Style};
use dq_core::names::counted;
use dq_repository::{Run, Verdict};

use super::{History, Step, pairs, tags};
use crate::columns::{Cell, bars, lined_up};
use crate::text::{fitted, printable};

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
                .map(|steps| course(steps, in_colour))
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
            lined_up(&runs.iter().map(|run| heading(run)).collect::<Vec<_>>(), in_colour);
        let with_verdicts = |(heading, run): (String, &Run)| {
            let shown = run
                .verdicts
                .iter()
                .filter(|verdict| self.every_verdict || verdict.status != "success");
            let row = |verdict: &Verdict| {
                let label = fitted(verdict.name.as_ref().unwrap_or(&verdict.rule), 64);
                vec![
                    status(word(verdict)),
                    Cell::left(label),
                    Cell::left(&verdict.message).styled(Style::new().dimmed()),
                ]
            };
            let lines = lined_up(&shown.map(row).collect::<Vec<_>>(), in_colour);
            [heading].into_iter().chain(lines.into_iter().map(|line| format!("    {line}")))
        };
        headings.into_iter().zip(runs).flat_map(with_verdicts).collect()
    }
}

fn course(steps: &[Step], in_colour: bool) -> Vec<String> {
    let Some(Step { run, stored, .. }) = steps.first() else { return Vec::new() };
    let scope = if stored.series.scope.is_empty() {
        String::new()
    } else {
        format!("where {}", stored.series.scope)
    };
    let parts = [run.key.name.clone(), tags(&run.key), scope, pairs(&stored.group)];
    let owner: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    let numbers: Vec<_> = steps
        .iter()
        .map(|step| step.stored.metric.value.to_float().filter(|number| number.is_finite()))
        .collect();
    let spark =
        numbers.iter().flatten().copied().reduce(f64::min).map(|floor| bars(&numbers, floor));
    let row = |step: &Step| {
        let value = fitted(&dq_checks::shown(&step.stored.metric), 64);
        [time(step.run), Cell::right(value)]
            .into_iter()
            .chain(step.verdict.map(|verdict| status(word(verdict))))
            .collect()
    };
    let title = printable(&format!("{} of {}", stored.series.metric, owner.join(", ")));
    [title]
        .into_iter()
        .chain(spark)
        .chain(lined_up(&steps.iter().map(row).collect::<Vec<_>>(), in_colour))
        .collect()
}
