//! From neighbours to answers.

mod mean;
mod vote;
mod weights;

pub use mean::Targets;
pub use vote::Labels;
pub use weights::Weights;
