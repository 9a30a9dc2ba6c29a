//! Pages that work offline and can be mailed: each is one file, with its charts drawn in it.

mod bars;
mod chart;
mod diff;
mod history;
mod profile;
mod report;

use dq_core::names::grouped;
use serde_json::{Value as Json, json};

pub use self::diff::diff_html;
pub(crate) use self::history::history_html;
pub use self::profile::profile_html;
pub use self::report::html;

/// A button for each of `kinds` that any item is of. A kind is its key and its word.
fn filters<'a>(kinds: impl IntoIterator<Item = (&'a str, &'a str)>, items: &[Json]) -> Vec<Json> {
    let button = |(key, word): (&str, &str)| {
        let count = items
            .iter()
            .filter(|item| {
                item["kind"].as_str().is_some_and(|kinds| kinds.split(' ').any(|kind| kind == key))
            })
            .count();
        (count > 0).then(|| json!({"key": key, "word": word, "count": grouped(count as u64)}))
    };
    kinds.into_iter().filter_map(button).collect()
}
