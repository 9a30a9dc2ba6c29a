//! What parses prints back to text that parses to the same constraint.
//!
//! An input that starts with `Y` is a suite in YAML, and one that starts otherwise is a rule line.

#![no_main]

use std::sync::LazyLock;

use dq_checks::{Constraint, Loader, Registry, Settings};
use dq_fuzz::{project_file, seed};
use serde_json::json;

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| dq_checks::registry(Registry::default()));

libfuzzer_sys::fuzz_target!(init: seed("rule_lines", seeds()), |input: &[u8]| {
    match str::from_utf8(input).map(|text| (text, text.strip_prefix('Y'))) {
        Ok((_, Some(yaml))) => check_suite(yaml),
        Ok((line, None)) => check_line(line),
        Err(_) => {}
    }
});

fn check_line(line: &str) {
    let Ok(constraint) = Constraint::parse(line, &REGISTRY) else { return };
    let printed = constraint.rule_line(&REGISTRY);
    let again = Constraint::parse(&printed, &REGISTRY).map_err(|error| error.to_string());
    assert_eq!(again, Ok(constraint), "{line:?} prints as {printed:?}");
}

fn check_suite(yaml: &str) {
    let loader = Loader::new(&Settings::default()).with_repository(true);
    let suite = match loader.parse(yaml, "fuzz.yaml", "fuzz") {
        Ok(suite) => suite,
        Err(error) => return assert!(error.to_string().contains("fuzz.yaml")),
    };
    // A variable's name may be any text, so it is left to the caller's settings to give them.
    let mut settings = Settings::default();
    settings.environment.vars = suite.vars.clone();
    let uses = suite.vars.keys().map(|name| format!("${{var.{name}}}"));
    let loader = Loader::new(&settings).with_repository(true).with_other_uses(uses);
    let datasets: Vec<_> =
        suite.datasets.keys().map(|name| format!("  ? {}\n  : other.csv\n", json!(name))).collect();
    let head = if datasets.is_empty() {
        String::new()
    } else {
        format!("datasets:\n{}", datasets.concat())
    };

    for constraint in suite.checks.iter().flat_map(|check| &check.constraints) {
        let printed = constraint.to_yaml(&REGISTRY);
        let text = format!("{head}checks:\n- name: one\n  constraints:\n  - {printed}\n");
        let again = loader.parse(&text, "printed.yaml", "printed");
        let again = again.unwrap_or_else(|error| panic!("{yaml:?} prints as {printed:?}: {error}"));
        assert_eq!(again.checks[0].constraints, [constraint.clone()], "printed as {printed:?}");
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let lines = [
        "size between 0.8 * avg(last(7)) and (1 + 20%) * last(1) where a > 1 by b, `c d`",
        "max(`the day`, nulls=fail) not between 2024-01-31 and ${var.end}",
        "compliance('a = ''b''', nulls: pass) >= -1e-3",
        "histogram(a, edges=[-inf, 0, inf], pick={count: null}) != 1_000",
        "unmatched_row_count(target=b, on=[a = b, c < d], target_where='e > 1') = 0",
    ];
    let mappings = [
        "{metric: mean, column: a, where: b > 1, group_by: [c], assert: '> 1', name: n, hint: h}",
        "{rule: is_complete, for_each: ['*'], except: [a], on_empty: skip, quarantine: true}",
        "{rule: size, dataset: d, anomaly: {strategy: auto}}",
        "{rule: size, fail_if: {formula: expected - actual, expected: {rule: sum(a)}, is: '> 0'}}",
    ];
    let suites = mappings.map(|mapping| {
        format!("vars: {{v: 1}}\ndatasets: {{d: d.csv}}\nchecks:\n- name: c\n  nulls: fail\n  constraints:\n  - {mapping}\n")
    });
    let files = [
        "examples/orders.yaml",
        "examples/dolphinscheduler.yaml",
        "dq-cli/tests/fixtures/format-1/suite.yaml",
    ];
    let suites = suites.map(Vec::from).into_iter().chain(files.map(project_file));
    let examples = REGISTRY.definitions().iter().map(|definition| definition.example);
    examples
        .chain(lines)
        .map(Vec::from)
        .chain(suites.map(|yaml| [b"Y", &yaml[..]].concat()))
        .collect()
}
