//! Suggested suites pass on the next month's data, and catch what is planted there.

use dq_checks::Status::{Failure, Warning};
use dq_checks::{Outcome, Status, Suite};
use dq_profiler::{Profiler, Suggester, Suggestions};
use dq_testing::tables::trips;
use dq_testing::{Case, in_memory, says, settings, table};

fn suggested(text: &str) -> Suggestions {
    Suggester::new(Profiler::new(settings())).run(in_memory(&table(text))).unwrap()
}

#[test]
fn a_suite_passes_on_the_next_month_and_catches_faults_in_it() {
    let suite = suggested(&trips(1, 1, |_, _| {})).to_yaml(&Suite::new("trips"));
    let fails = |status: Status, rule: &str, fault: fn(usize, &mut [String; 8])| {
        let run = Case::new(&trips(2, 2, fault)).suite(&suite);
        let checks = run.says(status, &[]).report().checks.iter();
        let results =
            checks.filter(|check| check.status() == status).flat_map(|check| &check.constraints);
        let failed = results.filter(|result| result.outcome == Outcome::Failure);
        says(&failed.map(|result| result.rule.as_str()).collect::<String>(), &[rule]);
    };
    fails(Warning, "is_contained_in(month, [1])", |_, _| {});
    fails(Failure, "is_complete(depot)", |row, cells| cells[3].truncate(row * 99));
    fails(Failure, "is_contained_in(depot", |row, cells| {
        if row == 9 {
            cells[3] = "west".into();
        }
    });
    fails(Failure, "pattern_match(stop, '^[A-Z]{3}$')", |row, cells| {
        if row == 9 {
            cells[4] = "Abc".into();
        }
    });
    fails(Failure, "is_primary_key(id)", |row, cells| cells[0] = row.max(1).to_string());
    fails(Failure, "is_between(distance", |_, cells| {
        cells[5] = (cells[5].parse::<u32>().unwrap() * 16 / 10).to_string()
    });
    fails(Failure, "is_between(distance", |_, cells| {
        cells[5] = (cells[5].parse::<u32>().unwrap() * 10 / 16).to_string()
    });
}

#[test]
fn a_key_is_confirmed_exactly() {
    let rules = suggested(&trips(1, 1, |row, cells| cells[0] = row.max(1).to_string())).rules;
    let has = |rule: &str| rules.iter().any(|suggestion| suggestion.rule == rule);
    assert!(has("is_complete(id)") && !has("is_primary_key(id)"), "{rules:?}");
}
