//! Letting a condition guard a conversion, as in `amt <> 'n/a' and amt > 0`.
//!
//! Text that cannot be converted is an error only in a row whose outcome depends on it. DataFusion
//! reorders the terms of `AND` and `OR`, and evaluates each on all of a batch or on part of it, so an
//! expression that has both those and a conversion is evaluated here instead. So is one with deeply
//! nested `CASE`s, which DataFusion is slow to compile.

mod evaluate;
mod exprs;
mod plans;
mod rewrite;

pub(crate) use self::plans::restrict_optimizer;
pub(crate) use self::rewrite::Guards;
