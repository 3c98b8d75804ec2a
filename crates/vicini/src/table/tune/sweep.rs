//! The validation error of many recipes, from one search.

use crate::error::Result;
use crate::predict::{Ballot, Cook, Neighbourhood, Recipe};
use crate::table::options::Task;
use crate::table::settings::Settings;
use crate::table::space::Space;
use crate::table::validation::Rule;

pub(in crate::table) struct Sweep<'a> {
    pub settings: &'a Settings,
    pub space: &'a Space,
    pub rule: Rule<'a>,
    /// The rows to predict.
    pub rows: &'a [u32],
}

impl Sweep<'_> {
    /// Each recipe's mean squared error, or for classes the share that it gets wrong.
    pub fn errors(&self, recipes: &[Recipe]) -> Result<Vec<f64>> {
        let rows = self.each_row(recipes, |(cook, ballot), query, near, target| {
            let error = |recipe| {
                let value = self.settings.decide(near, cook.weights(recipe, query, near), ballot);
                if self.settings.task == Task::Regress {
                    (value - target).powi(2)
                } else {
                    f64::from(value != target)
                }
            };
            (0..recipes.len()).map(error).collect()
        })?;
        let mut sums = vec![0.0; recipes.len()];
        for (_, errors) in &rows {
            sums.iter_mut().zip(errors).for_each(|(sum, error)| *sum += error);
        }
        Ok(sums.into_iter().map(|sum| sum / rows.len() as f64).collect())
    }

    /// The mean product of the errors of each pair of recipes, from which the squared error of any
    /// blend follows. For classes, the errors are those of the probabilities.
    pub fn products(&self, recipes: &[Recipe]) -> Result<Vec<Vec<f64>>> {
        let count = recipes.len();
        // For each row, one error after another, each for every recipe.
        let rows = self.each_row(recipes, |(cook, ballot), query, near, target| {
            let (mut errors, mut classes) = (vec![0.0; count], vec![target as usize]);
            for recipe in 0..count {
                let value = self.settings.decide(near, cook.weights(recipe, query, near), ballot);
                errors[recipe] = if self.settings.task == Task::Regress {
                    (value - target) / self.settings.farthest
                } else {
                    -1.0
                };
                for &(class, share, _) in ballot.classes.iter().filter(|(_, share, _)| *share > 0.0)
                {
                    let place =
                        classes.iter().position(|&known| known == class).unwrap_or_else(|| {
                            classes.push(class);
                            errors.resize(classes.len() * count, 0.0);
                            classes.len() - 1
                        });
                    errors[place * count + recipe] += share;
                }
            }
            errors
        })?;
        let total = rows.iter().map(|(weight, _)| weight).sum::<f64>().max(f64::MIN_POSITIVE);
        let terms: usize = rows.iter().map(|(_, errors)| errors.len()).sum();
        self.space.crew()?.map(0.3 * (terms * count) as f64, 0..count, |recipe| {
            let mut products = vec![0.0; count];
            for (weight, errors) in &rows {
                for errors in errors.chunks(count).filter(|errors| errors[recipe] != 0.0) {
                    let factor = weight / total * errors[recipe];
                    products.iter_mut().zip(errors).for_each(|(sum, error)| *sum += factor * error);
                }
            }
            Ok(products)
        })
    }

    /// The weight of each row that has any neighbours, and what `measure` makes of it and its target.
    fn each_row(
        &self,
        recipes: &[Recipe],
        measure: impl Fn(&mut (Cook<'_>, Ballot), &[f64], &Neighbourhood, f64) -> Vec<f64> + Sync,
    ) -> Result<Vec<(f64, Vec<f64>)>> {
        let Self { settings, space, rule, rows } = *self;
        let points = space.points_of(rows);
        let nanos = recipes.iter().map(|recipe| recipe.nanos(settings.features.len())).sum();
        let survey = settings.survey(space, recipes, &points, rule.left_out(rows));
        let measured =
            survey.map(nanos, settings.cooks(space, recipes)?, |state, number, query, near| {
                let row = rows[number] as usize;
                (!near.voters.is_empty()).then(|| {
                    (space.votes.weight(row), measure(state, query, near, space.votes.targets[row]))
                })
            })?;
        Ok(measured.into_iter().flatten().collect())
    }
}
