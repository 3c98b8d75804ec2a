//! From a neighbourhood to a prediction. Every recipe comes down to a weight for each neighbour.

use serde::{Deserialize, Serialize};

use super::local::{Around, Geometry, LocalFit};
use super::neighbourhood::{Kernel, Neighbourhood, Ties, Voter, Weighting};
use super::weighted_mean;
use crate::named::named;

named! {
    /// How the neighbours' targets become one prediction.
    pub enum Aggregate as "the aggregate" {
        /// Their weighted mean, or for classes their vote.
        Mean = "mean",
        /// Their weighted median.
        Median = "median",
        /// A weighted ridge regression on them, read at the query.
        Linear = "linear",
        /// Local kriging: it discounts neighbours that stand close together, and follows a slope.
        Kriging = "kriging",
    }
}

/// One way of predicting from neighbours. A tuned model may blend a few.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    /// How many neighbours.
    pub k: usize,
    /// How much each counts.
    pub weights: Weighting,
    /// How their targets are combined.
    pub aggregate: Aggregate,
    /// How strongly a local fit is drawn towards the plain mean: the ridge, or kriging's noise.
    pub damping: f64,
    /// How much slope kriging expects.
    pub trend: f64,
    /// Its share of the blend.
    pub share: f64,
}

impl Recipe {
    pub(crate) fn new(k: usize, weights: Weighting, aggregate: Aggregate) -> Self {
        let (damping, trend) = match aggregate {
            Aggregate::Mean | Aggregate::Median => (0.0, 0.0),
            Aggregate::Linear => (0.001, 0.0),
            Aggregate::Kriging => (0.01, 1.0),
        };
        Self { k, weights, aggregate, damping, trend, share: 1.0 }
    }

    /// Roughly how long it takes for one query.
    pub(crate) fn nanos(&self, features: usize) -> f64 {
        let (k, features) = (self.k as f64, features as f64);
        match self.aggregate {
            Aggregate::Mean => 3.0 * k,
            Aggregate::Median => 20.0 * k,
            Aggregate::Linear => k * features * (2.0 + 0.2 * features.min(k)),
            Aggregate::Kriging => 0.05 * k * k * (3.0 * features + k),
        }
    }
}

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

pub(crate) fn mean_target(voters: &[Voter], weights: &[f64]) -> f64 {
    weighted_mean(voters.iter().map(|voter| voter.target).zip(weights.iter().copied()))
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

/// The shares of the classes that got votes, in order of their nearest voter.
#[derive(Default)]
pub(crate) struct Ballot {
    /// The class, its share, and its nearest voter's key.
    pub classes: Vec<(usize, f64, f64)>,
}

impl Ballot {
    /// A local fit can give a class less than nothing, which counts as nothing.
    pub fn count(&mut self, voters: &[Voter], weights: &[f64]) -> &Self {
        self.classes.clear();
        for (voter, weight) in voters.iter().zip(weights) {
            match self.classes.iter_mut().find(|(class, ..)| *class == voter.target as usize) {
                Some((_, votes, _)) => *votes += weight,
                None => self.classes.push((voter.target as usize, *weight, voter.key)),
            }
        }
        let total: f64 = self.classes.iter().map(|(_, votes, _)| votes.max(0.0)).sum();
        self.classes.iter_mut().for_each(|(_, votes, _)| *votes = votes.max(0.0) / total);
        self
    }

    /// A tie goes to the class with the nearest row if ties are shared, and then to the first class.
    pub fn winner(&self, ties: Ties) -> Option<usize> {
        let most = self.classes.iter().map(|&(_, share, _)| share).fold(0.0, f64::max);
        let leaders = self.classes.iter().filter(|&&(_, share, _)| share >= most * (1.0 - 1e-12));
        let nearest = |key: f64| if ties == Ties::Share { key.to_bits() } else { 0 };
        leaders.min_by_key(|&&(class, _, key)| (nearest(key), class)).map(|&(class, ..)| class)
    }
}
