//! How well a model predicts: scores, the errors to expect, and the quantiles that follow from them.

mod curve;
mod evaluation;
mod expectation;
mod importance;
mod metrics;
mod outcomes;
mod predictions;
mod score;
mod segments;

pub use curve::Curve;
pub use evaluation::{Evaluation, Segment};
pub use expectation::Expectation;
pub use metrics::{ClassMetrics, ClassScore, ErrorMetrics, Metrics};
pub use predictions::HeldOut;
pub use score::{Score, Scores};
