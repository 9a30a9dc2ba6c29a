//! Finding a plan's states among stored ones whose columns may have had other types.
//!
//! Types that are inferred from text differ from file to file, so a stored state is recognised by
//! all of its identity but the types, and its analyzer [converts](dq_core::Analyzer::convert) it.

use std::collections::{HashMap, HashSet};

use arrow::array::{new_empty_array, new_null_array};
use arrow::datatypes::{DataType, SchemaRef};
use dq_core::schema::are_alike;
use dq_core::{BATCH_ROWS, Column, ColumnFinder, ColumnRef, Error, Form, Result, Source, Values};

use super::StateId;
use crate::algebra::{AnyState, Input, InputKind, add_rows, loaded};
use crate::keys::converted_key;
use crate::measure::States;
use crate::plan::{Node, Plan, marked_value, signature};
use crate::spec::quote_name;
use crate::states::Count;

/// What a state file or an entry of the cache holds.
pub struct StoredStates<'a> {
    positions: HashMap<&'a str, usize>,
    /// The tables of keys that name the types that they were made in, each with its position.
    typed_keys: Vec<(&'a str, usize)>,
    schema: SchemaRef,
    columns: ColumnFinder,
}

/// The stored state that one of a plan's states is made from.
pub struct Origin {
    /// Its position among the stored identities.
    pub position: usize,
    state: StateId,
    content: Content,
    /// The types of its groups' keys.
    group_types: Vec<DataType>,
}

enum Content {
    /// The same state, with the types that its columns had and those that they have.
    State { from: Vec<DataType>, to: Vec<DataType> },
    /// Only the number of rows, which is all there is to know of a column that held no value. No
    /// analyzer then needs to convert from such a column.
    NullRows,
}

/// What precedes the types in the identity of a table of keys.
const KEYS_AS: [&str; 3] = ["keys as ", "keys with null as ", "complete keys as "];

impl<'a> StoredStates<'a> {
    /// States with these `identities`, of a table of `schema`.
    pub fn new(identities: &'a [String], schema: SchemaRef) -> Self {
        let all = identities.iter().map(String::as_str).zip(0..);
        let names_types = |identity: &str| KEYS_AS.iter().any(|start| identity.starts_with(start));
        Self {
            typed_keys: all.clone().filter(|(identity, _)| names_types(identity)).collect(),
            positions: all.collect(),
            columns: ColumnFinder::new(schema.clone()),
            schema,
        }
    }

    fn columns_like(&self, columns: &[ColumnRef]) -> Option<Vec<ColumnRef>> {
        let like = |column: &ColumnRef| {
            self.columns.lookup(column.name()).ok().flatten().or_else(|| self.namesake(column))
        };
        columns.iter().map(like).collect()
    }

    /// Columns that share a name are told apart by their positions.
    fn namesake(&self, column: &ColumnRef) -> Option<ColumnRef> {
        let index = column.stored_in().0;
        let is_namesake = self.schema.fields().get(index)?.name() == column.top_level_name()?;
        is_namesake.then(|| ColumnRef::at(&self.schema, index).renamed(column.name().to_owned()))
    }

    /// The position of the state of `analyzer` on `columns`, and the types that it was made in. `scope`
    /// is the rest of its identity.
    fn find(
        &self,
        analyzer: &str,
        columns: &[ColumnRef],
        scope: &str,
    ) -> Option<(usize, Vec<DataType>)> {
        let rest = format!("({}){scope}", signature(columns));
        let untyped = split_key_types(analyzer).map_or(analyzer.to_owned(), |(untyped, _)| untyped);
        if let Some(position) = self.positions.get(format!("{untyped}{rest}").as_str()) {
            return Some((*position, types_of(columns)));
        }
        self.typed_keys.iter().find_map(|(identity, position)| {
            let (saved, types) = split_key_types(identity.strip_suffix(&rest)?)?;
            if saved != untyped || types.len() != columns.len() {
                return None;
            }
            let types = types.iter().map(|text| parsed_type(text));
            Some((*position, types.collect::<Option<_>>()?))
        })
    }
}

fn types_of(columns: &[ColumnRef]) -> Vec<DataType> {
    columns.iter().map(|column| column.data_type().clone()).collect()
}

/// The identity of an analyzer of keys without the types that it names, and those types.
fn split_key_types(analyzer: &str) -> Option<(String, Vec<&str>)> {
    let start = KEYS_AS.iter().find(|start| analyzer.starts_with(**start))?;
    let end = analyzer.rfind(" on the first ").filter(|end| *end >= start.len());
    let (types, ending) =
        analyzer[start.len()..].split_at(end.unwrap_or(analyzer.len()) - start.len());
    let mut brackets = Brackets::default();
    let types = types.split(|c| brackets.is_outside(c) && c == ',').map(str::trim).collect();
    Some((format!("{}{ending}", start.strip_suffix(" as ")?), types))
}

/// Arrow prints the metadata of nested fields, but does not read it back.
fn parsed_type(printed: &str) -> Option<DataType> {
    let mut pieces = printed.split(", metadata: {");
    let first = pieces.next()?;
    let others = pieces.map(|piece| Some(piece.split_once('}')?.1));
    format!("{first}{}", others.collect::<Option<String>>()?).parse().ok()
}

/// Follows the brackets and quotes of a printed type.
#[derive(Default)]
struct Brackets {
    depth: i64,
    is_quoted: bool,
}

impl Brackets {
    fn is_outside(&mut self, next: char) -> bool {
        match next {
            '"' => self.is_quoted = !self.is_quoted,
            '(' if !self.is_quoted => self.depth += 1,
            ')' if !self.is_quoted => self.depth -= 1,
            _ => {}
        }
        self.depth == 0 && !self.is_quoted
    }
}

#[doc(hidden)]
impl Plan {
    /// A stored `identity` as this plan would write it. State format 1 has secret variables in clear.
    pub fn without_secrets(&self, identity: &str) -> String {
        let (environment, mut identity) = (&self.settings.environment, identity.to_owned());
        for (name, value) in &environment.vars {
            if identity.contains("${")
                && let Ok(stored) = environment.stored_var(name)
                && stored != *value
            {
                identity = identity.replace(&marked_value(value), &marked_value(&stored));
            }
        }
        identity
    }

    /// The position of a `stored` state that nothing in this plan carries on.
    pub fn first_unused(&self, stored: &StoredStates) -> Option<usize> {
        let origins = self.state_ids().into_iter().filter_map(|state| self.origin(state, stored));
        let used: HashSet<_> = origins.map(|origin| origin.position).collect();
        // The same rule may keep other states for a column whose type has changed, as from no values.
        let retyped = self.nodes.iter().flat_map(|node| &node.columns).filter_map(|column| {
            let before = stored.columns.lookup(column.name()).ok()??;
            let now = self.table().column(column.name()).ok()?;
            let name = quote_name(column.name());
            (!are_alike(before.data_type(), now.data_type())).then(|| format!("{name}: "))
        });
        let retyped: HashSet<_> = retyped.collect();
        let unused = stored.positions.iter().filter(|(identity, position)| {
            !used.contains(position) && !retyped.iter().any(|column| identity.contains(column))
        });
        unused.map(|(_, position)| *position).min()
    }

    /// Where `state` is among the `stored` ones, if it is.
    pub fn origin(&self, state: StateId, stored: &StoredStates) -> Option<Origin> {
        let node = &self.nodes[state.0];
        let scope = &self.scopes[node.scope];
        let groups = scope.groups.as_ref().map_or(&[][..], |groups| groups.columns());
        let (stored_groups, columns) =
            (stored.columns_like(groups)?, stored.columns_like(&node.columns)?);
        let label =
            scope.label.strip_suffix(&signature(groups))?.to_owned() + &signature(&stored_groups);
        let stored_scope = |node: &Node| format!("{label}{}", node.clock);

        let was_empty = matches!(&columns[..], [column]
            if column.data_type().is_null() && column.clone().readable().is_ok());
        let folds_values = node.analyzer.input_kind() != InputKind::Rows;
        let (position, content) = match self.find(node, &columns, stored, &stored_scope(node)) {
            Some((position, from)) if !(was_empty && folds_values && from[0].is_null()) => {
                (position, Content::State { from, to: types_of(&node.columns) })
            }
            _ if was_empty => {
                let rows = &self.nodes[self.count_node(node.scope)];
                (
                    stored.find(&rows.analyzer.identity(), &[], &stored_scope(rows))?.0,
                    Content::NullRows,
                )
            }
            _ => return None,
        };
        let group_types = stored_groups.iter().map(ColumnRef::key_type).collect();
        Some(Origin { position, state, content, group_types })
    }

    /// As [`StoredStates::find`], for a `node` whose columns are stored as `columns`.
    fn find(
        &self,
        node: &Node,
        columns: &[ColumnRef],
        stored: &StoredStates,
        scope: &str,
    ) -> Option<(usize, Vec<DataType>)> {
        let analyzer = &node.analyzer.identity();
        let in_forms = |is_written: &dyn Fn(&ColumnRef, &ColumnRef) -> bool| {
            let pairs = node.columns.iter().zip(columns);
            let chosen = |(own, saved): (&ColumnRef, &ColumnRef)| {
                if is_written(own, saved) { saved.written() } else { saved.clone() }
            };
            pairs.map(chosen).collect::<Vec<_>>()
        };
        let same_forms = in_forms(&|own, _| own.stored_in().1 == Form::Written);
        // In a text file, a column of text is as it was written.
        let is_text = |column: &ColumnRef| *column.data_type() == DataType::Utf8;
        let other_forms = || in_forms(&|own, saved| is_text(own) && !is_text(saved));
        let was_whole = matches!(columns, [column] if column.data_type().is_integer());
        stored
            .find(analyzer, &same_forms, scope)
            .or_else(|| {
                stored.find(analyzer, &other_forms(), scope).filter(|_| self.table().is_text())
            })
            .or_else(|| {
                let of_integers =
                    crate::metrics::identity_on_integers(analyzer).filter(|_| was_whole)?;
                let (position, _) = stored.find(&of_integers, columns, scope)?;
                Some((position, types_of(&node.columns)))
            })
            .or_else(|| {
                // Earlier releases gave a predicate's patterns the typed columns.
                let typed = stored.find(analyzer, columns, scope);
                let (position, _) = typed.filter(|_| analyzer.contains("sql "))?;
                Some((position, types_of(&node.columns)))
            })
    }

    /// Merges in one piece of the stored state at `origin`. It gives false if the piece does not convert
    /// to the plan's types. Any other failure becomes that of the state.
    pub fn merge_stored(
        &self,
        states: &mut States,
        origin: &Origin,
        group: &[u8],
        piece: &[u8],
    ) -> bool {
        let node = &self.nodes[origin.state.0];
        let types =
            self.scopes[node.scope].groups.as_ref().map_or(&[][..], |groups| groups.types());
        let Some(group) = converted_key(group, &origin.group_types, types) else { return false };
        let state = match &origin.content {
            Content::State { from, to } => node.analyzer.convert(piece, from, to).transpose(),
            Content::NullRows => {
                Some(loaded(piece).and_then(|rows: Count| of_nulls(node, rows.values)))
            }
        };
        state.map(|state| self.merge_state(states, origin.state.0, &group, state)).is_some()
    }
}

/// The state of so many `rows` in which the node's one column is null.
fn of_nulls(node: &Node, rows: u64) -> Result<Box<dyn AnyState>> {
    add_rows(&mut 0, rows)?;
    let data_type = node.columns[0].data_type();
    let mut state = node.analyzer.empty();
    if node.analyzer.input_kind() == InputKind::Rows {
        // This takes time for each row, and a file may claim any number.
        let too_many = |_| Error::State("it has too many rows of an empty column".into());
        let rows = u32::try_from(rows).map_err(too_many)? as usize;
        let nulls = Column::Plain(new_null_array(data_type, rows.min(BATCH_ROWS)));
        for first in (0..rows).step_by(BATCH_ROWS) {
            let length = BATCH_ROWS.min(rows - first);
            node.analyzer.update(state.as_mut(), Input::Rows(&[nulls.slice(0, length)], length))?;
        }
    } else {
        let max_weight = u64::from(u32::MAX);
        for first in (0..rows).step_by(max_weight as usize) {
            let nulls = max_weight.min(rows - first);
            let values = Values::weighted(&new_empty_array(data_type), Vec::new(), nulls)?;
            node.analyzer.update(state.as_mut(), Input::Values(&values))?;
        }
    }
    Ok(state)
}
