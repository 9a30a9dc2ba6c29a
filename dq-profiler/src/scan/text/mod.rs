//! The statistics of text: its types and, in case it is all numbers or all times, their statistics.
//! A candidate type is dropped at the first value that rules it out. Ordinary text therefore pays for
//! none, and one pass does what would otherwise take two.

mod analyzer;
mod describe;
mod parse;
mod state;

pub(super) use self::analyzer::TextAnalyzer;
pub(super) use self::state::TextState;
