//! How well a model predicts: validation, scores, and the intervals that follow from them.

mod curve;
mod interval;
mod predictions;
mod score;
mod sweep;
mod validation;

pub use curve::Curve;
pub use predictions::{Evaluation, HeldOut};
pub use score::{Score, Scores};
pub(crate) use sweep::Sweep;
pub(crate) use validation::Rule;
pub use validation::Validation;
