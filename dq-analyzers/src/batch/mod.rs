//! Work on one batch: finding its columns, evaluating predicates, and counting dictionary codes.

mod frame;
mod lookup;
mod tally;

pub(crate) use frame::{Frame, Projection};
pub(crate) use lookup::{evaluate, trues};
pub(crate) use tally::Tally;
