//! How a prediction came about: the rows behind it, and its calculation step by step.
//!
//! A prediction is a sum of targets under signed weights, which an [`Explanation`] lists. Its [`Grid`]
//! restates that sum as an appraiser would:
//!
//! 1. [`terms`] measures how each nearby row differs from the query.
//! 2. [`rates`] estimates what each difference is worth there.
//! 3. [`reconcile`] moves those rates and the positive weights as little as it can, until the weighted
//!    mean of the adjusted targets is the prediction.

mod explanation;
mod grid;
mod rates;
mod reconcile;
mod shares;
mod staircase;
mod step;
mod stream;
mod terms;
mod trace;

pub use explanation::{Comparable, Explanation};
pub use grid::{Adjusted, Grid};
pub use staircase::step_places;
pub use step::{Measured, Step};
