//! States that outlive their run: saving them, and finding a plan's states among saved ones.

mod origin;
mod pieces;

pub use origin::{Origin, StoredStates};
pub use pieces::StateId;
