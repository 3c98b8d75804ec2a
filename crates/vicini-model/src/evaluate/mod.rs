//! How well a model predicts: scores, the errors to expect, and the quantiles that follow from them.

mod curve;
mod evaluation;
mod expectation;
mod metrics;
mod missing;
mod outcomes;
mod predictions;
mod quantiles;
mod score;
mod segments;
mod validated;

pub use curve::Curve;
pub use evaluation::{Evaluation, Segment};
pub use expectation::Expectation;
pub use metrics::{ClassMetrics, ClassScore, ErrorMetrics, Metrics};
pub(crate) use missing::Pattern;
pub use predictions::HeldOut;
pub(crate) use quantiles::Quantiles;
pub use score::{Score, Scores};
