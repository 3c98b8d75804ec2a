//! The algorithm for few effective dimensions: a k-d tree (Friedman, Bentley and Finkel, 1977),
//! with a tight bounding box for each node and 8 children to a node.
//!
//! Median [splits](super::split) order the rows so that each block of 32 is a leaf, and each run of
//! 8, 64, 512... leaves in a bucket is a subtree. Further [`level`]s join the buckets in the same
//! way. Boxes are computed from the rows that end up in them, so the order affects only speed.

mod level;
mod traverse;

use fearless_simd::dispatch;

pub(super) use self::level::{CHILDREN, Edges, TreeLevel};
use self::traverse::traverse;
use crate::error::Result;
use crate::index::split::{LeafOrder, Splits};
use crate::index::{BLOCK_ROWS, BlockScan, Blocks, BuildInput, Path, Plan, QueryBatch, RawIndex};
use crate::metric::F32Filter;
use crate::runtime::MASK_BITS;
use crate::topk::Collector;

pub(crate) struct KdTreeIndex {
    leaves: Blocks,
    /// From the leaves' parents up to the root.
    levels: Vec<TreeLevel>,
    splits: Splits,
    buckets: usize,
    /// The planner's estimate, which only decides when threads are used.
    leaves_per_query: f64,
}

impl KdTreeIndex {
    pub fn new(
        input: &BuildInput<'_>,
        rows: Vec<u32>,
        filter: Option<F32Filter>,
        leaves_per_query: f64,
    ) -> Result<Self> {
        let LeafOrder { rows, bucket_sizes: mut runs, splits } = LeafOrder::new(input, rows)?;
        let (leaves, buckets) = (Blocks::new(input, rows, &runs, filter)?, runs.len());
        let mut levels: Vec<TreeLevel> = Vec::new();
        while levels.last().is_none_or(|level| level.len() > 1) {
            let size = if levels.is_empty() { BLOCK_ROWS } else { CHILDREN };
            runs.iter_mut().for_each(|run| *run = run.div_ceil(size));
            if runs.iter().all(|&run| run <= 1) {
                runs = vec![runs.iter().sum()];
            }
            let children = levels.last().map_or(leaves.exact(), TreeLevel::nodes);
            levels.push(TreeLevel::new(input, children, &runs, leaves.filter.is_some())?);
        }
        Ok(Self { leaves, levels, splits, buckets, leaves_per_query })
    }

    /// Searches as [`RawIndex::search`] does, and returns how many leaves that read.
    #[inline(never)]
    pub fn count_leaves(
        &self,
        batch: &QueryBatch<'_>,
        collectors: &mut [Collector],
    ) -> Result<usize> {
        let scan = &mut BlockScan::new(&self.leaves, batch, collectors)?;
        Ok(dispatch!(batch.executor.level(), simd => traverse(simd, &self.levels, scan)))
    }
}

impl RawIndex for KdTreeIndex {
    fn plan(&self) -> Plan {
        Plan {
            path: Path::KdTree,
            has_f32_filter: self.leaves.filter.is_some(),
            quantisation: None,
            buckets: self.buckets,
            regions: self.splits.regions(),
            batch_size: MASK_BITS,
            nanos_per_query: 2.0 * self.leaves_per_query * self.leaves.nanos_per_block(),
            nanos_per_neighbour: 30.0,
        }
    }

    fn rows(&self) -> &[u32] {
        &self.leaves.rows
    }

    fn append_slot(&self, slot: usize, out: &mut Vec<f64>) {
        self.leaves.append_slot(slot, out);
    }

    fn locate(&self, batch: &QueryBatch<'_>, regions: &mut [u32]) {
        self.splits.locate(batch.values, batch.formula.columns(), regions);
    }

    fn search(&self, batch: &QueryBatch<'_>, collectors: &mut [Collector]) -> Result<()> {
        self.count_leaves(batch, collectors).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rows;
    use crate::metric::{Fold, Formula, Norm};
    use crate::runtime::{Executor, Runtime};
    use crate::topk::Goal;

    /// How many leaves one query reads among 20,000 rows in a unit square, whose first column is
    /// `first`.
    fn leaves_read(first: f64, query: [f64; 3], has_filter: bool) -> usize {
        let mut random = fastrand::Rng::with_seed(0);
        let values: Vec<_> = (0..20_000).map(|_| [first, random.f64(), random.f64()]).collect();
        let runtime = Runtime::default();
        let executor = &Executor::new(&runtime).unwrap();
        let formula = &Formula::new(Fold::Norm(Norm::L2), vec![1.0; 3], first.max(1.0)).unwrap();
        let input =
            BuildInput { data: Rows::from(&values), formula, hints: Default::default(), executor };
        let filter = has_filter.then(|| F32Filter::new(formula).unwrap());
        let tree = KdTreeIndex::new(&input, (0..20_000).collect(), filter, 1.0).unwrap();
        let collectors = &mut [Collector::new(&Goal::nearest(5))];
        tree.count_leaves(&QueryBatch::new(&query, formula, executor), collectors).unwrap()
    }

    #[test]
    fn a_query_far_off_in_a_constant_column_reads_few_leaves() {
        let leaves = leaves_read(0.0, [9999.0, 0.5, 0.5], false);
        assert!(leaves < 40, "{leaves} of 625");
    }

    /// Beside 1e9, `f32` cannot tell the rows apart, so the extra leaves show that the filter ran.
    #[test]
    fn a_query_drops_an_f32_filter_that_excludes_nothing() {
        let [exact, filtered] = [false, true].map(|on| leaves_read(1e9, [1e9, 0.5, 0.5], on));
        assert!(exact < 8 && (exact + 12..40).contains(&filtered), "{exact} and {filtered}");
        let [exact, filtered] = [false, true].map(|on| leaves_read(1.0, [1.0, 0.5, 0.5], on));
        assert_eq!(exact, filtered);
    }
}
