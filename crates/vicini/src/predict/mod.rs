//! From neighbours to answers.
//!
//! There are two routes. A [`Summary`] takes exactly the rows that a search gives, for the textbook
//! models. The table model ranks them into a `Neighbourhood`, where tied rows can share a place, and
//! a `Cook` weighs that by a [`Recipe`].

mod ballot;
mod cook;
mod local;
mod mean;
mod neighbourhood;
mod quantile;
mod recipe;
mod summary;
mod system;
mod vote;
mod weights;

pub(crate) use ballot::Ballot;
pub(crate) use cook::{Cook, Reach};
pub(crate) use local::Geometry;
pub use mean::{Mean, Targets};
pub(crate) use mean::{add_term, weighted_mean};
pub(crate) use neighbourhood::{Neighbourhood, Voter, mean_target};
pub use neighbourhood::{Ties, Weighting};
pub(crate) use quantile::{quantile, quantile_of_sorted};
pub use recipe::{Aggregate, Recipe};
pub use summary::Summary;
pub(crate) use system::System;
pub use vote::{Labels, Probabilities, Vote};
pub use weights::Weights;
