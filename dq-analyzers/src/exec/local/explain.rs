//! The plan in words.

use dq_core::names::counted;
use dq_core::text::printable;
use dq_core::{Form, Source};

use super::schedule::{Schedule, Selection};
use crate::plan::{Kind, Plan};

impl Plan {
    /// What a scan will read and compute, table by table. Control characters are spelt out.
    pub fn explain(&self) -> String {
        let (metrics, states) = (self.metrics.len() as u64, self.nodes.len() as u64);
        let mut lines =
            vec![format!("{} from {}", counted(metrics, "metric"), counted(states, "state"))];
        for (index, (name, table)) in self.tables.iter().enumerate() {
            let schedule = Schedule::new(self, index, table, Selection::ALL);
            let states = |nodes: &[usize]| {
                nodes
                    .iter()
                    .map(|node| format!("    {}", self.nodes[*node].identity))
                    .collect::<Vec<_>>()
            };
            let schema = table.schema();
            lines.push(format!("table {name}: {}", counted(table.parts() as u64, "part")));
            lines.extend(table.filters().map(|sql| format!("  only rows where {sql}")));
            if table.skipped_parts() > 0 {
                lines.push(format!(
                    "  skip {}, where no row can match",
                    counted(table.skipped_parts() as u64, "part")
                ));
            }
            if !schedule.from_footer.is_empty() {
                lines.push("  from the footer (--read-all scans instead)".into());
                lines.extend(states(&schedule.from_footer));
            }
            for task in &schedule.tasks {
                let columns = task.projection.columns().iter().map(|(column, form)| {
                    let written = if *form == Form::Written { " (as written)" } else { "" };
                    format!("{}{written}", schema.field(*column).name())
                });
                let columns = columns.collect::<Vec<_>>().join(", ");
                lines.push(format!(
                    "  scan {}",
                    if columns.is_empty() { "no columns" } else { &columns }
                ));
                let mut nodes = task.nodes.clone();
                nodes.extend(task.grouped.iter().flat_map(|scope| &scope.nodes));
                nodes.sort_unstable();
                lines.extend(states(&nodes));
            }
        }
        let apart = self.metrics.iter().filter(|metric| metric.definition.kind == Kind::Query);
        lines.extend(
            apart.map(|metric| format!("in a pass of its own: {}", metric.definition.name)),
        );
        lines.iter().map(|line| printable(line) + "\n").collect()
    }
}
