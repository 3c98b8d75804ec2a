//! The ski-rental rule: an index is built once its absence has cost as much as building it would. The
//! total is then at most twice that of the better choice.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::index::Index;

/// The nanoseconds that searches have lost for want of an index.
#[derive(Debug, Default)]
pub(super) struct Waste(AtomicU64);

impl Waste {
    /// Counts so many more `nanos`, and tells whether an index `like` this one is now worth building.
    pub fn repays(&self, nanos: f64, like: &Index) -> bool {
        let nanos = nanos.min(1e15) as u64;
        let total = self.0.fetch_add(nanos, Relaxed).saturating_add(nanos);
        total as f64 > like.row_count() as f64 * (40.0 + 4.0 * like.columns() as f64)
    }
}

impl Clone for Waste {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}
