//! The metrics that can be named.

use dq_core::{Error, Result, names};

use super::Definition;

/// The metrics that suites can name. The default holds all of dq's own.
#[derive(Debug, Clone)]
pub struct Registry(pub(crate) Vec<Definition>);

impl Registry {
    /// Adds a metric, in place of any of the same name. Its name also wins over any alias.
    pub fn with(mut self, definition: Definition) -> Self {
        self.0.retain(|known| !known.name.eq_ignore_ascii_case(definition.name));
        self.0.push(definition);
        self
    }

    /// Every metric.
    pub fn definitions(&self) -> &[Definition] {
        &self.0
    }

    /// The metric that someone who wrote `name` most likely meant, perhaps by its name in another tool.
    pub fn nearest(&self, name: &str) -> Option<&Definition> {
        let own = self.0.iter().map(|definition| (definition.name, definition));
        let others = self.0.iter().flat_map(|d| {
            [d.aliases, d.deequ, d.dolphinscheduler, d.elsewhere]
                .concat()
                .into_iter()
                .map(move |spelling| (spelling, d))
        });
        let spellings: Vec<_> = own.chain(others).collect();
        let near = names::nearest(name, spellings.iter().map(|(spelling, _)| spelling))?;
        spellings
            .into_iter()
            .find(|(spelling, _)| *spelling == near)
            .map(|(_, definition)| definition)
    }

    /// The metric called `name`, in any letter case.
    pub fn get(&self, name: &str) -> Result<&Definition> {
        let is_name = |known: &&str| known.eq_ignore_ascii_case(name);
        let named = self.0.iter().find(|d| is_name(&d.name));
        named.or_else(|| self.0.iter().find(|d| d.aliases.iter().any(is_name))).ok_or_else(|| {
            let advice =
                self.nearest(name).map(|meant| format!("; did you mean `{}`?", meant.name));
            Error::Unknown {
                kind: "metric",
                name: name.to_owned(),
                advice: advice.unwrap_or_default(),
            }
        })
    }
}
