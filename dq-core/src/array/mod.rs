//! Columns in memory: Arrow types and arrays, dictionary encoding, and the input of kernels.

mod coded;
mod coder;
mod column;
pub mod decimal;
mod dictionary;
mod masks;
pub(crate) mod metadata;
mod numbers;
mod type_name;
pub(crate) mod types;
pub mod uuids;
mod values;

pub use coded::Coded;
pub use coder::TextCoder;
pub use column::Column;
pub use dictionary::Dictionary;
pub use numbers::Numbers;
pub use type_name::TypeName;
pub use values::Values;
