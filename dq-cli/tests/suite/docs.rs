//! The manual's examples run, and its reference page matches the registry.

use std::collections::BTreeSet;
use std::fs::read_to_string;
use std::path::PathBuf;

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
    let mut ran = 0;
    for page in pages() {
        let (scratch, text) = (Scratch::examples(), read_to_string(&page).unwrap());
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

/// The README and the pages under docs/.
fn pages() -> Vec<PathBuf> {
    let docs = project().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([project().join("README.md")])
        .collect()
}

#[test]
fn the_manual_names_every_flag() {
    let manual: String = pages().iter().map(|page| read_to_string(page).unwrap()).collect();
    let flags = |text: &str| -> BTreeSet<String> {
        let words = text.split(|c: char| !c.is_ascii_alphabetic() && c != '-');
        words.filter(|word| word.starts_with("--") && *word != "--help").map(Into::into).collect()
    };
    let named = flags(&manual);
    for command in ["check", "profile", "suggest", "diff", "history", "rules"] {
        let all = flags(&Scratch::new().dq(&[command, "--help"]).out);
        let missing: Vec<_> = all.difference(&named).collect();
        assert!(!all.is_empty() && missing.is_empty(), "dq {command}: {missing:?}");
    }
}

#[test]
fn the_links_in_the_manual_lead_somewhere() {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        kept.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    let mut broken = Vec::new();
    for page in pages() {
        let text = read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_section = || {
                let text = read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == section)
            };
            if !target.exists() || !(section.is_empty() || has_section()) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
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

#[test]
fn the_generated_pages_are_those_of_the_registry() {
    for (page, format) in
        [("docs/metrics.md", "markdown"), ("docs/suite.schema.json", "json-schema")]
    {
        let is_current = read_to_string(project().join(page)).unwrap()
            == Scratch::new().dq(&["rules", "--format", format]).out;
        assert!(is_current, "{page} is stale; run: cargo run -- rules --format {format} > {page}");
    }
}

#[test]
fn the_page_on_deequ_has_every_name_that_the_registry_does() {
    let page = read_to_string(project().join("docs/deequ.md")).unwrap();
    for definition in Registry::default().definitions() {
        let has_row = |name: &&str| {
            page.lines().any(|row| {
                row.contains(&format!("`{name}`"))
                    && row.contains(&format!("[`{}`]", definition.name))
            })
        };
        assert!(definition.deequ.iter().all(has_row), "{}", definition.name);
    }
}
