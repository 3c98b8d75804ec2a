//! What the user should hear of a model and of its queries.

mod far;
mod findings;
mod fitted;
mod leak;
mod matches;

pub use findings::Findings;
