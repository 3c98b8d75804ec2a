//! Applies an ensemble to one query after another. Every aggregate comes down to a weight for each
//! neighbour, so a prediction is always a weighted sum of real targets.

use super::local::{Geometry, LocalFit};
use super::weights::Kernel;
use super::{Aggregate, Ensemble, Member, Neighbourhood, Query, Tally, Task, Ties};
use crate::statistics::extent;

/// Predicts from neighbourhoods. After each prediction it holds the weights and votes behind it.
pub struct LocalEstimator<'a> {
    /// The weights of the first neighbours. They are not normalised.
    pub weights: Vec<f64>,
    /// For classes, their probabilities.
    pub tally: Tally,
    /// How far below 0 a local fit would have taken the prediction, had it not been held there.
    pub held: f64,
    ensemble: &'a Ensemble,
    geometry: Geometry<'a>,
    /// One for each member.
    kernels: Vec<Kernel>,
    fit: LocalFit,
    /// The kernel's weights, while a local fit replaces them.
    plain: Vec<f64>,
    stacked: Vec<f64>,
}

impl<'a> LocalEstimator<'a> {
    /// `geometry` describes the training rows, for local fits.
    pub fn new(ensemble: &'a Ensemble, geometry: Geometry<'a>) -> Self {
        let kernel = |member: &Member| Kernel::new(member.k, member.weights, geometry.scales.len());
        Self {
            weights: Vec::new(),
            tally: Tally::default(),
            held: 0.0,
            ensemble,
            geometry,
            kernels: ensemble.members.iter().map(kernel).collect(),
            fit: LocalFit::default(),
            plain: Vec::new(),
            stacked: Vec::new(),
        }
    }

    /// The stacked prediction of all the members: a number, or the number of a class. NaN if the
    /// query has no neighbours.
    pub fn predict(&mut self, query: Query<'_>) -> f64 {
        self.held = 0.0;
        if self.ensemble.exact_match_decides
            && query.near.neighbours.first().is_some_and(|first| first.distance == 0.0)
        {
            let matches =
                query.near.neighbours.partition_point(|neighbour| neighbour.distance == 0.0);
            query.near.row_weights[..matches].clone_into(&mut self.weights);
            return self.decide(query.near);
        } else if self.kernels.len() == 1 {
            self.weigh(0, query);
            return self.decide(query.near);
        }
        self.stacked.clear();
        for (position, member) in self.ensemble.members.iter().enumerate() {
            self.weigh(position, query);
            let factor = member.share / self.weights.iter().sum::<f64>();
            self.stacked.resize(self.stacked.len().max(self.weights.len()), 0.0);
            let sums = self.stacked.iter_mut().zip(&self.weights);
            sums.for_each(|(sum, weight)| *sum += factor * weight);
        }
        std::mem::swap(&mut self.weights, &mut self.stacked);
        self.decide(query.near)
    }

    /// Hands `accept` each member's position and its prediction alone. Members that follow one another
    /// and differ only in their adjustment share one fit.
    pub fn each_member(&mut self, query: Query<'_>, mut accept: impl FnMut(&Self, usize, f64)) {
        let members = &self.ensemble.members;
        for (position, member) in members.iter().enumerate() {
            if position > 0
                && members[position - 1].adjustment == 0.0
                && members[position - 1].weighs_as(member)
            {
                self.adjust(position, query);
            } else {
                self.weigh(position, query);
            }
            let value = self.decide(query.near);
            accept(self, position, value);
        }
    }

    fn weigh(&mut self, position: usize, query: Query<'_>) {
        self.weigh_unadjusted(position, query);
        self.adjust(position, query);
    }

    fn adjust(&mut self, position: usize, query: Query<'_>) {
        let (Ensemble { members, drift, clamp, .. }, Self { weights, plain, geometry, .. }) =
            (self.ensemble, self);
        let Member { aggregate, adjustment, .. } = members[position];
        if adjustment > 0.0 && weights.len() > 1 {
            if let Aggregate::Mean | Aggregate::Median = aggregate {
                plain.clone_from(weights);
            }
            drift.adjust(adjustment, (geometry, query, *clamp), plain, weights);
        }
    }

    fn weigh_unadjusted(&mut self, position: usize, query: Query<'_>) {
        let Member { aggregate, regularisation, trend, .. } = self.ensemble.members[position];
        let Self { weights, geometry, fit, .. } = self;
        self.kernels[position].weigh(query.near, weights);
        match aggregate {
            _ if weights.len() < 2 => {}
            Aggregate::Mean => {}
            Aggregate::Median => keep_median(&query.near.targets, weights),
            Aggregate::Linear | Aggregate::Kriging => {
                self.plain.clone_from(weights);
                match aggregate {
                    Aggregate::Linear => fit.linear(geometry, query, regularisation, weights),
                    _ => fit.kriging(geometry, query, (regularisation, trend), weights),
                }
                if self.ensemble.task == Task::Regress {
                    self.held += self.ensemble.members[position].share * self.clamp(query);
                }
            }
        }
    }

    fn decide(&mut self, near: &Neighbourhood) -> f64 {
        if self.ensemble.task == Task::Regress {
            return near.mean_target(&self.weights);
        }
        self.tally.count(near.targets.iter().copied().zip(self.weights.iter().copied()));
        // A local fit can give a class a negative total, which counts as none.
        self.tally.votes.iter_mut().for_each(|(_, votes)| *votes = votes.max(0.0));
        self.tally.normalise();
        if self.ensemble.ties == Ties::Share {
            let most = self.tally.level_leaders();
            if self.ensemble.nearest_wins {
                self.favour_nearest(near, most);
            }
        }
        self.tally.winner()
    }

    /// Of several classes with the `most` votes, gives the nearest the least possible lead, so that
    /// the winner still has the greatest probability.
    fn favour_nearest(&mut self, near: &Neighbourhood, most: f64) {
        let rank = |class: usize| {
            let first = near.targets.iter().position(|&target| target as usize == class);
            (first.map(|first| near.ranks[first].before as u64), class)
        };
        let leaders: Vec<_> =
            self.tally.votes.iter_mut().filter(|(_, votes)| *votes == most).collect();
        if leaders.len() > 1
            && let Some((_, votes)) = leaders.into_iter().min_by_key(|(class, _)| rank(*class))
        {
            *votes = most.next_up();
        }
    }

    /// A local fit may pass its neighbours' targets only as far as they support a plane: by their
    /// range times R² / (1 - R²). Beyond that it is mixed with the plain mean. Returns how far it
    /// would still have passed 0, if it is held there.
    fn clamp(&mut self, query: Query<'_>) -> f64 {
        let (near, clamp) = (query.near, self.ensemble.clamp);
        let weighted = near.targets.iter().zip(&self.plain).filter(|&(_, &weight)| weight > 0.0);
        let (low, high) = extent(weighted.map(|(&target, _)| target));
        let fitted = near.mean_target(&self.weights);
        if (low..=high).contains(&fitted) {
            return 0.0;
        }
        let r2 = self.fit.adjusted_r2(&self.geometry, query, &self.plain).min(1.0 - 1e-9);
        let margin = ((high - low) * r2 / (1.0 - r2)).min(clamp.range);
        let plain = near.mean_target(&self.plain);
        // Just above 0, so that rounding cannot cross it.
        let least =
            if clamp.at_zero { (low - margin).max(1e-9 * plain).min(high) } else { low - margin };
        let kept =
            ((fitted.clamp(least, high + margin) - plain) / (fitted - plain)).clamp(0.0, 1.0);
        let kept = if kept.is_nan() { 0.0 } else { kept };
        let (fitted_total, plain_total): (f64, f64) =
            (self.weights.iter().sum(), self.plain.iter().sum());
        for (weight, plain) in self.weights.iter_mut().zip(&self.plain) {
            *weight = kept * *weight / fitted_total + (1.0 - kept) * plain / plain_total;
        }
        if clamp.at_zero { -fitted.max(low - margin).min(0.0) } else { 0.0 }
    }
}

/// Leaves all the weight on the median target, or half on each if it falls between two.
fn keep_median(targets: &[f64], weights: &mut [f64]) {
    let mut order: Vec<usize> = (0..weights.len()).filter(|&at| weights[at] > 0.0).collect();
    order.sort_by(|&a, &b| targets[a].total_cmp(&targets[b]));
    let half = 0.5 * weights.iter().sum::<f64>();
    let passing = |factor: f64| {
        let mut sum = 0.0;
        order.iter().copied().find(|&at| {
            sum += weights[at];
            sum >= half * factor
        })
    };
    // Either side of one half, so that rounding in the sums cannot pick a side.
    let middles = [passing(1.0 - 1e-12), passing(1.0 + 1e-12)];
    weights.fill(0.0);
    middles.into_iter().flatten().for_each(|at| weights[at] += 0.5);
}
