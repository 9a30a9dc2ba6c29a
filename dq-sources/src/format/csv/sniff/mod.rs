//! Working out a file's layout from its first lines.

mod head;
mod header;
mod label;
mod layout;
mod quoting;
mod sample;
mod separator;

pub(super) use self::head::Head;
pub(super) use self::label::{Label, label_cell};
pub(super) use self::layout::{HashLines, Layout};
pub(super) use self::quoting::Quoted;
pub(super) use self::sample::{Line, SampleCell, ValueKind, looks_like_comment, starts_with_hash};
