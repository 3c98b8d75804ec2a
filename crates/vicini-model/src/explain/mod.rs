//! How a prediction came about: the rows behind it, and its calculation step by step.

mod explanation;
mod staircase;
mod step;
mod trace;

pub use explanation::{Comparable, Explanation};
pub use staircase::step_places;
pub use step::{Measured, Step};
