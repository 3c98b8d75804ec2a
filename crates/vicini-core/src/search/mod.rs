//! From rows to neighbours.
//!
//! [`metric`] defines each distance, and [`collector`] the order of neighbours. Every search path
//! ([`scan`], [`sorted`], [`tree`], [`screen`]) only *excludes* rows, by a bound that holds with
//! rounding included, and offers the rest to a collector with their reference keys. So the answer
//! depends on neither the path, the instruction set, the threads nor the batch.
//!
//! [`plan`] picks a path when an [`Index`] is built. A [`Search`] cuts the queries into slabs for
//! the threads, and [`source`] takes each slab through the path. [`judged`] wraps that for
//! metrics that are searched by proxy; [`sparse`] and [`precomputed`] are other sources of neighbours.

mod batch;
mod blocks;
mod collector;
#[cfg(test)]
mod conformance;
mod duplicates;
mod finder;
mod goal;
mod grouping;
mod index;
mod judged;
mod metric;
mod narrowed;
mod neighbours;
mod plan;
mod precomputed;
mod queries;
mod sample;
mod scan;
mod screen;
pub mod shards;
mod sorted;
mod source;
mod sparse;
mod split;
mod tree;

pub use batch::Search;
pub(crate) use batch::take;
pub use goal::Wanted;
pub use goal::check_k;
pub(crate) use index::check_rows;
pub use index::{Index, IndexBuilder};
pub use metric::{BooleanMetric, Metric};
pub use neighbours::{Neighbour, Neighbours};
pub use plan::Path;
pub use precomputed::precomputed_leave_one_out;
pub use queries::{IntoQueries, Queries};
pub use sample::sample_rows;
pub use sparse::{SparseIndex, SparseRows};
