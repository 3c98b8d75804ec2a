//! Results that are worked out when first needed.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use vicini_core::Result;

pub(crate) struct Cache<Key, Value>(Mutex<HashMap<Key, Arc<Value>>>);

impl<Key: Eq + Hash, Value> Cache<Key, Value> {
    /// The lock is not held meanwhile, so `make` may use the cache, and two threads may both run it.
    pub fn get(&self, key: Key, make: impl FnOnce() -> Result<Value>) -> Result<Arc<Value>> {
        if let Some(value) = self.lock().get(&key) {
            return Ok(value.clone());
        }
        let value = Arc::new(make()?);
        Ok(self.lock().entry(key).or_insert(value).clone())
    }
}

impl<Key, Value> Cache<Key, Value> {
    /// Forgets everything, if it holds more than `most` values.
    pub fn limit(&self, most: usize) {
        let mut values = self.lock();
        if values.len() > most {
            values.clear();
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Key, Arc<Value>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<Key, Value> Default for Cache<Key, Value> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: Clone, Value> Clone for Cache<Key, Value> {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.lock().clone()))
    }
}
