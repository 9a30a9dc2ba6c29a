use arrow::datatypes::SchemaRef;
use dq_core::{Batches, Request, Result, Source};

/// The columns of a table whose rows are all in states. It has no files of its own.
pub(super) struct Rowless {
    pub(super) schema: SchemaRef,
    pub(super) is_text: bool,
}

impl Source for Rowless {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn parts(&self) -> usize {
        0
    }

    fn read(&self, _: usize, _: &Request) -> Result<Batches<'_>> {
        Ok(Box::new(std::iter::empty()))
    }

    fn is_text(&self) -> bool {
        self.is_text
    }

    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        Vec::new()
    }
}
