//! Rules about the pattern and the length of text.

use dq_analyzers::internal::quote_text;

use super::column::ColumnRules;
use crate::suggest::ranges::widen;

impl ColumnRules<'_> {
    pub(super) fn text(&mut self) {
        if self.allowed_values(25) {
            return;
        }
        let column = self.column;
        let name = self.name.clone();
        let Some((shortest, longest)) = column.min_length.zip(column.max_length) else { return };
        let is_sure = self.has_enough_values() && self.distinct() >= 10;
        let seen = format!("lengths {shortest} to {longest}");
        match &column.shape {
            Some(shape) if self.distinct() > 1 => {
                let is_id = self.may_be_unique() || self.is_named_as_id();
                let pattern = with_unbounded_number(shape).filter(|_| is_id);
                let pattern = quote_text(pattern.as_ref().unwrap_or(shape));
                let nulls = if column.nulls > 0 { ", nulls=ignore" } else { "" };
                let rule = format!("pattern_match({name}, {pattern}{nulls})");
                self.add(rule, is_sure, "every value has this shape".into());
            }
            _ if shortest == longest && self.distinct() > 1 => {
                self.add(format!("min_length({name}) >= {shortest}"), is_sure, seen.clone());
                self.add(format!("max_length({name}) <= {longest}"), is_sure, seen);
            }
            _ => {
                if shortest > 0 {
                    self.add(
                        format!("min_length({name}) >= 1"),
                        is_sure,
                        format!("never empty; {seen}"),
                    );
                }
                let max = widen(longest as f64, longest.max(8) as f64, true).unwrap_or(f64::MAX);
                self.add(format!("max_length({name}) <= {max}"), false, seen);
            }
        }
    }
}

/// If `shape` ends in a number of varying length, the same with no maximum, since ids get longer.
fn with_unbounded_number(shape: &str) -> Option<String> {
    let (start, lengths) = shape.rsplit_once("[0-9]{")?;
    let (min, rest) = lengths.split_once(',')?;
    let is_at_end = rest.len() <= "40}$".len();
    is_at_end.then(|| format!("{start}[0-9]{{{min},}}$"))
}
