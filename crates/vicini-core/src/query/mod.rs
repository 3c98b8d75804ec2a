//! From queries to their neighbours.
//!
//! A [`Search`] cuts its queries into *chunks*, one for a thread at a time, and hands each query's
//! neighbours on as they are found. They come from a dense index, a sparse one, or precomputed
//! distances. For a dense index, a chunk is searched in *batches* of queries that read the same
//! rows.

mod batches;
#[cfg(test)]
mod conformance;
mod dense;
mod neighbours;
mod precomputed;
mod refine;
mod search;
pub mod shards;
mod source;
mod sparse;

pub use neighbours::{Neighbour, Neighbours};
pub use precomputed::precomputed_leave_one_out;
pub use search::Search;
