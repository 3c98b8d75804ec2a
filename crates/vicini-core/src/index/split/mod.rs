//! Orders rows so that neighbours lie together, by the median splits of a k-d tree.
//!
//! As in a sample sort, splits found on a sample first scatter the rows into [`buckets`] that fit
//! the cache. The threads then order one bucket each.

mod buckets;
mod splits;
mod splitter;

pub(crate) use self::buckets::Buckets;
pub(crate) use self::splits::Splits;
pub(super) use self::splitter::order_subtree;
use crate::error::Result;
use crate::index::{BLOCK_ROWS, BuildInput};
use crate::runtime::memory::{self, take};

/// Splits are remembered down to this depth, to locate queries.
const DEEPEST: u32 = 14;

pub(crate) struct LeafOrder {
    /// The rows, in the order of a tree's leaves.
    pub rows: Vec<u32>,
    pub bucket_sizes: Vec<usize>,
    pub splits: Splits,
}

impl LeafOrder {
    pub fn new(input: &BuildInput<'_>, rows: Vec<u32>) -> Result<Self> {
        let depth = rows.len().div_ceil(BLOCK_ROWS).ilog2();
        let nanos = 3.0 * rows.len() as f64 * f64::from(depth);
        let mut ordered = memory::zeroed(rows.len())?;
        let buckets = Buckets::new(input, rows)?;
        let first_node = buckets.sizes.len();
        let mut splits = Splits::new(depth.min(DEEPEST).max(first_node.ilog2()));
        splits.0[..first_node].copy_from_slice(&buckets.splits.0);

        let mut rest = ordered.as_mut_slice();
        let jobs = buckets.sizes.iter().map(|&size| take(&mut rest, size)).enumerate();
        let found = input.executor.map(nanos, jobs, |(bucket, rows)| {
            buckets.copy_rows(bucket, rows);
            Ok(order_subtree(input, rows, first_node + bucket, splits.regions()))
        })?;
        found.iter().for_each(|found| splits.set(found));
        Ok(Self { rows: ordered, bucket_sizes: buckets.sizes, splits })
    }
}
