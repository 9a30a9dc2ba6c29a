//! Which rows of a database are meant: a table by its name, or a query.

use dq_connect::Address;
use dq_core::text::{expand, number_shape};
use dq_core::{Error, Result};

use crate::options::TableOptions;

pub(super) enum Target {
    Table(String),
    Query(Query),
}

/// SQL with placeholders for values.
pub(super) struct Query {
    /// The text between the placeholders, so there is one more piece than there are values.
    pieces: Vec<String>,
    /// Each value, and whether its placeholder is in quotes.
    values: Vec<(String, bool)>,
}

/// A table or view in the server's catalogue.
pub(super) struct Relation {
    pub(super) schema: String,
    pub(super) name: String,
    /// Whether the server finds it without its schema.
    pub(super) is_in_search_path: bool,
}

impl Target {
    /// An option takes the place of a parameter in the address.
    pub(super) fn of(address: &mut Address, options: &TableOptions) -> Result<Self> {
        let in_address = (address.take("table"), address.take("query"));
        let given = match (options.table.clone(), options.query.clone()) {
            (None, None) => in_address,
            options => options,
        };
        match given {
            _ if options.sheet.is_some() => Err(address.error("is not a workbook, so it has no `sheet`")),
            (Some(table), None) => Ok(Self::Table(options.fill(table.trim())?)),
            (None, Some(query)) => Query::new(&query, options).map(Self::Query),
            (None, None) => Err(address.error("say what to read, with `table` (--table, or ?table=NAME in the address) or with `query`")),
            (Some(_), Some(_)) => Err(address.error("give `table` or `query`, not both")),
        }
    }
}

impl Query {
    fn new(sql: &str, options: &TableOptions) -> Result<Self> {
        let mut values = Vec::new();
        let marked = expand(
            sql.replace('\0', "").trim_end_matches(|c: char| c == ';' || c.is_whitespace()),
            |placeholder| {
                if placeholder.starts_with("env.") {
                    return Err(Error::Invalid(
                        "`query` cannot hold ${env.NAME}; pass the value with --var".into(),
                    ));
                }
                let value = placeholder
                    .starts_with("var.")
                    .then(|| options.fill(&format!("${{{placeholder}}}")))
                    .transpose()?;
                Ok(value.map(|value| values.push((value, false))).map(|()| "\0".to_owned()))
            },
        )?;
        let mut pieces: Vec<String> = marked.split('\0').map(str::to_owned).collect();
        for (index, (_, is_quoted)) in values.iter_mut().enumerate() {
            *is_quoted = pieces[index].ends_with('\'') && pieces[index + 1].starts_with('\'');
            if *is_quoted {
                pieces[index].pop();
                pieces[index + 1].remove(0);
            }
        }
        Ok(Self { pieces, values })
    }

    fn joined(&self, fill: impl Fn(usize) -> String) -> String {
        let filled = self.pieces[1..]
            .iter()
            .enumerate()
            .map(|(index, piece)| format!(" {} {piece}", fill(index)));
        self.pieces[0].clone() + &filled.collect::<String>()
    }

    /// The query without its values.
    pub(super) fn template(&self) -> String {
        self.pieces.join("?")
    }

    /// The query with its values as literals.
    ///
    /// The server first prepares it with a `marker` for each value, and reports how many
    /// `parameters` it sees. That proves that it is one statement, and that no placeholder is
    /// inside quotes or a comment.
    pub(super) fn sql(
        &self,
        marker: fn(usize) -> String,
        text: fn(&str) -> String,
        parameters: impl FnOnce(&str) -> Result<usize>,
    ) -> Result<String> {
        if parameters(&self.joined(marker))? != self.values.len() {
            return Err(Error::Invalid("in `query`, each ${var.NAME} must stand for a whole value, and there can be no other parameters".into()));
        }
        Ok(self.joined(|index| match &self.values[index] {
            (number, false)
                if number_shape(number.as_bytes()).is_some_and(|shape| !shape.has_leading_zero) =>
            {
                format!("({number})")
            }
            (value, _) => text(value),
        }))
    }
}

impl Relation {
    pub(super) fn full_name(&self) -> String {
        format!("{}.{}", self.schema, self.name)
    }

    /// Finds the relation that `wanted` names: exactly, else without SQL quotes, else ignoring
    /// case.
    pub(super) fn find(wanted: &str, known: Vec<Self>, address: &Address) -> Result<Self> {
        let unquoted = |quote: char| {
            let steps = wanted.split(quote).collect::<Vec<_>>();
            let doubled = |(index, step): (usize, &&str)| {
                if step.is_empty() && index % 2 == 0 && (1..steps.len() - 1).contains(&index) {
                    quote.to_string()
                } else {
                    (*step).to_owned()
                }
            };
            steps.iter().enumerate().map(doubled).collect::<String>()
        };
        let spellings = [wanted.to_owned(), unquoted('"'), unquoted('`')];
        for (exactly, spelling) in [true, false]
            .into_iter()
            .flat_map(|exactly| spellings.iter().map(move |spelling| (exactly, spelling)))
        {
            let same = |name: &str| {
                if exactly {
                    name == spelling
                } else {
                    name.to_lowercase() == spelling.to_lowercase()
                }
            };
            let found: Vec<_> = known
                .iter()
                .filter(|table| {
                    same(&table.full_name()) || (table.is_in_search_path && same(&table.name))
                })
                .collect();
            match found.as_slice() {
                [] => {}
                [only] => {
                    return Ok(Self {
                        schema: only.schema.clone(),
                        name: only.name.clone(),
                        ..**only
                    });
                }
                several => {
                    let names: Vec<_> = several.iter().map(|table| table.full_name()).collect();
                    return Err(address.error(format!(
                        "`{wanted}` could be any of {}; write it exactly",
                        dq_core::names::list(&names)
                    )));
                }
            }
        }
        let as_written = |table: &Self| {
            if table.is_in_search_path && !wanted.contains('.') {
                table.name.clone()
            } else {
                table.full_name()
            }
        };
        Err(address.error(Error::unknown("table", wanted, known.iter().map(as_written))))
    }
}
