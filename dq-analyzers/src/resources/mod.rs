//! What all the steps of a run share: its memory, its spill file and its progress.

mod memory;
mod progress;

pub use memory::SharedMemory;
pub(crate) use memory::{Lease, Memory};
pub use progress::Progress;
