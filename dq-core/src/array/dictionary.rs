use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{Array, ArrayRef};

use crate::error::{Error, Result};

/// The values behind the codes of one or more batches. None of them is null.
#[derive(Debug)]
pub struct Dictionary {
    id: u64,
    values: ArrayRef,
    derived: Mutex<Vec<(Vec<u64>, Derived)>>,
}

type Derived = Arc<dyn Any + Send + Sync>;

impl Dictionary {
    /// Wraps `values`, which must hold no null.
    pub fn new(values: ArrayRef) -> Result<Arc<Self>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        if values.logical_null_count() > 0 || u32::try_from(values.len()).is_err() {
            return Err(Error::Invalid("a dictionary holds a null or too many values".into()));
        }
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Ok(Arc::new(Self { id, values, derived: Mutex::default() }))
    }

    /// A number that no other dictionary in this process has.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The values, by code.
    pub fn values(&self) -> &ArrayRef {
        &self.values
    }

    /// The code that stands for null.
    pub fn null_code(&self) -> u32 {
        self.values.len() as u32
    }

    /// Something computed from the values, kept under its type and `key` for later batches.
    pub fn derived<T: Any + Send + Sync>(
        &self,
        key: &[u64],
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let memo = || self.derived.lock().unwrap_or_else(PoisonError::into_inner);
        let known = memo()
            .iter()
            .filter(|(known, _)| known == key)
            .find_map(|(_, value)| value.clone().downcast::<T>().ok());
        if let Some(known) = known {
            return Ok(known);
        }
        let value = Arc::new(compute()?);
        memo().push((key.to_vec(), value.clone()));
        Ok(value)
    }
}
