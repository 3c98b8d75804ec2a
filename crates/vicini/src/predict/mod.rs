//! From neighbours to answers.

mod mean;
mod summary;
mod vote;
mod weights;

pub use mean::{Mean, Targets};
pub use summary::Summary;
pub use vote::{Labels, Probabilities, Vote};
pub use weights::Weights;
