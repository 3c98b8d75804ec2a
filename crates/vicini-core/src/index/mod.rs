//! From training rows to an index on them.
//!
//! There are four algorithms for dense rows, each a [`RawIndex`]: [`brute`], [`sorted`], [`kdtree`]
//! and [`ivf`]. Each only *excludes* rows, by a lower bound that holds with rounding included, and
//! offers the rest to a collector with their reference distances. So the answer depends on neither
//! the algorithm, the instruction set, the threads nor the batch.
//!
//! The [`planner`] picks an algorithm. An [`Index`] wraps it with what all four share: the metric,
//! the removal of [`duplicates`], and the rows of a [`proxied`] metric. [`sparse`] rows have an
//! index of their own, and so have rows with [`keyed`] filters.

mod block_scan;
mod blocks;
mod brute;
mod builder;
mod construct;
mod dense;
mod duplicates;
mod ivf;
mod kdtree;
mod keyed;
mod plan;
mod planner;
mod proxied;
mod raw;
#[cfg(feature = "serde")]
mod serialise;
mod sorted;
mod sparse;
mod split;

use block_scan::BlockScan;
pub(crate) use blocks::BLOCK_ROWS;
use blocks::{Blocks, cut_runs, to_f32};
pub use builder::IndexBuilder;
pub(crate) use construct::check_rows;
pub use dense::Index;
pub(crate) use duplicates::Duplicates;
pub use keyed::Relation;
pub(crate) use keyed::{
    Hit, KeyBlock, KeyedQuery, KeyedRows, KeyedSearcher, KeyedTree, passing_rows,
};
pub use plan::Path;
#[cfg(test)]
pub(crate) use plan::PlannerHints;
pub(crate) use plan::{Plan, Quantisation};
pub(crate) use proxied::ProxiedRows;
pub(crate) use raw::{BuildInput, QueryBatch, RawIndex, RowPart};
pub use sparse::SparseIndex;
pub(crate) use sparse::SparseSearcher;
