//! The validation error at each k.

use vicini_core::predict::{Member, Task};
use vicini_core::{Aggregate, Error, Result, Weights};

use crate::Model;
use crate::intervals::VALIDATION_ROWS;
use crate::validation::Sweep;

/// The validation error of the plain weighted mean or vote, for each k from 1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// The weighting that this curve is for.
    pub weights: Weights,
    /// The RMSE, or for classes the share that were wrong. The first is for k = 1.
    pub errors: Vec<f64>,
}

impl Model {
    /// The validation error of every k up to `greatest_k`, for each of `weightings`, from one search.
    /// Large models are sampled.
    pub fn curves(&self, greatest_k: usize, weightings: &[Weights]) -> Result<Vec<Curve>> {
        let greatest_k = greatest_k.min(self.row_count() - 1);
        let of = |&weights| (1..=greatest_k).map(move |k| Member::new(k, weights, Aggregate::Mean));
        let members: Vec<Member> = weightings.iter().flat_map(of).collect();
        let losses = self.losses(members)?;
        let error = |loss: &f64| {
            if self.task() == Task::Regress { loss.sqrt() * self.error_unit() } else { *loss }
        };
        let curve = |(&weights, losses): (&Weights, &[f64])| Curve {
            weights,
            errors: losses.iter().map(error).collect(),
        };
        match losses.first() {
            Some(loss) if !loss.is_nan() => {
                Ok(weightings.iter().zip(losses.chunks(greatest_k)).map(curve).collect())
            }
            _ => Err(Error::NothingToValidate),
        }
    }

    /// The validation loss of its main member, aggregate included, at each k from 1 to `greatest_k`:
    /// the mean squared error, or for classes the share that were wrong.
    pub fn losses_by_k(&self, greatest_k: usize) -> Result<Vec<f64>> {
        let main = self.members()[0];
        let with_k = |k| {
            Member::new(k, main.weights, main.aggregate)
                .regularised(main.regularisation, main.trend)
        };
        let members: Vec<Member> = (1..=greatest_k.min(self.row_count() - 1)).map(with_k).collect();
        self.losses(members)
    }

    fn losses(&self, members: Vec<Member>) -> Result<Vec<f64>> {
        let validator = &self.own_validator();
        let rows = &validator.sample(VALIDATION_ROWS);
        if members.is_empty() || rows.is_empty() {
            return Err(Error::NothingToValidate);
        }
        let settings = &self.settings.with_members(members);
        Sweep { validator, settings, index: Some(&self.index), rows }.errors()
    }
}
