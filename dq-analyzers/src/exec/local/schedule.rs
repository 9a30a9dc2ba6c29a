//! Which states a footer answers, and how the rest divide into tasks over independent columns.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use dq_core::{ColumnRef, Form, Source};

use crate::algebra::InputKind;
use crate::batch::Projection;
use crate::keys::Encoder;
use crate::plan::{Node, Plan, Table};

/// What to scan of a table. `None` is everything.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    pub(super) parts: Option<&'a Range<usize>>,
    /// A flag for each of the plan's nodes.
    pub(super) nodes: Option<&'a [bool]>,
}

impl Selection<'_> {
    pub(crate) const ALL: Self = Self { parts: None, nodes: None };
}

/// The work to do on one table.
pub(super) struct Schedule {
    pub(super) from_footer: Vec<usize>,
    pub(super) tasks: Vec<Task>,
}

/// Nodes that are computed together, from one read of each part.
pub(super) struct Task {
    pub(super) projection: Projection,
    /// Those that have no groups.
    pub(super) nodes: Vec<usize>,
    pub(super) inputs: Vec<InputGroup>,
    pub(super) grouped: Vec<GroupedScope>,
}

/// Nodes that take the very same input, so that it is prepared once.
pub(super) struct InputGroup {
    pub(super) scope: usize,
    pub(super) columns: Vec<ColumnRef>,
    pub(super) kind: InputKind,
    /// Positions in [`Task::nodes`].
    pub(super) members: Vec<usize>,
}

/// Nodes that have the same groups. They all read the columns of those, and so are in one task.
pub(super) struct GroupedScope {
    pub(super) scope: usize,
    pub(super) encoder: Arc<Encoder>,
    pub(super) nodes: Vec<usize>,
}

impl Schedule {
    pub(super) fn new(plan: &Plan, index: usize, table: &Table, selection: Selection) -> Self {
        let nodes = (0..plan.nodes.len())
            .filter(|node| plan.scopes[plan.nodes[*node].scope].table == index)
            .filter(|node| selection.nodes.is_none_or(|wanted| wanted[*node]));
        let (from_footer, scanned): (Vec<_>, Vec<_>) = nodes.partition(|node| {
            selection.parts.is_none() && footer_answers(plan, &plan.nodes[*node], table)
        });
        let inputs = |node: usize| {
            plan.nodes[node].columns.iter().chain(plan.scopes[plan.nodes[node].scope].columns())
        };

        let mut sets = ColumnSets((0..table.schema().fields().len()).collect());
        for node in &scanned {
            inputs(*node).map(|column| column.stored_in().0).reduce(|a, b| sets.join(a, b));
        }
        let mut task_of_set = HashMap::new();
        let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for node in scanned {
            // A node that reads no column goes along with the first task.
            let task = inputs(node).next().map_or(0, |column| {
                let next = task_of_set.len() % table.column_sets().max(1);
                *task_of_set.entry(sets.find(column.stored_in().0)).or_insert(next)
            });
            members.entry(task).or_default().push(node);
        }
        let task = |nodes: Vec<usize>| {
            let mut projection = Projection::default();
            projection.extend(nodes.iter().flat_map(|node| inputs(*node)));
            let mut whole = Vec::new();
            let mut grouped = BTreeMap::new();
            for node in nodes {
                let scope = plan.nodes[node].scope;
                let Some(encoder) = plan.scopes[scope].groups.clone() else {
                    whole.push(node);
                    continue;
                };
                let empty = GroupedScope { scope, encoder, nodes: Vec::new() };
                grouped.entry(scope).or_insert(empty).nodes.push(node);
            }
            let grouped = grouped.into_values().collect();
            Task { projection, inputs: input_groups(plan, &whole), nodes: whole, grouped }
        };
        Self { from_footer, tasks: members.into_values().map(task).collect() }
    }
}

fn footer_answers(plan: &Plan, node: &Node, table: &Table) -> bool {
    let scope = &plan.scopes[node.scope];
    let is_known = |column: &ColumnRef| {
        let (index, form) = column.stored_in();
        node.analyzer.input_kind() == InputKind::Counts
            && form == Form::Typed
            && table.null_count(index).is_some()
    };
    !plan.settings.read_all
        && scope.filter.is_none()
        && scope.groups.is_none()
        && table.row_count().is_some()
        && node.columns.iter().all(is_known)
}

fn input_groups(plan: &Plan, nodes: &[usize]) -> Vec<InputGroup> {
    let mut groups = BTreeMap::new();
    for (position, node) in nodes.iter().map(|node| &plan.nodes[*node]).enumerate() {
        let kind = node.analyzer.input_kind();
        let columns: Vec<_> =
            node.columns.iter().map(|column| (column.stored_in(), column.name())).collect();
        let group =
            groups.entry((node.scope, columns, kind == InputKind::Rows)).or_insert_with(|| {
                InputGroup {
                    scope: node.scope,
                    columns: node.columns.clone(),
                    kind,
                    members: Vec::new(),
                }
            });
        group.kind = group.kind.max(kind);
        group.members.push(position);
    }
    groups.into_values().collect()
}

/// Disjoint sets of columns: each entry leads towards its set's representative.
struct ColumnSets(Vec<usize>);

impl ColumnSets {
    fn find(&mut self, mut column: usize) -> usize {
        while self.0[column] != column {
            self.0[column] = self.0[self.0[column]];
            column = self.0[column];
        }
        column
    }

    fn join(&mut self, a: usize, b: usize) -> usize {
        let (a, b) = (self.find(a), self.find(b));
        self.0[b] = a;
        a
    }
}
