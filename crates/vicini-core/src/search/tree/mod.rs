//! The path for few effective dimensions: a k-d tree with tight boxes.
//!
//! [Splits](super::split) order the rows so that each block of 32 is a leaf, and each run of 8, 64,
//! 512... leaves in a bucket is a subtree. Further [`level`]s join the buckets in the same way. Boxes
//! are computed from the rows that end up in them, so the order affects only speed.

mod level;
mod ruler;
mod walk;

use fearless_simd::dispatch;

use self::level::{CHILDREN, Level};
use super::blocks::{BLOCK_ROWS, Blocks};
use super::collector::Collector;
use super::finder::{Batch, Finder};
use super::metric::{Formula, Sketch};
use super::plan::Path;
use super::split::{self, Splits};
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::Executor;

pub(crate) struct Tree<T> {
    leaves: Blocks<T>,
    /// From the leaves' parents up to the root.
    levels: Vec<Level<T>>,
    sketch: Option<Sketch>,
    splits: Splits,
    leaves_per_query: f64,
}

impl<T: Element> Tree<T> {
    /// `leaves_per_query` is the planner's estimate, and only decides when threads are used.
    pub fn new(
        matrix: Matrix<'_, T>,
        rows: Vec<u32>,
        formula: &Formula,
        sketch: Option<Sketch>,
        leaves_per_query: f64,
        executor: &Executor,
    ) -> Result<Self> {
        let (columns, is_sketched) = (matrix.columns, sketch.is_some());
        let (rows, mut runs, splits) = split::into_leaves(matrix, rows, formula, executor)?;
        let leaves = Blocks::new(matrix, rows, &runs, is_sketched, executor)?;
        let mut levels: Vec<Level<T>> = Vec::new();
        while levels.last().is_none_or(|level| level.len() > 1) {
            let size = if levels.is_empty() { BLOCK_ROWS } else { CHILDREN };
            runs.iter_mut().for_each(|run| *run = run.div_ceil(size));
            if runs.iter().all(|&run| run <= 1) {
                runs = vec![runs.iter().sum()];
            }
            levels.push(match levels.last() {
                None => Level::new(&runs, columns, is_sketched, executor, |leaf, column| {
                    &leaves.block(leaf)[column]
                })?,
                Some(below) => {
                    Level::new(&runs, columns, is_sketched, executor, |node, column| {
                        below.node(node, columns)[column].as_flattened()
                    })?
                }
            });
        }
        Ok(Self { leaves, levels, sketch, splits, leaves_per_query })
    }

    /// Searches as [`Finder::search`] does, and returns how many leaves that took.
    pub fn walk(&self, batch: &Batch<'_>, collectors: &mut [Collector]) -> usize {
        dispatch!(batch.executor.level(), simd => walk::walk_all(simd, self, batch, collectors))
    }
}

impl<T: Element> Finder for Tree<T> {
    fn path(&self) -> Path {
        Path::Tree
    }

    fn rows(&self) -> &[u32] {
        self.leaves.rows()
    }

    fn copy_slot(&self, slot: usize, out: &mut Vec<f64>) {
        self.leaves.copy_slot(slot, out);
    }

    fn nanos(&self, k: usize) -> f64 {
        2.0 * self.leaves_per_query * self.leaves.nanos_per_block() + 30.0 * k as f64
    }

    fn batch_size(&self) -> usize {
        walk::MOST_WALKERS
    }

    fn regions(&self) -> usize {
        self.splits.regions()
    }

    fn locate(&self, batch: &Batch<'_>, regions: &mut [u32]) {
        self.splits.locate(batch.values, self.leaves.columns(), regions);
    }

    fn search(&self, batch: &Batch<'_>, collectors: &mut [Collector]) -> Result<()> {
        self.walk(batch, collectors);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Runtime;
    use crate::search::finder::Share;
    use crate::search::goal::Goal;
    use crate::search::metric::Fold;

    #[test]
    fn a_query_far_off_in_a_constant_column_reads_few_leaves() {
        let mut random = fastrand::Rng::with_seed(0);
        let values: Vec<f64> =
            (0..20_000).flat_map(|_| [0.0, random.f64(), random.f64()]).collect();
        let (runtime, rows) = (Runtime::default(), (0..20_000).collect());
        let executor = &Executor::new(&runtime).unwrap();
        let formula = &Formula::new(Fold::EUCLIDEAN, vec![1.0; 3], 1.0).unwrap();
        let matrix = Matrix { values: &values, columns: 3 };
        let tree = Tree::new(matrix, rows, formula, None, 1.0, executor).unwrap();

        let batch = Batch { values: &[9999.0, 0.5, 0.5], formula, share: Share::ALL, executor };
        assert!(tree.walk(&batch, &mut Collector::several(&Goal::nearest(5), 1)) < 20);
    }
}
