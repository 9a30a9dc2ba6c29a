//! Tests of suites and verdicts, on tables in memory.

mod api;
mod causes;
mod everyday_checks;
mod groups;
mod history;
mod judging;
mod many_groups;
mod ordering;
mod suite_files;
mod two_tables;
mod verdicts;
