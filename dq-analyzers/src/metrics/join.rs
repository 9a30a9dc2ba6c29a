//! Key tables of two datasets, made so that equal keys meet in one partition. The left table is the
//! rule's own, and the right one is the target.

use std::sync::Arc;

use arrow::datatypes::DataType;
use dq_core::text::Spelling;
use dq_core::unify::comparable;
use dq_core::{ColumnRef, Result};

use crate::keys::{Encoder, KeyTable, Keys, NullKeys, Partitions};
use crate::measure::{Slot, StateView};
use crate::plan::Binder;
use crate::spec::Term;

#[derive(Clone)]
pub(super) struct Join {
    /// Encodes the left rows, and decodes the keys of both tables.
    pub(super) encoder: Arc<Encoder>,
    slots: [Slot<KeyTable>; 2],
    pub(super) target_name: String,
    /// For each term, that of the left column and that of the right.
    pub(super) spellings: Vec<[Spelling; 2]>,
}

impl Join {
    /// The first `hashed` of `terms` decide the partition. `nulls` applies to the left rows; the right ones all get a key.
    pub(super) fn new(
        binder: &mut Binder,
        target: Option<&str>,
        terms: &[Term],
        hashed: usize,
        nulls: NullKeys,
    ) -> Result<Self> {
        let lefts = terms.iter().map(|term| binder.find(&term.left)?.readable());
        let lefts = lefts
            .map(|column| column.map(|column| (binder.as_written(column.clone()), column)))
            .collect::<Result<Vec<_>>>()?;

        let mut target = binder.target(target)?;
        let (mut columns, mut types): ([Vec<ColumnRef>; 2], _) = Default::default();
        for (term, (left_as_written, left)) in terms.iter().zip(lefts) {
            let right = target.find_qualified(&term.right)?.readable()?;
            // Codes can look like numbers in one text file and not in the other.
            let (left, right) = match (left.data_type(), right.data_type()) {
                (DataType::Utf8, _) if term.operator.is_equality() => {
                    (left, target.as_written(right))
                }
                (_, DataType::Utf8) if term.operator.is_equality() => (left_as_written, right),
                _ => (left, right),
            };
            Vec::push(&mut types, comparable(&left, &right)?);
            columns[0].push(left);
            columns[1].push(right);
        }
        let pairs = columns[0].iter().zip(&columns[1]);
        let spellings = pairs.map(|(left, right)| [left.spelling(), right.spelling()]).collect();
        let [left, right] =
            columns.map(|columns| Encoder::of(columns).for_join(types.clone(), hashed));
        let (right_slot, target_name) =
            (target.keys(&Arc::new(right)), target.table_name().to_owned());
        let encoder = Arc::new(left.with_nulls(nulls));
        Ok(Self { slots: [binder.keys(&encoder), right_slot], encoder, target_name, spellings })
    }

    /// The table that groups are made of.
    pub(super) fn left_slot(&self) -> Slot<KeyTable> {
        self.slots[0]
    }

    pub(super) fn left<'a>(&self, states: StateView<'a>) -> Result<Keys<'a>> {
        states.keys(self.slots[0])
    }

    pub(super) fn right<'a>(&self, states: StateView<'a>) -> Result<Keys<'a>> {
        states.target().keys(self.slots[1])
    }

    /// What a reduction of both tables for `purpose` is called.
    pub(super) fn reduction_name(&self, purpose: &str) -> String {
        format!("{purpose} of {} in {}", self.slots[0].node(), self.slots[1].node())
    }

    /// The left table, then the right.
    pub(super) fn partitions<'a>(&self, states: StateView<'a>) -> Result<Partitions<'a, 2>> {
        Ok(Partitions::of([self.left(states)?, self.right(states)?]))
    }
}

/// The `match` argument.
pub(super) fn terms(binder: &Binder) -> Result<Vec<Term>> {
    binder.arg("match").map_or(Ok(Vec::new()), Term::list)
}
