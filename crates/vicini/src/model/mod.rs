//! Fitted models: an index together with its targets and settings.

mod classifier;
mod knn;
mod regressor;
mod scale;

pub use classifier::KnnClassifier;
pub use knn::Knn;
pub use regressor::{KnnRegressor, Target};
pub use scale::Scale;
