//! The groups of options that several jobs share, and the ways to validate and read their values.

mod engine;
mod profiling;
mod reading;
mod recording;
mod states;
pub(crate) mod time;
pub(crate) mod validate;

pub use self::engine::Engine;
pub use self::profiling::Profiling;
pub use self::reading::Reading;
pub use self::recording::Recording;
pub(crate) use self::recording::tag_map;
pub use self::states::States;
