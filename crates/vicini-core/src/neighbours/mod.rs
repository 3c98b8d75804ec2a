//! From queries to their [`Neighbourhood`](crate::predict::Neighbourhood)s, among rows that can be
//! added, removed or filtered out.

mod dynamic;
mod filtered;
mod pooled;
mod scan;

pub use dynamic::DynamicIndex;
pub use filtered::{Filter, FilteredSearch};
pub use scan::Measured;
