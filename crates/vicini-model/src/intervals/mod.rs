//! A model's intervals and quantiles, and the validations that they are measured on.

mod missing;
mod quantiles;
mod validated;

pub(crate) use quantiles::Quantiles;
pub(crate) use validated::VALIDATION_ROWS;
