//! The options of the quantile sketch.

use std::ops::RangeInclusive;

use dq_analyzers::internal::SketchQuantiles;
use dq_core::{Error, Result};

/// The quantile sketch, and the buckets to make of it. The defaults are Deequ's.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct KllOptions {
    /// The items on the sketch's top level, from 8 to 1,048,576. Default: 2048.
    pub sketch_size: usize,
    /// Each level's size over that of the one above, between 0 and 1. Default: 0.64.
    pub shrinking_factor: f64,
    /// From 1 to 1000. Default: 100.
    pub buckets: usize,
}

impl Default for KllOptions {
    fn default() -> Self {
        Self { sketch_size: 2048, shrinking_factor: 0.64, buckets: 100 }
    }
}

impl KllOptions {
    /// The values that `sketch_size` can have.
    pub const SKETCH_SIZES: RangeInclusive<usize> = 8..=1 << 20;
    /// The values that `buckets` can have.
    pub const BUCKET_COUNTS: RangeInclusive<usize> = 1..=1000;

    pub(super) fn validate(self) -> Result<()> {
        let invalid = |problem: &str| Err(Error::Invalid(problem.into()));
        if !Self::SKETCH_SIZES.contains(&self.sketch_size) {
            return invalid("the sketch size must be from 8 to 1048576");
        }
        if !(self.shrinking_factor > 0.0 && self.shrinking_factor < 1.0) {
            return invalid("the shrinking factor must be between 0 and 1");
        }
        if !Self::BUCKET_COUNTS.contains(&self.buckets) {
            return invalid("the number of buckets must be from 1 to 1000");
        }
        Ok(())
    }

    pub(super) fn sketch(self) -> SketchQuantiles {
        SketchQuantiles::new(self.sketch_size, self.shrinking_factor)
    }
}
