//! A constraint as a rule line or as a mapping.

use dq_analyzers::{Arg, MetricSpec, ParameterKind};
use dq_core::Error;

use super::reader::{Keys, Reader};
use super::yaml::{Content, Node};
use crate::anomaly::Anomaly;
use crate::baseline::Average;
use crate::constraint::{Constraint, OnEmpty, SourceLine};
use crate::fail_if::{Expected, FailIf};
use crate::syntax;

pub(super) const TABLE_PLACEHOLDERS: &[&str] = &["src_table", "target_table"];

impl Reader<'_> {
    /// `nulls` is what the check or the suite says, for the metrics that take it.
    pub(super) fn constraint(&mut self, node: &Node, nulls: Option<&str>) -> Option<Constraint> {
        if !self.admits_constraint(node.line) {
            return None;
        }
        let without_prose = |(key, _): &&(Node, Node)| !matches!(key.text(), Some("hint" | "name"));
        match &node.content {
            Content::Map(entries) => {
                entries.iter().filter(without_prose).for_each(|(_, value)| self.check_texts(value))
            }
            _ => self.check_texts(node),
        }
        match &node.content {
            Content::Text(line) => self.constraint_from_line(node.line, line, nulls),
            // YAML takes a rule line with `: ` in it for a mapping.
            Content::Map(entries)
                if entries.len() == 1
                    && entries[0].0.text().is_some_and(|key| key.contains(['(', '\''])) =>
            {
                let (key, value) = &entries[0];
                self.check_texts(key);
                let line =
                    value.text().map(|rest| format!("{}: {rest}", key.text().unwrap_or_default()));
                let line = self.attempt(
                    node.line,
                    line.ok_or_else(|| {
                        Error::Invalid("put a rule line that holds `: ` in quotes".into())
                    }),
                )?;
                self.constraint_from_line(node.line, &line, nulls)
            }
            _ => {
                let keys = self.keys(
                    node,
                    "a constraint: a rule line, or a mapping with `rule:` or `metric:`",
                )?;
                self.constraint_from_mapping(keys, nulls)
            }
        }
    }

    fn check_texts(&mut self, node: &Node) {
        node.visit_texts(&mut |line, text| {
            _ = self.check_placeholders(line, text, TABLE_PLACEHOLDERS)
        });
    }

    pub(super) fn constraint_from_line(
        &mut self,
        line: usize,
        text: &str,
        nulls: Option<&str>,
    ) -> Option<Constraint> {
        let constraint =
            self.attempt(line, syntax::rule_line(text, &self.loader.registry, false))?;
        self.completed(line, constraint, nulls)
    }

    fn constraint_from_mapping(
        &mut self,
        mut keys: Keys,
        nulls: Option<&str>,
    ) -> Option<Constraint> {
        let (line, mistakes) = (keys.line, self.mistakes.len());
        let for_each = self.texts(keys.take("for_each"), "for_each");
        let mut constraint = self.metric(&mut keys, !for_each.is_empty())?;
        constraint.except = self.texts(keys.take("except"), "except");
        constraint.for_each = for_each;
        constraint.name = self.owned_text(&mut keys, "name");
        constraint.hint = self.owned_text(&mut keys, "hint");
        constraint.on_empty = self.choice(
            &mut keys,
            "on_empty",
            &[("pass", OnEmpty::Pass), ("fail", OnEmpty::Fail), ("skip", OnEmpty::Skip)],
        );
        constraint.quarantine = self.choice(
            &mut keys,
            "quarantine",
            &[("true", true), ("false", false), ("yes", true), ("no", false)],
        );

        let assertion = self
            .text(&mut keys, "assert")
            .and_then(|(line, text)| self.attempt(line, text.parse()));
        let fail_if =
            keys.take("fail_if").and_then(|node| self.fail_if(node, &mut keys, &constraint.metric));
        let anomaly = keys.take("anomaly").and_then(|node| self.anomaly(node));
        if [
            constraint.judgement.is_some(),
            assertion.is_some(),
            fail_if.is_some(),
            anomaly.is_some(),
        ]
        .iter()
        .filter(|given| **given)
        .count()
            > 1
        {
            self.report(line, "a constraint is judged in one way: by its rule line's assertion, by `assert`, by `fail_if` or by `anomaly`");
        }
        if constraint.for_each.is_empty() && !constraint.except.is_empty() {
            self.report(line, "`except` needs `for_each`");
        }
        constraint = assertion.into_iter().fold(constraint, Constraint::assert);
        constraint = fail_if.into_iter().fold(constraint, Constraint::fail_if);
        constraint = anomaly.into_iter().fold(constraint, Constraint::anomaly);
        self.finish(keys, &format!("a `{}` constraint", constraint.metric.name));
        // A parameter that seems to be missing is most likely the mistyped key just reported.
        if self.mistakes.len() > mistakes { None } else { self.completed(line, constraint, nulls) }
    }

    /// The keys that say what to measure.
    fn metric(&mut self, keys: &mut Keys, columns_come_later: bool) -> Option<Constraint> {
        let registry = &self.loader.registry;
        let (line, constraint) = match (self.text(keys, "rule"), self.text(keys, "metric")) {
            (Some((line, rule)), None) => {
                (line, syntax::rule_line(rule, registry, columns_come_later))
            }
            (None, Some((line, name))) => (
                line,
                registry
                    .get(name.trim())
                    .map(|definition| Constraint::new(MetricSpec::new(definition.name))),
            ),
            _ => (
                keys.line,
                Err(Error::Invalid(format!(
                    "a constraint needs either `rule` or `metric`{}",
                    keys.near_miss(&["rule", "metric"])
                ))),
            ),
        };
        let mut constraint = self.attempt(line, constraint)?;
        let metric = &mut constraint.metric;
        for parameter in registry.get(&metric.name).ok()?.parameters {
            for (key, node) in [parameter.alias(), Some(parameter.name)]
                .into_iter()
                .flatten()
                .filter_map(|key| Some((key, keys.take(key)?)))
            {
                let arg = self.attempt(node.line, parameter.normalise(&node.to_arg()));
                if arg.is_some_and(|arg| metric.args.insert(key.to_owned(), arg).is_some()) {
                    self.report(node.line, format!("`{key}` is given twice"));
                }
            }
        }
        let (filter, group_by) =
            (self.owned_text(keys, "where"), self.texts(keys.take("group_by"), "group_by"));
        if (filter.is_some() && metric.filter.is_some())
            || (!group_by.is_empty() && !metric.group_by.is_empty())
        {
            self.report(line, "give `where` and `by` in the rule line or as keys, not both");
        }
        metric.filter = metric.filter.take().or(filter);
        metric.group_by.extend(group_by);
        metric.dataset = self.owned_text(keys, "dataset");
        Some(constraint)
    }

    /// A strategy's name, or a mapping of `strategy` and its parameters.
    fn anomaly(&mut self, node: &Node) -> Option<Anomaly> {
        if let Some(strategy) = node.text() {
            return self.attempt(node.line, Anomaly::new(strategy, &[]));
        }
        let mut keys = self.keys(node, "a strategy, as in `anomaly: {strategy: auto}`")?;
        let Some((line, strategy)) = self.text(&mut keys, "strategy") else {
            self.report(
                node.line,
                format!(
                    "`anomaly` needs a `strategy`, such as `auto`{}",
                    keys.near_miss(&["strategy"])
                ),
            );
            return None;
        };
        let mut given = Vec::new();
        for name in self.attempt(line, Anomaly::parameter_names(strategy))? {
            let Some(value) = keys.take(name) else { continue };
            let text = value.text().map(|text| self.environment.fill(text).unwrap_or_default());
            given.push((*name, text.unwrap_or_else(|| value.to_arg().to_string())));
        }
        let mistakes = self.mistakes.len();
        self.finish(keys, &format!("the strategy `{strategy}`"));
        let given: Vec<_> = given.iter().map(|(name, value)| (*name, value.as_str())).collect();
        (self.mistakes.len() == mistakes)
            .then(|| self.attempt(node.line, Anomaly::new(strategy, &given)))?
    }

    fn fail_if(&mut self, node: &Node, outer: &mut Keys, metric: &MetricSpec) -> Option<FailIf> {
        let mut keys = self.keys(node, "`fail_if: {formula: …, expected: …, is: …}`")?;
        let mistakes = self.mistakes.len();
        let formula = self
            .text(&mut keys, "formula")
            .and_then(|(line, text)| self.attempt(line, text.parse()));
        let expected = keys.take("expected").and_then(|node| self.expected(node, outer, metric));
        let condition = self.text(&mut keys, "is");
        self.finish(keys, "`fail_if`");
        match (formula, expected, condition) {
            (Some(formula), Some(expected), Some((line, condition))) => {
                return self.attempt(line, FailIf::new(formula, expected, condition));
            }
            _ if self.mistakes.len() == mistakes => {
                self.report(node.line, "`fail_if` needs `formula`, `expected` and `is`")
            }
            _ => {}
        }
        None
    }

    fn expected(&mut self, node: &Node, outer: &mut Keys, metric: &MetricSpec) -> Option<Expected> {
        let Some(text) = node.text().map(str::trim) else {
            let mut keys = self
                .keys(node, "a number, `source_rows`, `target_rows` or a metric as `expected`")?;
            let constraint = self.metric(&mut keys, false)?;
            self.finish(keys, "an expected metric");
            if constraint.judgement.is_some() || !constraint.metric.group_by.is_empty() {
                self.report(
                    node.line,
                    "an expected metric is one value, with no assertion and no groups",
                );
            }
            return Some(Expected::Metric(self.completed(node.line, constraint, None)?.metric));
        };
        let mut own = |key: &'static str| {
            metric
                .args
                .get(key)
                .and_then(Arg::text)
                .map(str::to_owned)
                .or_else(|| self.owned_text(outer, key))
        };
        if let Some((_, average)) =
            Average::ALL.iter().find(|(name, _)| name.eq_ignore_ascii_case(text))
        {
            return Some(Expected::Average(*average));
        }
        match text.to_lowercase().as_str() {
            "source_rows" => Some(Expected::SourceRows),
            "target_rows" => {
                Some(Expected::TargetRows { target: own("target"), filter: own("target_where") })
            }
            _ => {
                let unknown = |_| {
                    Error::Invalid(format!(
                        "`expected` cannot be `{text}`; it is a number or a metric{}",
                        dq_core::names::advice(
                            text,
                            ["source_rows", "target_rows"]
                                .into_iter()
                                .chain(Average::ALL.map(|(name, _)| name))
                        )
                    ))
                };
                self.attempt(node.line, syntax::bound(text).map_err(unknown))
                    .map(|_| Expected::Fixed(text.to_owned()))
            }
        }
    }

    /// `constraint` normalised, with its SQL checked.
    fn completed(
        &mut self,
        line: usize,
        mut constraint: Constraint,
        nulls: Option<&str>,
    ) -> Option<Constraint> {
        let definition = self.loader.registry.get(&constraint.metric.name).ok()?;
        let metric = &mut constraint.metric;
        if let Some(nulls) = nulls.filter(|_| definition.parameter("nulls").is_some()) {
            metric.args.entry("nulls".to_owned()).or_insert(nulls.into());
        }
        let stand_in = !constraint.for_each.is_empty();
        if stand_in {
            let takes_one = definition
                .parameter("columns")
                .is_some_and(|columns| matches!(columns.kind, ParameterKind::Columns(1, _)));
            if !takes_one
                || metric.args.contains_key("column")
                || metric.args.insert("columns".into(), "each".into()).is_some()
            {
                self.report(line, "`for_each` gives the column, so it needs a metric of one column, with none named");
                return None;
            }
        }
        *metric = self.attempt(line, definition.normalise(metric))?;
        metric.args.retain(|name, _| !(stand_in && name == "columns"));

        metric.filter.iter().for_each(|sql| self.check_sql(line, sql, false));
        for parameter in definition
            .parameters
            .iter()
            .filter(|p| matches!(p.kind, ParameterKind::Predicate | ParameterKind::Query))
        {
            let sql = metric.args.get(parameter.name).and_then(Arg::text);
            sql.into_iter()
                .for_each(|sql| self.check_sql(line, sql, parameter.kind == ParameterKind::Query));
        }
        if constraint.needs_history() {
            self.needing_history.push(line);
        }
        Some(Constraint { origin: SourceLine(Some(self.place(line))), ..constraint })
    }
}
