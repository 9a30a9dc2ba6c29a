//! A state of any type.

use std::any::Any;

use dq_core::{Error, Result, State};

pub(crate) trait AnyState: Any + Send + Sync {
    fn merge(&mut self, other: Box<dyn AnyState>) -> Result<()>;
    fn seal(&mut self) -> Result<()>;
    fn size(&self) -> usize;
    /// Hands `write` the state in pieces.
    fn save(&self, write: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>;
    /// Merges in one of the pieces that [`Self::save`] wrote.
    fn merge_saved(&mut self, piece: &[u8]) -> Result<()>;
}

impl<S: State> AnyState for S {
    fn merge(&mut self, other: Box<dyn AnyState>) -> Result<()> {
        State::merge(self, into_typed(other)?)
    }

    fn seal(&mut self) -> Result<()> {
        State::seal(self)
    }

    fn size(&self) -> usize {
        State::size(self)
    }

    fn save(&self, write: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let unsaved = |error| Error::Invalid(format!("cannot save a state: {error}"));
        self.pieces(&mut |piece| write(&postcard::to_stdvec(piece).map_err(unsaved)?))
    }

    fn merge_saved(&mut self, piece: &[u8]) -> Result<()> {
        State::merge(self, loaded(piece)?)
    }
}

/// Reads a piece that [`AnyState::save`] wrote. It may be forged, and is checked only as it is merged.
pub(crate) fn loaded<S: State>(piece: &[u8]) -> Result<S> {
    postcard::from_bytes(piece).map_err(|error| Error::State(error.to_string()))
}

pub(crate) fn foreign() -> Error {
    Error::State("it belongs to another plan".into())
}

pub(crate) fn typed<S: State>(state: &mut dyn AnyState) -> Result<&mut S> {
    (state as &mut dyn Any).downcast_mut().ok_or_else(foreign)
}

pub(crate) fn into_typed<S: State>(state: Box<dyn AnyState>) -> Result<S> {
    Ok(*(state as Box<dyn Any>).downcast().map_err(|_| foreign())?)
}
