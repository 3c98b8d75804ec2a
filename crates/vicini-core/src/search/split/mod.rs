//! Orders rows so that neighbours lie together. Splits found on a sample deal the rows into
//! [`buckets`] that fit the cache, and the threads then order one bucket each.

mod buckets;
mod splitter;

pub(crate) use self::buckets::Buckets;
use self::splitter::Splitter;
use super::blocks::BLOCK_ROWS;
use super::metric::Formula;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::{Executor, memory};

/// Splits are remembered down to this depth, to locate queries.
const DEEPEST: u32 = 14;

/// Rows below `(value, row)` in this column go left.
#[derive(Clone, Copy)]
struct Split {
    column: u32,
    row: u32,
    value: f64,
}

/// The top splits as a binary heap: the root is at 1, and node `n` has children `2n` and `2n + 1`.
#[derive(Clone)]
pub(crate) struct Splits(Vec<Split>);

impl Splits {
    fn new(depth: u32) -> Self {
        Self(vec![Split { column: 0, row: 0, value: f64::INFINITY }; 1 << depth])
    }

    fn extend(&mut self, found: impl IntoIterator<Item = (usize, Split)>) {
        found.into_iter().for_each(|(node, split)| self.0[node] = split);
    }

    pub fn regions(&self) -> usize {
        self.0.len()
    }

    pub fn locate(&self, queries: &[f64], columns: usize, regions: &mut [u32]) {
        self.descend(
            regions,
            |query| query * columns,
            |start, split| queries[start + split.column as usize] >= split.value,
        );
    }

    /// Writes the region of each `item`, given whether it lies to the right of a split.
    #[inline(always)]
    fn descend<Item: Copy>(
        &self,
        regions: &mut [u32],
        item: impl Fn(usize) -> Item,
        is_right: impl Fn(Item, &Split) -> bool,
    ) {
        // Several items at a time, so that their loads overlap.
        const TOGETHER: usize = 8;
        let last = regions.len().saturating_sub(1);
        for (regions, first) in regions.chunks_mut(TOGETHER).zip((0..).step_by(TOGETHER)) {
            let items: [Item; TOGETHER] = std::array::from_fn(|at| item((first + at).min(last)));
            let mut nodes = [1; TOGETHER];
            for _ in 0..self.regions().ilog2() {
                for at in 0..TOGETHER {
                    nodes[at] =
                        2 * nodes[at] + usize::from(is_right(items[at], &self.0[nodes[at]]));
                }
            }
            for (region, node) in regions.iter_mut().zip(nodes) {
                *region = (node - self.regions()) as u32;
            }
        }
    }
}

/// The rows in the order of a tree's leaves, the size of each bucket, and the top splits.
pub(crate) fn into_leaves<T: Element>(
    matrix: Matrix<'_, T>,
    rows: Vec<u32>,
    formula: &Formula,
    executor: &Executor,
) -> Result<(Vec<u32>, Vec<usize>, Splits)> {
    let depth = rows.len().div_ceil(BLOCK_ROWS).ilog2();
    let nanos = 3.0 * rows.len() as f64 * f64::from(depth);
    let mut ordered = memory::zeroed(rows.len())?;
    let buckets = Buckets::new(matrix, rows, formula, executor)?;
    let (first_node, sizes) = (buckets.splits.regions(), buckets.sizes());
    let mut splits = Splits::new(depth.min(DEEPEST).max(first_node.ilog2()));
    splits.extend(buckets.splits.0.iter().copied().enumerate());

    let mut rest = ordered.as_mut_slice();
    let tasks = sizes.iter().map(|&size| super::take(&mut rest, size)).enumerate();
    let found = executor.map(nanos, tasks, |(bucket, rows)| {
        rows.iter_mut().zip(buckets.rows(bucket)).for_each(|(kept, row)| *kept = row);
        Ok(Splitter::order(matrix, rows, formula, first_node + bucket, splits.regions()))
    })?;
    splits.extend(found.into_iter().flatten());
    Ok((ordered, sizes, splits))
}
