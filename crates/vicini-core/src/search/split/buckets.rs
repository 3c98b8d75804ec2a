//! Deals rows into buckets of about equal size, by the top splits of a tree on a sample.

use super::Splits;
use super::splitter::Splitter;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::Executor;
use crate::search::grouping::Groups;
use crate::search::metric::Formula;
use crate::search::sample::sample_rows;

/// Far enough below 16,384, the most that three levels of a tree hold, for chance not to pass it.
/// Unit tests are small, and must still cover the buckets.
const LARGEST_MEAN: usize = if cfg!(test) { 300 } else { 11_500 };
const SAMPLED_PER_BUCKET: usize = 128;
const MOST_BUCKETS: usize = 4096;
/// A table of middling size is still dealt, so that the threads can share it.
const FEWEST_BUCKETS: usize = 8;

pub(crate) struct Buckets {
    pub(super) splits: Splits,
    /// Stretches of the rows, each gathered by bucket.
    stretches: Vec<Groups>,
}

impl Buckets {
    pub fn new<T: Element>(
        matrix: Matrix<'_, T>,
        rows: Vec<u32>,
        formula: &Formula,
        executor: &Executor,
    ) -> Result<Self> {
        let count = match rows.len() < LARGEST_MEAN / 2 {
            true => 1,
            false => rows
                .len()
                .div_ceil(LARGEST_MEAN)
                .next_power_of_two()
                .clamp(FEWEST_BUCKETS, MOST_BUCKETS),
        };
        let mut splits = Splits::new(count.ilog2());
        if count > 1 {
            let mut sample = sample_rows(&rows, count * SAMPLED_PER_BUCKET);
            splits.extend(Splitter::order(matrix, &mut sample, formula, 1, count));
        }

        let nanos = rows.len() as f64 * f64::from(2 + count.ilog2());
        let stretch =
            rows.len().div_ceil(4 * executor.threads_for(nanos)).min(64 * count.max(1024));
        let stretches = executor.map(nanos, rows.chunks(stretch), |rows| {
            let mut buckets = vec![0; rows.len()];
            let item = |at: usize| (rows[at] as usize * matrix.columns, rows[at]);
            splits.descend(&mut buckets, item, |(start, row), split| {
                let cell: f64 = matrix.values[start + split.column as usize].into();
                (cell > split.value) | ((cell >= split.value) & (row >= split.row))
            });
            let mut groups = Groups::new(&buckets, |&bucket| bucket, count)?;
            groups.positions.iter_mut().for_each(|position| *position = rows[*position as usize]);
            Ok(groups)
        })?;
        Ok(Self { splits, stretches })
    }

    pub fn sizes(&self) -> Vec<usize> {
        let size = |bucket| self.stretches.iter().map(|stretch| stretch.of(bucket).len()).sum();
        (0..self.splits.regions()).map(size).collect()
    }

    /// The rows of one bucket, in their first order.
    pub fn rows(&self, bucket: usize) -> impl Iterator<Item = u32> {
        self.stretches.iter().flat_map(move |stretch| stretch.of(bucket)).copied()
    }
}
