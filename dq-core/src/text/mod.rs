//! How text is typed: the one definition that readers, metrics and bounds share.

mod class;
mod duration;
mod java_format;
mod kind;
mod number;
mod numeral;
mod order;
mod pattern;
mod placeholder;
mod printable;
mod spelling;
mod time;
mod value;

pub use class::{TextClass, boolean, classify, classify_all};
pub use duration::{clock, duration, duration_or_clock};
pub use java_format::TimeFormat;
pub use kind::TextKind;
pub use number::{NumberShape, number_shape, special_float};
pub use numeral::{DecimalMark, Numeral, Unit};
pub use order::{compare_by_value, read_like};
pub use pattern::Pattern;
pub use placeholder::expand;
pub use printable::printable;
pub use spelling::Spelling;
pub use time::{DateOrder, Time, time, unambiguous_time};

pub use crate::error::secrets::{HIDDEN, digest, holds_secret, is_secret_name, without_passwords};
pub use crate::value::{DAY, SECOND};
