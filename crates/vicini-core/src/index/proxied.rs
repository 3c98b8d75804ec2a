//! The training rows of a metric that is searched through a proxy.

use crate::error::Result;
use crate::metric::ProxiedMetric;
use crate::rows::{Element, OwnedRows};
use crate::runtime::{Executor, memory};

pub(crate) struct ProxiedRows {
    pub metric: Box<dyn ProxiedMetric>,
    /// The rows as they were given, for the reference. The raw index holds them embedded.
    pub rows: OwnedRows,
}

impl ProxiedRows {
    /// The training rows as the proxy sees them.
    pub fn embed_rows(&self, executor: &Executor) -> Result<OwnedRows> {
        match self.metric.allows_single_precision() {
            true => self.embed_as::<f32>(executor),
            false => self.embed_as::<f64>(executor),
        }
    }

    fn embed_as<T: Element>(&self, executor: &Executor) -> Result<OwnedRows> {
        const ROWS_PER_JOB: usize = 256;
        let rows = self.rows.view();
        let columns = self.embed(&rows.select(&[0])).len();
        let mut embedded = memory::zeroed::<T>(rows.len() * columns)?;
        let nanos = 4.0 * (rows.len() * (rows.columns() + 8)) as f64;
        executor.map(
            nanos,
            embedded.chunks_mut(ROWS_PER_JOB * columns).enumerate(),
            |(job, out)| {
                let (first, mut values) = (job * ROWS_PER_JOB, Vec::new());
                rows.slice(first..first + out.len() / columns).append_all(&mut values);
                out.iter_mut()
                    .zip(self.embed(&values))
                    .for_each(|(out, value)| *out = T::narrow(value));
                Ok(())
            },
        )?;
        Ok(OwnedRows::new(embedded, columns))
    }

    /// Some rows or queries, one after another, as the proxy sees them.
    pub fn embed(&self, values: &[f64]) -> Vec<f64> {
        let mut embedded = Vec::with_capacity(values.len());
        for row in values.chunks(self.rows.view().columns()) {
            self.metric.embed(row, &mut embedded);
        }
        embedded
    }
}
