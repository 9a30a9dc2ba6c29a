//! Tests of the metrics and the plan, with no file reader and no real SQL engine.

mod cluster;
mod groups;
mod large;
mod laws;
mod misuse;
mod values;
