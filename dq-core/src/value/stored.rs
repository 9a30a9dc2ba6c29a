//! The parts of a value's serde form that a forged file could abuse.

use std::cell::Cell;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// Well above the nesting of any column, and well within the stack.
const MAX_DEPTH: usize = 256;

/// Reads the content of a list or a record. A binary format sets no limit on nesting itself.
pub(super) fn nested<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<T, D::Error> {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let depth = DEPTH.get();
    if depth == MAX_DEPTH {
        return Err(Error::custom(format!(
            "a value is nested deeper than the limit of {MAX_DEPTH}"
        )));
    }
    DEPTH.set(depth + 1);
    let content = T::deserialize(from);
    DEPTH.set(depth);
    content
}

/// As text with every digit. An exponent is refused, since a few bytes could stand for gigabytes.
pub(super) mod decimal {
    use bigdecimal::BigDecimal;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(decimal: &BigDecimal, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&decimal.to_plain_string())
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<BigDecimal, D::Error> {
        let text = String::deserialize(from)?;
        if text.contains(['e', 'E']) {
            return Err(Error::custom("a stored decimal has an exponent"));
        }
        text.parse().map_err(Error::custom)
    }
}
