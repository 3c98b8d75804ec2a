//! From neighbours to answers.

mod local;
mod mean;
mod neighbourhood;
mod recipe;
mod summary;
mod system;
mod vote;
mod weights;

pub(crate) use local::Geometry;
pub use mean::{Mean, Targets};
pub(crate) use mean::{add_term, weighted_mean};
pub(crate) use neighbourhood::{Neighbourhood, Voter};
pub use neighbourhood::{Ties, Weighting};
pub use recipe::{Aggregate, Recipe};
pub(crate) use recipe::{Ballot, Cook, Reach, mean_target};
pub use summary::Summary;
pub(crate) use system::System;
pub use vote::{Labels, Probabilities, Vote};
pub use weights::Weights;
