//! The formats in which results are shown, chosen by name or by an output's extension.

use std::path::Path;

use dq_checks::Report;
use dq_core::{Error, Result};
use dq_profiler::{Diff, Profile};
use dq_report::History;

use crate::choice::{Choice, Variant};

/// The one of `views` that the extension of `path` names.
fn by_extension<V: Copy>(path: &Path, views: &[(&str, V)]) -> Result<V> {
    let found = views.iter().find(|(extension, _)| {
        path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
    });
    found.map(|(_, view)| *view).ok_or_else(|| {
        let known: Vec<_> = views.iter().map(|(extension, _)| format!(".{extension}")).collect();
        Error::input(
            path.display(),
            format!("this is written to a file that ends in one of {}", known.join(", ")),
        )
    })
}

/// A way to show a report.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// Text for people
    #[default]
    Terminal,
    /// JSON for programs
    Json,
    /// One page that works offline
    Html,
    /// JUnit XML for CI servers
    Junit,
    /// For a pull request or a job summary
    Markdown,
    /// For the node exporter
    Prometheus,
}

impl Choice for View {
    const VARIANTS: &'static [Variant<Self>] = &[
        Variant::new(Self::Terminal, "terminal", "Text for people").or("text"),
        Variant::new(Self::Json, "json", "JSON for programs"),
        Variant::new(Self::Html, "html", "One page that works offline"),
        Variant::new(Self::Junit, "junit", "JUnit XML for CI servers").or("xml"),
        Variant::new(Self::Markdown, "markdown", "For a pull request or a job summary").or("md"),
        Variant::new(Self::Prometheus, "prometheus", "For the node exporter").or("prom"),
    ];
}

impl View {
    /// Whether it shows more of a constraint's groups than the few that its message names.
    pub fn shows_groups(self) -> bool {
        matches!(self, Self::Json | Self::Html)
    }

    pub(crate) fn of_file(path: &Path) -> Result<Self> {
        by_extension(
            path,
            &[
                ("html", Self::Html),
                ("json", Self::Json),
                ("md", Self::Markdown),
                ("prom", Self::Prometheus),
                ("txt", Self::Terminal),
                ("xml", Self::Junit),
            ],
        )
    }

    /// `report` in this view.
    pub fn render(self, report: &Report, in_colour: bool) -> Result<String> {
        match self {
            Self::Terminal => Ok(dq_report::terminal(report, in_colour)),
            Self::Json => Ok(dq_report::json(report)),
            Self::Html => dq_report::html(report),
            Self::Junit => dq_report::junit(report),
            Self::Markdown => Ok(dq_report::markdown(report)),
            Self::Prometheus => Ok(dq_report::prometheus(report)),
        }
    }
}

/// A way to show a profile or a diff.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PageView {
    /// Text for people
    #[default]
    Terminal,
    /// JSON for programs
    Json,
    /// One page that works offline
    Html,
}

impl Choice for PageView {
    const VARIANTS: &'static [Variant<Self>] = &[
        Variant::new(Self::Terminal, "terminal", "Text for people").or("text"),
        Variant::new(Self::Json, "json", "JSON for programs"),
        Variant::new(Self::Html, "html", "One page that works offline"),
    ];
}

impl PageView {
    pub(crate) fn of_file(path: &Path) -> Result<Self> {
        by_extension(path, &[("html", Self::Html), ("json", Self::Json), ("txt", Self::Terminal)])
    }

    /// `profile` in this view.
    pub fn profile(self, profile: &Profile, in_colour: bool) -> Result<String> {
        match self {
            Self::Terminal => Ok(dq_report::profile_terminal(profile, in_colour)),
            Self::Json => Ok(dq_report::profile_json(profile)),
            Self::Html => dq_report::profile_html(profile),
        }
    }

    /// `diff` in this view.
    pub fn diff(self, diff: &Diff, in_colour: bool) -> Result<String> {
        match self {
            Self::Terminal => Ok(dq_report::diff_terminal(diff, in_colour)),
            Self::Json => Ok(dq_report::diff_json(diff)),
            Self::Html => dq_report::diff_html(diff),
        }
    }
}

/// A way to show stored runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum HistoryView {
    /// Text for people
    #[default]
    Terminal,
    /// JSON for programs
    Json,
    /// A row for each verdict, or for each value of the metric
    Csv,
    /// One page that works offline
    Html,
}

impl Choice for HistoryView {
    const VARIANTS: &'static [Variant<Self>] = &[
        Variant::new(Self::Terminal, "terminal", "Text for people").or("text"),
        Variant::new(Self::Json, "json", "JSON for programs"),
        Variant::new(Self::Csv, "csv", "A row for each verdict, or for each value of the metric"),
        Variant::new(Self::Html, "html", "One page that works offline"),
    ];
}

impl HistoryView {
    pub(crate) fn of_file(path: &Path) -> Result<Self> {
        by_extension(
            path,
            &[
                ("csv", Self::Csv),
                ("html", Self::Html),
                ("json", Self::Json),
                ("txt", Self::Terminal),
            ],
        )
    }

    /// `history` in this view.
    pub fn render(self, history: &History, in_colour: bool) -> Result<String> {
        match self {
            Self::Terminal => Ok(history.terminal(in_colour)),
            Self::Json => Ok(history.json()),
            Self::Csv => dq_sources::csv_text(&history.table()?),
            Self::Html => history.html(),
        }
    }
}

/// A way to show the rules.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RulesView {
    /// Text for people
    #[default]
    Terminal,
    /// A schema of suite files, for editors
    JsonSchema,
    /// The reference page
    Markdown,
}

impl Choice for RulesView {
    const VARIANTS: &'static [Variant<Self>] = &[
        Variant::new(Self::Terminal, "terminal", "Text for people").or("text"),
        Variant::new(Self::JsonSchema, "json-schema", "A schema of suite files, for editors"),
        Variant::new(Self::Markdown, "markdown", "The reference page"),
    ];
}
