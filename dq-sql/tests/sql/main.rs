//! Tests of the SQL engine. They are one program, since DataFusion takes a while to link.

mod conversions;
mod decimals;
mod habits;
mod long_expressions;
mod spark;
mod support;
