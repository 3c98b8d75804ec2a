//! How well a model predicts: scores, the errors to expect, and the quantiles that follow from them.

mod curve;
mod expectation;
mod missing;
mod predictions;
mod quantiles;
mod score;
mod validated;

pub use curve::Curve;
pub use expectation::Expectation;
pub(crate) use missing::Pattern;
pub use predictions::{Evaluation, HeldOut};
pub(crate) use quantiles::Quantiles;
pub use score::{Score, Scores};
