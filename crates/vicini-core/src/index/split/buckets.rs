//! Scatters rows into buckets of about equal size, by the top splits of a tree on a sample.

use super::splits::Splits;
use super::splitter::order_subtree;
use crate::error::Result;
use crate::index::BuildInput;
use crate::rows::{sample_rows, with_matrix};
use crate::runtime::memory::take;
use crate::topk::Groups;

/// The most rows in a mean bucket. Three levels of a tree hold 16,384, and chance should not take a
/// bucket past that.
const BUCKET_ROWS: usize = 11_500;
const SAMPLED_PER_BUCKET: usize = 128;
const MOST_BUCKETS: usize = 4096;
/// A table of middling size is still scattered, so that every thread has work.
const FEWEST_BUCKETS: usize = 8;

pub(crate) struct Buckets {
    pub sizes: Vec<usize>,
    pub(super) splits: Splits,
    /// Consecutive chunks of the rows, each grouped by bucket.
    chunks: Vec<Groups>,
}

impl Buckets {
    pub fn new(input: &BuildInput<'_>, rows: Vec<u32>) -> Result<Self> {
        let most = input.hints.bucket_rows.unwrap_or(BUCKET_ROWS);
        let needed = rows.len().div_ceil(most).next_power_of_two();
        let count =
            if rows.len() < most / 2 { 1 } else { needed.clamp(FEWEST_BUCKETS, MOST_BUCKETS) };
        let mut splits = Splits::new(count.ilog2());
        if count > 1 {
            let mut sample = sample_rows(&rows, count * SAMPLED_PER_BUCKET);
            splits.set(&order_subtree(input, &mut sample, 1, count));
        }

        let nanos = rows.len() as f64 * f64::from(2 + count.ilog2());
        let jobs = 4 * input.executor.threads_for(nanos);
        let jobs = rows.chunks(rows.len().div_ceil(jobs).min(64 * count.max(1024)));
        let chunks = input.executor.map(nanos, jobs, |rows| {
            let mut buckets = vec![0; rows.len()];
            with_matrix!(input.data, matrix => splits.locate_rows(matrix, rows, &mut buckets));
            let mut groups = Groups::new(&buckets, count)?;
            groups.positions.iter_mut().for_each(|position| *position = rows[*position as usize]);
            Ok(groups)
        })?;
        let size = |bucket| chunks.iter().map(|chunk| chunk.of(bucket).len()).sum();
        Ok(Self { sizes: (0..count).map(size).collect(), splits, chunks })
    }

    /// Writes the rows of one bucket to `out`, in their first order.
    pub fn copy_rows(&self, bucket: usize, mut out: &mut [u32]) {
        for chunk in &self.chunks {
            take(&mut out, chunk.of(bucket).len()).copy_from_slice(chunk.of(bucket));
        }
    }
}
