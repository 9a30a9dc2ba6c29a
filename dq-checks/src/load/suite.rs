//! The keys of a suite, of its tables and of its checks.

use dq_core::{Error, TypeName, Tz};

use super::reader::{Keys, Reader};
use super::yaml::{Content, Node};
use crate::level::Level;
use crate::suite::{Check, Suite, TableSpec};

const NULLS: &[(&str, &str)] = &[("pass", "pass"), ("fail", "fail"), ("ignore", "ignore")];

impl Reader<'_> {
    pub(super) fn suite(&mut self, root: &Node, suite: &mut Suite) {
        let Some(mut keys) = self.keys(root, "a suite: a mapping with `checks:`") else { return };
        for (name, value) in
            keys.take("vars").map(|vars| self.entries(vars, "`vars`")).unwrap_or_default()
        {
            self.used_vars.insert(name.to_owned());
            self.lines_of_vars.insert(value.line);
            match value.text() {
                Some(value) => drop(suite.vars.insert(name.to_owned(), value.to_owned())),
                None if self.loader.vars.contains_key(name) => {}
                None => self.report(
                    value.line,
                    format!("the variable `{name}` needs one value, here or with --var {name}=…"),
                ),
            }
        }
        suite.vars.extend(self.loader.vars.clone());
        self.environment.vars = suite.vars.clone();

        if let Some(name) = self.owned_text(&mut keys, "name") {
            suite.name = name;
        }
        if let Some((line, name)) = self.text(&mut keys, "timezone") {
            let zone = dq_core::timezone(name.trim());
            suite.timezone = self.attempt(line, zone).unwrap_or(Tz::UTC);
        }
        if let Some(data) = keys.take("data") {
            suite.data = self.table(data, false);
        }
        self.table_options(&mut keys, &mut suite.data);
        for (name, table) in keys
            .take("datasets")
            .map(|datasets| self.entries(datasets, "`datasets`"))
            .unwrap_or_default()
        {
            if name.eq_ignore_ascii_case("data") {
                self.report(
                    table.line,
                    "`data` is the name of the main table; call the dataset something else",
                );
            }
            suite.datasets.insert(name.to_owned(), self.table(table, true));
        }

        if let Some((line, location)) = self.text(&mut keys, "repository") {
            self.check_placeholders(line, location, &["env."]);
            suite.repository = Some(location.trim().to_owned());
        }
        suite.notify = keys
            .take("notify")
            .filter(|node| !node.is_null())
            .map(|node| self.notifications(node))
            .unwrap_or_default();
        let nulls = self.choice(&mut keys, "nulls", NULLS);
        match keys.take("checks") {
            Some(checks) if !checks.is_null() && !checks.items().is_empty() => {
                suite.checks = checks
                    .items()
                    .iter()
                    .zip(1..)
                    .filter_map(|(check, number)| self.check(check, number, nulls))
                    .collect();
            }
            _ => self.report(
                root.line,
                "the suite has no constraints; it needs `checks:`, each with `constraints:`",
            ),
        }
        self.finish(keys, "a suite");
    }

    /// A location, a list of them, or a mapping of `location` and options.
    fn table(&mut self, node: &Node, may_be_empty: bool) -> TableSpec {
        let mut table = TableSpec::default();
        let mut location = Some(node).filter(|node| !(may_be_empty && node.is_null()));
        if let Content::Map(_) = node.content
            && let Some(mut keys) = self.keys(node, "a table")
        {
            location = keys.take("location");
            self.table_options(&mut keys, &mut table);
            self.finish(keys, "a table");
        }
        table.locations = self.texts(location, "location");
        location.inspect(|location| {
            location
                .visit_texts(&mut |line, text| _ = self.check_placeholders(line, text, &["env."]))
        });
        table
    }

    fn table_options(&mut self, keys: &mut Keys, table: &mut TableSpec) {
        if let Some((line, sql)) = self.text(keys, "where") {
            if self.check_placeholders(line, sql, &[]) {
                self.check_sql(line, sql, false);
            }
            table.filters.push(sql.trim().to_owned());
        }
        for (column, node) in
            keys.take("types").map(|types| self.entries(types, "`types`")).unwrap_or_default()
        {
            let name = node.text().ok_or_else(|| {
                Error::Invalid(format!(
                    "`{column}` needs a type; in {{…}}, put decimal(12, 2) in quotes"
                ))
            });
            let name = name
                .and_then(|name| name.parse::<TypeName>()?.data_type().map(|_| name.to_owned()));
            table.types.extend(self.attempt(node.line, name).map(|name| (column.to_owned(), name)));
        }
        for option in self.loader.table_options {
            let Some(node) = keys.take(option) else { continue };
            // Among null words, YAML's own null is the word.
            let values: Vec<&str> = node
                .items()
                .iter()
                .flat_map(|item| {
                    item.text().map_or(vec!["null", "Null", "NULL"], |text| vec![text])
                })
                .collect();
            values.iter().for_each(|value| _ = self.check_placeholders(node.line, value, &[]));
            self.attempt(node.line, (self.loader.check_option)(option, &values));
            table
                .options
                .push(((*option).to_owned(), values.into_iter().map(str::to_owned).collect()));
        }
    }

    fn check(&mut self, node: &Node, number: usize, nulls: Option<&'static str>) -> Option<Check> {
        let mut keys = self.keys(node, "a check: a mapping with `name:` and `constraints:`")?;
        let mut check = Check::error(
            self.owned_text(&mut keys, "name").unwrap_or_else(|| format!("check {number}")),
        );
        let levels = [
            ("error", Level::Error),
            ("warning", Level::Warning),
            ("block", Level::Error),
            ("alert", Level::Warning),
        ];
        check.level = self.choice(&mut keys, "level", &levels).unwrap_or_default();
        let nulls = self.choice(&mut keys, "nulls", NULLS).or(nulls);
        match keys.take("constraints") {
            Some(constraints) if !constraints.is_null() && !constraints.items().is_empty() => {
                check.constraints = constraints
                    .items()
                    .iter()
                    .filter_map(|constraint| self.constraint(constraint, nulls))
                    .collect();
            }
            _ => self.report(node.line, format!("the check `{}` has no constraints", check.name)),
        }
        self.finish(keys, "a check");
        Some(check)
    }
}
