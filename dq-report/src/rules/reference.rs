//! The reference of the metrics, for the terminal and for the manual.

use dq_analyzers::{Definition, Parameter, ParameterKind, Registry};
use dq_core::names::list;

use crate::columns::{Cell, align_columns};
use crate::text::{truncate, wrapped};

const WIDTH: usize = 100;

fn summary(definition: &Definition) -> String {
    let ready_made = match (definition.defaults_to_one, definition.defaults_to_zero) {
        (true, _) => " A ready-made check.",
        (_, true) => " With no assertion it must be 0.",
        _ => "",
    };
    let aliases = definition.aliases.iter().map(|alias| format!(" Also called `{alias}`."));
    format!("{}{ready_made}{}", definition.summary, aliases.collect::<String>())
}

fn parameter(parameter: &Parameter) -> String {
    let choices = if let ParameterKind::Choice(words) = parameter.kind {
        format!(" One of {}.", list(words))
    } else {
        String::new()
    };
    format!(
        "`{}`{}: {}{choices}",
        parameter.name,
        if parameter.required { "" } else { " (optional)" },
        parameter.summary
    )
}

fn facts(definition: &Definition) -> impl Iterator<Item = String> {
    let tools = [("Deequ", definition.deequ), ("DolphinScheduler", definition.dolphinscheduler)]
        .into_iter();
    let names = tools
        .filter(|(_, names)| !names.is_empty())
        .map(|(tool, names)| format!("In {tool}: {}.", list(names)));
    (!definition.nulls.is_empty())
        .then(|| format!("Nulls: {}", definition.nulls))
        .into_iter()
        .chain(names)
}

/// A line for each metric.
pub fn rules_terminal(registry: &Registry) -> String {
    let room = WIDTH
        - 2
        - registry
            .definitions()
            .iter()
            .map(|definition| definition.name.len())
            .max()
            .unwrap_or(0)
            .min(WIDTH / 2);
    let row = |definition: &Definition| {
        vec![
            Cell::left(definition.name),
            Cell::left(truncate(
                definition.summary.split(". ").next().unwrap_or_default().trim_end_matches('.'),
                room,
            )),
        ]
    };
    let lines = align_columns(&registry.definitions().iter().map(row).collect::<Vec<_>>(), false);
    lines.join("\n") + "\n\n`dq rules NAME` gives a rule's parameters and an example.\n"
}

/// All that is known of one metric.
pub fn rule_terminal(definition: &Definition) -> String {
    let paragraph =
        |text: &str, indent: &str| wrapped(text, WIDTH - 4).join(&format!("\n{indent}")) + "\n";
    let parameters: String = definition
        .parameters
        .iter()
        .map(|one| format!("  {}", paragraph(&parameter(one), "    ")))
        .collect();
    let parameters =
        if parameters.is_empty() { parameters } else { format!("\nParameters:\n{parameters}") };
    let facts: String = facts(definition).map(|fact| paragraph(&fact, "  ")).collect();
    format!(
        "{}\n\n{}\nExample:\n  {}\n{parameters}\n{facts}",
        definition.name,
        paragraph(&summary(definition), ""),
        definition.example
    )
}

/// The manual's reference page.
pub fn rules_markdown(registry: &Registry) -> String {
    let section = |definition: &Definition| {
        let parameters: String =
            definition.parameters.iter().map(|one| format!("- {}\n", parameter(one))).collect();
        let parameters = if parameters.is_empty() { parameters } else { format!("\n{parameters}") };
        let facts = facts(definition).collect::<Vec<_>>().join(" ");
        format!(
            "\n## {}\n\n{}\n\n    {}\n{parameters}\n{facts}\n",
            definition.name,
            summary(definition),
            definition.example
        )
    };
    let head = "# Metrics\n\n<!-- Generated from the registry: dq rules --format markdown -->\n\n\
        Parameters go by position in the order shown, or by name. A *ready-made check* is judged as `= 1`\n\
        unless it is given an assertion; any other metric without one is only measured. [Suites](suites.md)\n\
        has the syntax, and [Results](results.md) what happens when there is nothing to measure.\n";
    head.to_owned() + &registry.definitions().iter().map(section).collect::<String>()
}
