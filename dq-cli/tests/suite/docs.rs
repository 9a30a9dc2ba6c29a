//! The manual's examples run, and its reference page matches the registry.

use std::fmt::Write;

use dq_analyzers::Registry;

use crate::support::{Scratch, project};

/// A report without its time, which varies.
fn timeless(text: &str) -> Vec<&str> {
    text.lines()
        .map(|line| if line.contains(" · ") { line.rsplit_once(" in ").unwrap().0 } else { line })
        .collect()
}

/// In a `console` block, a line with `$` is run in a copy of the project's examples and must print
/// what follows it. A `yaml` block is a suite there, and must run.
#[test]
fn the_examples_in_the_manual_do_what_they_say() {
    let pages = project()
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([project().join("README.md")]);
    let mut ran = 0;
    for page in pages {
        let (scratch, text) = (Scratch::examples(), std::fs::read_to_string(&page).unwrap());
        for (language, body) in
            text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
        {
            match language {
                "yaml" => {
                    scratch.write("examples/dq.yaml", body);
                    let run = scratch.check(&["--suite", "examples/dq.yaml"]);
                    assert!(run.code < 2, "{}: {}{}", page.display(), run.out, run.err);
                }
                "console" => {
                    for (command, expected) in format!("\n{body}")
                        .split("\n$ ")
                        .skip(1)
                        .map(|step| step.split_once('\n').unwrap_or((step, "")))
                    {
                        let run = scratch.run(
                            "sh",
                            &[
                                "-c",
                                &format!("exec 2>&1; {}", command.replace("cargo run --", "dq")),
                            ],
                        );
                        assert_eq!(
                            timeless(&run.out),
                            timeless(expected),
                            "{}: {command}",
                            page.display()
                        );
                    }
                }
                _ => continue,
            }
            ran += 1;
        }
    }
    assert!(ran > 5);
}

#[test]
fn every_metrics_example_runs_on_the_example_table() {
    let registry = dq_checks::registry(Registry::default());
    let examples: Vec<_> =
        registry.definitions().iter().map(|definition| definition.example).collect();
    let tables = [
        "examples/orders.csv",
        "--dataset",
        "customers=examples/customers.csv",
        "--dataset",
        "replica=examples/orders.csv",
    ];
    Scratch::examples()
        .rules(&[&tables[..], &["--fail-on", "never"]].concat(), &examples)
        .says(0, &[]);
}

fn reference() -> Result<String, std::fmt::Error> {
    let mut page = String::from(
        "# Metrics\n\n<!-- Generated from the registry: UPDATE_DOCS=1 cargo test --workspace reference_page -->\n\n\
         Parameters go by position in the order shown, or by name. A *ready-made check* is judged as `= 1`\n\
         unless it is given an assertion; any other metric without one is only measured. [Suites](suites.md)\n\
         has the syntax, and [Results](results.md) what happens when there is nothing to measure.\n",
    );
    for definition in dq_checks::registry(Registry::default()).definitions() {
        write!(page, "\n## {}\n\n{}", definition.name, definition.summary)?;
        if definition.defaults_to_one {
            write!(page, " A ready-made check.")?;
        }
        definition.aliases.iter().try_for_each(|alias| write!(page, " Also called `{alias}`."))?;
        writeln!(page, "\n\n    {}", definition.example)?;
        for (index, parameter) in definition.parameters.iter().enumerate() {
            let optional = if parameter.required { "" } else { " (optional)" };
            writeln!(
                page,
                "{}- `{}`{optional}: {}",
                if index == 0 { "\n" } else { "" },
                parameter.name,
                parameter.summary
            )?;
        }
    }
    Ok(page)
}

#[test]
fn the_reference_page_is_that_of_the_registry() {
    let path = project().join("docs/metrics.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, reference().unwrap()).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == reference().unwrap();
    assert!(
        is_current,
        "docs/metrics.md is stale; run: UPDATE_DOCS=1 cargo test --workspace reference_page"
    );
}
