//! Multiple imputation (Rubin 1987) of the cells that a query lacks.
//!
//! 1. [`Donors`] that are like the query in its other cells lend it theirs. Each number is moved by what
//!    a [regression](linear) expects of the difference between the two rows.
//! 2. A few weighted [`Draws`] stand for all those completed queries.
//! 3. Each draw is predicted as a complete query is, and the answers are averaged.
//!
//! Some cells, such as a latitude, belong with a row's others in ways that no slope follows. For those,
//! validation may choose another [`Method`].

mod answer;
mod draws;
mod method;

pub(crate) use answer::{for_draws, pooled};
pub(crate) use draws::Draws;
pub(crate) use method::Blanked;
