//! What becomes of a value that does not fit the type that it is converted to.

/// Why a value is converted, which decides what happens to one that does not fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    /// The user asked for it. A value is rounded to fit, or else becomes null.
    Cast,
    /// An operation needs the type. A value that does not fit is an error.
    Operand,
    /// As `Operand`, but a value that the type cannot hold is replaced by one that sorts as it does.
    Comparison,
}
