//! Search among sparse rows, without making them dense: an inverted index, read a term at a time.
//!
//! A reduced distance is the two rows' own *sizes*, less an *overlap* that only the columns which
//! both use contribute to ([`terms`]). The [`postings`] of the query's columns give that overlap
//! for every row at once, and rows with no overlap come in order of size.
//!
//! **Bound.** That estimate rounds differently from the reference, by at most a small multiple of
//! the two sizes. So it only picks candidates ([`searcher`]). The reference, which is the dense one
//! on the columns that either row uses, decides among them.

mod index;
mod postings;
mod searcher;
mod terms;

pub use index::SparseIndex;
pub(crate) use searcher::SparseSearcher;
