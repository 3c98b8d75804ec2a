//! Applies recipes. Every one comes down to a weight for each neighbour.

use super::local::{Around, Geometry, LocalFit};
use super::neighbourhood::{Kernel, Neighbourhood, Voter, mean_target};
use super::recipe::{Aggregate, Recipe};

/// How far a local fit may go.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    /// The most by which it may pass its neighbours' targets.
    pub farthest: f64,
    pub stops_at_zero: bool,
}

/// Applies recipes to one neighbourhood after another.
pub(crate) struct Cook<'a> {
    geometry: Geometry<'a>,
    recipes: Vec<(Recipe, Kernel)>,
    /// `None` for classes.
    reach: Option<Reach>,
    fit: LocalFit,
    plain: Vec<f64>,
    weights: Vec<f64>,
    blend: Vec<f64>,
}

impl<'a> Cook<'a> {
    pub fn new(geometry: Geometry<'a>, recipes: &[Recipe], reach: Option<Reach>) -> Self {
        let with_kernel = |recipe: &Recipe| {
            (*recipe, Kernel::new(recipe.k, recipe.weights, geometry.scales.len()))
        };
        let recipes = recipes.iter().map(with_kernel).collect();
        Self {
            geometry,
            recipes,
            reach,
            fit: LocalFit::default(),
            plain: Vec::new(),
            weights: Vec::new(),
            blend: Vec::new(),
        }
    }

    /// The weights of the first voters under one recipe. They are not normalised.
    pub fn weights(&mut self, recipe: usize, query: &[f64], near: &Neighbourhood) -> &[f64] {
        let (Recipe { k, aggregate, damping, trend, .. }, kernel) = &self.recipes[recipe];
        let around = Around { geometry: self.geometry, query, voters: near.nearest(*k) };
        near.weigh(kernel, &mut self.weights);
        match aggregate {
            _ if around.voters.len() < 2 => {}
            Aggregate::Mean => {}
            Aggregate::Median => keep_median(around.voters, &mut self.weights),
            Aggregate::Linear | Aggregate::Kriging => {
                self.plain.clone_from(&self.weights);
                match aggregate {
                    Aggregate::Linear => self.fit.linear(around, *damping, &mut self.weights),
                    _ => self.fit.kriging(around, *damping, *trend, &mut self.weights),
                }
                self.rein_in(around);
            }
        }
        &self.weights
    }

    /// The weights under all the recipes together. They are not normalised.
    pub fn blend(&mut self, query: &[f64], near: &Neighbourhood) -> &[f64] {
        if self.recipes.len() == 1 {
            return self.weights(0, query, near);
        }
        self.blend.clear();
        for recipe in 0..self.recipes.len() {
            let total: f64 = self.weights(recipe, query, near).iter().sum();
            let factor = self.recipes[recipe].0.share / total;
            self.blend.resize(self.blend.len().max(self.weights.len()), 0.0);
            self.blend
                .iter_mut()
                .zip(&self.weights)
                .for_each(|(sum, weight)| *sum += factor * weight);
        }
        &self.blend
    }

    /// A local fit may pass its neighbours' targets only as far as they support a plane: by their
    /// range times the odds of its explained variance. Beyond that it is mixed with the plain mean.
    fn rein_in(&mut self, around: Around<'_>) {
        let Some(Reach { farthest, stops_at_zero }) = self.reach else { return };
        let targets = around.voters.iter().zip(&self.plain).filter(|&(_, &weight)| weight > 0.0);
        let (low, high) = targets.fold((f64::MAX, f64::MIN), |(low, high), (voter, _)| {
            (low.min(voter.target), high.max(voter.target))
        });
        let fitted = mean_target(around.voters, &self.weights);
        if (low..=high).contains(&fitted) {
            return;
        }
        let explained = self.fit.explained(around, &self.plain).min(1.0 - 1e-9);
        let margin = ((high - low) * explained / (1.0 - explained)).min(farthest);
        let plain = mean_target(around.voters, &self.plain);
        // Just above 0, so that rounding cannot cross it.
        let least =
            if stops_at_zero { (low - margin).max(1e-9 * plain).min(high) } else { low - margin };
        let kept =
            ((fitted.clamp(least, high + margin) - plain) / (fitted - plain)).clamp(0.0, 1.0);
        let kept = if kept.is_nan() { 0.0 } else { kept };
        let (fitted_total, plain_total): (f64, f64) =
            (self.weights.iter().sum(), self.plain.iter().sum());
        for (weight, plain) in self.weights.iter_mut().zip(&self.plain) {
            *weight = kept * *weight / fitted_total + (1.0 - kept) * plain / plain_total;
        }
    }
}

/// Leaves all the weight on the median target, or half on each if it falls between two.
fn keep_median(voters: &[Voter], weights: &mut [f64]) {
    let mut order: Vec<usize> = (0..voters.len()).filter(|&voter| weights[voter] > 0.0).collect();
    order.sort_by(|&a, &b| voters[a].target.total_cmp(&voters[b].target));
    let half = 0.5 * weights.iter().sum::<f64>();
    let passing = |share: f64| {
        let mut sum = 0.0;
        order.iter().copied().find(|&voter| {
            sum += weights[voter];
            sum >= half * share
        })
    };
    // Either side of one half, so that rounding in the sums cannot pick a side.
    let middles = [passing(1.0 - 1e-12), passing(1.0 + 1e-12)];
    weights.fill(0.0);
    middles.into_iter().flatten().for_each(|voter| weights[voter] += 0.5);
}
