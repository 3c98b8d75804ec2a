//! The textbook calculation of one prediction, step by step.
//!
//! [`Model::trace`](crate::table::Model::trace) measures every row with the reference formula,
//! sorts, keeps k and averages, and tells an observer of each [`Step`] as it happens. It shares the
//! formula, the ties, the weights and the sum with ordinary prediction, and skips only the search.
//!
//! ```
//! use vicini::table::{Model, Options, Resources};
//! use vicini::trace::Step;
//! use vicini::{Cells, Column, Frame, Scale};
//!
//! let numbers = |name: &str, values: &[f64]| Column { name: name.into(), cells: Cells::Number(values.into()) };
//! let rows = Frame::new(vec![numbers("x", &[1.0, 4.0, 9.0]), numbers("y", &[10.0, 20.0, 90.0])])?;
//! let options = Options { target: "y".into(), k: Some(2), scale: Some(Scale::None), ..Options::default() };
//! let model = Model::fit(&rows, &options, Resources::default())?;
//!
//! let mut totals = Vec::new();
//! model.trace(&Frame::new(vec![numbers("x", &[3.0])])?, &mut |step| {
//!     if let Step::Added { total, .. } = step {
//!         totals.push(total);
//!     }
//! })?;
//! assert_eq!(totals, [20.0, 30.0]);
//! # Ok::<(), vicini::Error>(())
//! ```

pub use vicini_model::{Measured, Step, step_places};
