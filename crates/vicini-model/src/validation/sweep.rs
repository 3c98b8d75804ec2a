//! The validation error of every member of an ensemble, from one search.

use vicini_core::Result;
use vicini_core::neighbours::DynamicIndex;
use vicini_core::predict::{LocalEstimator, Query, Task};
use vicini_core::runtime::Executor;

use super::rarity::Rarity;
use super::validator::Validator;
use crate::settings::Settings;

#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a> {
    pub validator: &'a Validator<'a>,
    /// Their members are the candidates.
    pub settings: &'a Settings,
    /// The validator's rows under those settings, if they have been indexed.
    pub index: Option<&'a DynamicIndex>,
    /// The validation rows.
    pub rows: &'a [u32],
}

/// From a query and its true target to its errors.
type Measure<'a> = dyn Fn(&mut LocalEstimator<'_>, Query<'_>, f64) -> Vec<f64> + Sync + 'a;

impl Sweep<'_> {
    /// Each member's mean squared error, or for classes the share that it gets wrong.
    pub fn errors(&self) -> Result<Vec<f64>> {
        let (task, count) = (self.settings.ensemble.task, self.settings.ensemble.members.len());
        let rows = self.each_row(&|_| 1.0, &|estimator, query, target| {
            let mut errors = Vec::with_capacity(count);
            estimator.each_member(query, |_, _, value| {
                errors.push(if task == Task::Regress {
                    (value - target).powi(2)
                } else {
                    f64::from(value != target)
                })
            });
            errors
        })?;
        let mut sums = vec![0.0; count];
        for (_, errors) in &rows {
            sums.iter_mut().zip(errors).for_each(|(sum, error)| *sum += error);
        }
        Ok(sums.into_iter().map(|sum| sum / rows.len() as f64).collect())
    }

    /// The Gram matrix of the members' residuals: the mean product for each pair, from which the
    /// squared error of any stacking follows. For classes, the residuals are those of the probabilities.
    ///
    /// With a `rarity`, the rows may be a stratified sample, and rare classes get their
    /// [emphasis](Rarity::emphasis), by the probabilities of the member at `pilot` if there is one.
    pub fn gram(&self, rarity: Option<&Rarity<'_>>, pilot: Option<usize>) -> Result<Vec<Vec<f64>>> {
        let importance = rarity.map(|rarity| rarity.importance(self.rows));
        let (ensemble, count) = (&self.settings.ensemble, self.settings.ensemble.members.len());
        // For each row, one residual after another, each for every member.
        let weight = |row| {
            self.validator.targets.row_weight(row) * importance.as_ref().map_or(1.0, |of| of(row))
        };
        let rows = self.each_row(&weight, &|estimator, query, target| {
            let (mut errors, mut classes) = (vec![0.0; count], vec![target as usize]);
            estimator.each_member(query, |estimator, member, value| {
                errors[member] = match value {
                    value if ensemble.task == Task::Regress => {
                        (value - target) / ensemble.clamp.range
                    }
                    _ => -1.0,
                };
                for &(class, probability) in
                    estimator.tally.votes.iter().filter(|votes| votes.1 > 0.0)
                {
                    let place =
                        classes.iter().position(|&known| known == class).unwrap_or_else(|| {
                            classes.push(class);
                            errors.resize(classes.len() * count, 0.0);
                            classes.len() - 1
                        });
                    errors[place * count + member] += probability;
                }
            });
            if let Some(rarity) = rarity {
                for (errors, &class) in errors.chunks_mut(count).zip(&classes) {
                    let pilot = pilot.map(|at| errors[at] + f64::from(class == classes[0]));
                    let factor = rarity.emphasis(class, pilot).sqrt();
                    errors.iter_mut().for_each(|error| *error *= factor);
                }
            }
            errors
        })?;
        let total = rows.iter().map(|(weight, _)| weight).sum::<f64>().max(f64::MIN_POSITIVE);
        let terms: usize = rows.iter().map(|(_, errors)| errors.len()).sum();
        Executor::new(&self.validator.resources.runtime)?.map(
            0.3 * (terms * count) as f64,
            0..count,
            |member| {
                let mut products = vec![0.0; count];
                for (weight, errors) in &rows {
                    for errors in errors.chunks(count).filter(|errors| errors[member] != 0.0) {
                        let factor = weight / total * errors[member];
                        products
                            .iter_mut()
                            .zip(errors)
                            .for_each(|(sum, error)| *sum += factor * error);
                    }
                }
                Ok(products)
            },
        )
    }

    /// The `weight` and the errors of each row that has any neighbours.
    fn each_row(
        &self,
        weight: &(dyn Fn(usize) -> f64 + Sync),
        measure: &Measure<'_>,
    ) -> Result<Vec<(f64, Vec<f64>)>> {
        let (Self { validator, settings, index, rows }, targets) = (*self, self.validator.targets);
        let measured = validator.map(settings, index, rows, &|fold| {
            fold.search.map(fold.points, &|estimator, query| {
                let row = fold.rows[query.number] as usize;
                (!query.near.neighbours.is_empty())
                    .then(|| (weight(row), measure(estimator, query, targets.values[row])))
            })
        })?;
        Ok(measured.into_iter().flatten().collect())
    }
}
