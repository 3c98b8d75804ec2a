//! How a prediction came about: the rows behind it, and its calculation step by step.
//!
//! A prediction is a sum of targets under signed weights, which an [`Explanation`] lists. Its [`Grid`]
//! restates that sum as an appraiser would:
//!
//! 1. [`shapley`] splits the trend's difference between each row and the query by column. With no trend,
//!    [`terms`] measures how they differ, and [`rates`] estimates what each difference is worth there.
//! 2. [`reconcile`] moves those adjustments and the positive weights as little as it can, until the
//!    weighted mean of the adjusted targets is the prediction.

mod explanation;
mod grid;
mod rates;
mod reconcile;
mod shapley;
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
