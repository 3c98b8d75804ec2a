//! The definition of each distance.
//!
//! Searches compare *reduced distances*: distances before their final root or rescaling, which
//! order the rows in the same way and cost less. The *reference* is the one computation of a
//! reduced distance that defines the answer, bit for bit.
//!
//! Most metrics are a [`Formula`]: a fold over the columns that every algorithm evaluates directly.
//! The others are each a [`ProxiedMetric`], and are searched through a formula that bounds them
//! from below. An [`F32Filter`] is a cheaper lower bound on the commonest formulas.
//!
//! A new metric that is a fold needs a variant and a name in [`definition`], and its arithmetic in
//! [`formula`].

mod angular;
mod boolean;
mod definition;
mod f32_filter;
mod formula;
mod haversine;
mod mahalanobis;
mod minkowski;
mod proxy;
mod real;

pub(crate) use angular::cosine_distance;
pub use boolean::BooleanMetric;
pub(crate) use definition::Definition;
pub use definition::Metric;
pub(crate) use f32_filter::F32Filter;
pub(crate) use formula::{Fold, Formula, Norm};
pub(crate) use proxy::ProxiedMetric;
