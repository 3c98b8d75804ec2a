//! Selects and orders the best rows that a search offers for one query.
//!
//! A search talks only to a *collector*. It asks for the *worst distance*, beyond which no row can
//! be a neighbour, and offers the rows within it. The collector orders them by reduced distance and
//! then by row. That is a total order, so the order in which they arrive does not matter.

mod collector;
mod counting_sort;
mod goal;
mod histogram;
mod order;
mod sorted;
mod threshold;

pub(crate) use collector::Collector;
pub(crate) use counting_sort::{Groups, equal_bins, find_starts, scatter};
pub(crate) use goal::Goal;
pub use goal::{Wanted, check_k};
pub(crate) use order::{Candidate, HasDistance, ordered_bits, sort};
pub(crate) use threshold::Threshold;
