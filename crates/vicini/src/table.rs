//! kNN on tables as people keep them: with text, dates, missing cells and id columns.
//!
//! ```
//! use vicini::table::{Model, Options, Resources};
//! use vicini::{Cells, Column, Frame};
//!
//! let numbers = |name: &str, values: &[f64]| Column { name: name.into(), cells: Cells::Number(values.into()) };
//! let texts = |name: &str, texts: &[&str]| Column {
//!     name: name.into(),
//!     cells: Cells::Text(texts.iter().map(|&text| Some(text)).collect()),
//! };
//! let sales = Frame::new(vec![
//!     numbers("area", &[50.0, 55.0, 90.0, 95.0]),
//!     texts("district", &["north", "north", "south", "south"]),
//!     numbers("price", &[100.5, 110.5, 250.0, 260.0]),
//! ])?;
//! let options = Options { target: "price".into(), k: Some(2), ..Options::default() };
//! let model = Model::fit(&sales, &options, Resources::default())?;
//!
//! let homes = Frame::new(vec![texts("District", &["north"]), numbers("area", &[f64::NAN])])?;
//! assert_eq!(model.predict(&homes)?.values.numbers(), Some(&[105.5][..]));
//! # Ok::<(), vicini::Error>(())
//! ```
//!
//! A [`Frame`](crate::Frame) holds values whose types are known. Cells that are still text, or of
//! mixed types, go in a [`RawFrame`]: [`Table::read`] finds their types for [`Model::fit_table`], and
//! [`Model::convert`] reads queries in the same way.

pub use vicini_core::predict::{Member, Task};
pub use vicini_core::{Aggregate, Metric, Ties, Weights};
pub use vicini_model::data::{
    ClassWeights, DateOrder, Decimal, Dialect, Field, Filter, Format, Horizon, Percent, RawCell,
    RawColumn, RawFrame, RawTable, ReadOptions, Repeats, Schema, Separator, Strays, Table,
    Tolerance, Value, Vector,
};
pub use vicini_model::{
    Adjusted, ClassMetrics, ClassScore, Comparable, Curve, ErrorMetrics, Evaluation, Expectation,
    Explanation, Extras, Findings, Grid, HeldOut, Metrics, Model, Nearest, Note, Options,
    Predictions, Purpose, Resources, Score, Scores, Segment, Validation, is_model_file,
};
pub use vicini_model::{FillMethod, Filled, ImputeOptions, Imputed, Imputer};
