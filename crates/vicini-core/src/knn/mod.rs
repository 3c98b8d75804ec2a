//! kNN on arrays: [`Knn`] holds the settings, and fits a regressor or a classifier.

mod classifier;
mod fitted;
mod regressor;
mod scale;
mod settings;

pub use classifier::KnnClassifier;
pub use regressor::{KnnRegressor, Target};
pub use scale::{Scale, moments, scale_factors, spreads};
pub use settings::Knn;
