//! Which states a footer answers, and how the rest divide into tasks over independent columns.

use std::collections::{BTreeMap, HashMap};

use dq_core::{ColumnRef, Form, Source};

use super::{Projection, Selection};
use crate::plan::{Node, Update};
use crate::{Plan, Table};

/// The work to do on one table.
pub(crate) struct Schedule {
    pub(crate) from_footer: Vec<usize>,
    pub(crate) tasks: Vec<Task>,
}

/// Nodes that are computed together, from one read of each part.
#[derive(Default)]
pub(crate) struct Task {
    pub(crate) projection: Projection,
    pub(crate) nodes: Vec<usize>,
    pub(super) feeds: Vec<Feed>,
}

/// Nodes that take the very same input, so that it is prepared once.
pub(super) struct Feed {
    pub(super) scope: usize,
    pub(super) columns: Vec<ColumnRef>,
    pub(super) takes: Takes,
    /// Positions in [`Task::nodes`].
    pub(super) members: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Takes {
    Counts,
    Values,
    Rows,
}

impl Schedule {
    pub(crate) fn new(plan: &Plan, index: usize, table: &Table, selection: Selection) -> Self {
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
            Task { projection, feeds: feeds(plan, &nodes), nodes }
        };
        Self { from_footer, tasks: members.into_values().map(task).collect() }
    }
}

fn takes(node: &Node) -> Takes {
    match node.fold.update {
        Update::Values { reads_values: false, .. } => Takes::Counts,
        Update::Values { .. } => Takes::Values,
        Update::Rows(_) => Takes::Rows,
    }
}

fn footer_answers(plan: &Plan, node: &Node, table: &Table) -> bool {
    let scope = &plan.scopes[node.scope];
    let is_known = |column: &ColumnRef| {
        let (index, form) = column.stored_in();
        takes(node) == Takes::Counts && form == Form::Typed && table.null_count(index).is_some()
    };
    !plan.settings.read_all
        && scope.filter.is_none()
        && scope.groups.is_none()
        && table.row_count().is_some()
        && node.columns.iter().all(is_known)
}

fn feeds(plan: &Plan, nodes: &[usize]) -> Vec<Feed> {
    let mut feeds = BTreeMap::new();
    for (position, node) in nodes.iter().map(|node| &plan.nodes[*node]).enumerate() {
        let columns: Vec<_> =
            node.columns.iter().map(|column| (column.stored_in(), column.name())).collect();
        let feed =
            feeds.entry((node.scope, columns, takes(node) == Takes::Rows)).or_insert_with(|| {
                Feed {
                    scope: node.scope,
                    columns: node.columns.clone(),
                    takes: Takes::Counts,
                    members: Vec::new(),
                }
            });
        feed.takes = feed.takes.max(takes(node));
        feed.members.push(position);
    }
    feeds.into_values().collect()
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
