//! From a query's neighbours to its prediction.
//!
//! A [`Neighbourhood`] holds the neighbours, ranked by a rule for [`Ties`]. [`Weights`] give each a
//! weight, an [`Aggregate`] may replace those by a median's or a local fit's, and the prediction is
//! the weighted mean of their targets, or the [`Tally`] of their classes. A [`LocalEstimator`] takes
//! those steps for the members of an [`Ensemble`].
//!
//! [`fused`] is a fast path for the plain mean and vote, which keeps no neighbourhoods.

mod drift;
mod ensemble;
mod estimator;
pub mod fused;
mod ldl;
mod local;
mod neighbourhood;
mod targets;
mod vote;
mod weights;

pub use self::drift::Drift;
pub use ensemble::{Aggregate, Clamp, Ensemble, Member, Task};
pub use estimator::LocalEstimator;
pub use ldl::Ldl;
pub use local::Geometry;
pub use neighbourhood::{Neighbourhood, Query, Ties};
pub use targets::Targets;
pub use vote::Tally;
pub use weights::Weights;
