//! Rule lines: reading them, and printing constraints back.

mod arguments;
mod bounds;
mod fail_if;
mod line;
mod print;
mod scan;

pub(crate) use bounds::bound;
pub(crate) use line::rule_line;
pub(crate) use print::line as print_metric;
