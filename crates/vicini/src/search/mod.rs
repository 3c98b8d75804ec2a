//! From rows to neighbours.
//!
//! [`metric`] defines each distance, and [`collector`] the order of neighbours. Every search path
//! ([`scan`], [`sorted`], [`tree`], [`screen`]) only *excludes* rows, by a bound that holds with
//! rounding included, and offers the rest to a collector with their reference keys. So the answer
//! depends on neither the path, the instruction set, the threads nor the batch.
//!
//! [`plan`] picks a path when an [`Index`] is built. A [`Search`] cuts the queries into slabs for
//! the threads, and [`source`] takes each slab through the path.

mod batch;
mod blocks;
mod collector;
#[cfg(test)]
mod conformance;
mod duplicates;
mod finder;
mod grouping;
mod index;
mod metric;
mod plan;
mod sample;
mod scan;
mod screen;
mod sorted;
mod source;
mod tree;

pub(crate) use batch::check_k;
pub use batch::{Neighbours, Search};
pub use collector::Neighbour;
pub(crate) use index::check_rows;
pub use index::{Index, IndexBuilder};
pub use metric::Metric;
pub use plan::Path;
