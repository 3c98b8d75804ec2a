//! What the user should hear of a model and of its queries.

mod far;
mod findings;
mod fitted;
mod leak;
mod matches;

pub(crate) use far::Extent;
pub use findings::Findings;
pub(crate) use matches::Fingerprints;
