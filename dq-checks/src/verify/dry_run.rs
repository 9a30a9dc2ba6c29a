//! What can be said of a suite from the table's schema alone.

use dq_analyzers::Kind;
use dq_core::Result;

use super::bind::Bound;
use super::judge::{self, Judged, Verdict};
use super::summarise;
use crate::{Outcome, Report};

pub(super) fn report(bound: &Bound) -> Result<Report> {
    /// Nothing says that the table is empty.
    const SOME_ROWS: u64 = 1;
    let (mut report, states) = (super::empty_report(bound), bound.plan.empty_states());
    for item in &bound.items {
        let definition = bound.verification.settings.registry.get(&item.constraint.metric.name);
        let verdict = if item.metrics.is_err()
            || definition.is_ok_and(|definition| definition.kind == Kind::Schema)
        {
            judge::item(bound, item, &states, SOME_ROWS)?
        } else {
            Verdict::only(Judged {
                outcome: Outcome::Skipped,
                text: "fits the schema; not run".into(),
                ..Judged::default()
            })
        };
        report.checks[item.check]
            .constraints
            .push(crate::ConstraintResult { rows: None, ..summarise::result(item, verdict, 0) });
    }
    Ok(Report { is_dry_run: true, ..report })
}
