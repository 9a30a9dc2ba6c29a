//! What the registry says of its metrics: for the terminal, for the manual and for editors.

mod reference;
mod schema;

pub use reference::{rule_terminal, rules_markdown, rules_terminal};
pub use schema::suite_schema;
