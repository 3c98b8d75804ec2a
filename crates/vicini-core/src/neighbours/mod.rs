//! From queries to their [`Neighbourhood`](crate::predict::Neighbourhood)s, among rows that can be
//! added, removed or filtered out.

mod dynamic;
mod filter;
mod filtered;
mod keyed;
mod merge;
mod planner;
mod pooled;
mod scan;
#[cfg(test)]
mod tests;
mod waste;

pub use dynamic::DynamicIndex;
pub use filter::{Condition, Filter, KeyFilter};
pub use filtered::FilteredSearch;
pub use keyed::KeyIndex;
pub use scan::Measured;

pub use crate::index::Relation;
