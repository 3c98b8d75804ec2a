//! Predicts training rows as if they were new, which tuning and calibration both rest on.
//!
//! One [`Rule`] says which rows may inform a row. A [`Validator`] applies it to everything that is
//! learned from targets: the neighbours, the target encodings and the folds of a cross-validation.

mod blocks;
mod cross_fitting;
mod rarity;
mod rule;
mod sweep;
mod validator;

pub(crate) use blocks::{Blocks, Timeline};
pub(crate) use rarity::Rarity;
pub(crate) use rule::Rule;
pub use rule::Validation;
pub(crate) use sweep::Sweep;
pub(crate) use validator::{Fold, Validator};
