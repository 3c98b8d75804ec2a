//! The table model: kNN on tables with text, dates, missing cells and id columns.
//!
//! Depend on the `vicini` crate, which re-exports the stable part of this one as `vicini::table`.

// Each module uses only those above it.
pub mod data;
pub mod replace;

mod cache;
mod trend;

mod features;

mod calibration;
mod tempering;

mod settings;

mod validation;

mod donors;
mod situation;
mod summaries;

mod model;

mod filtering;
mod probabilities;
mod specialist;
mod targets;

mod impute;

mod notes;

mod intervals;
mod query;

mod neighbours;
mod one_search;
mod predict;

mod evaluate;

mod edit;
mod explain;
mod format;
mod tune;

mod fit;
mod retune;

mod imputer;

pub use data::{Note, Options, Resources};
pub use evaluate::{
    ClassMetrics, ClassScore, Curve, ErrorMetrics, Evaluation, Expectation, HeldOut, Metrics,
    Score, Scores, Segment,
};
pub use explain::{Adjusted, Comparable, Explanation, Grid, Measured, Step, step_places};
pub use format::{Edition, is_model_file};
pub use imputer::{FillMethod, Filled, ImputeOptions, Imputed, Imputer};
pub use model::Model;
pub use neighbours::Nearest;
pub use notes::Findings;
pub use predict::{Extras, Predictions};
pub use query::{Converter, Purpose};
pub use validation::Validation;
