//! The rows around one query, and how much each counts under a given k and weighting.

use libm::{erfc, exp, pow};

use super::{Weights, weighted_mean};
use crate::named::named;

named! {
    /// What happens when several rows tie for the last places among the k.
    pub enum Ties as "the rule for ties" {
        /// They share those places equally, so the order of the rows does not matter.
        Share = "share",
        /// The lowest rows take them.
        First = "first",
    }
}

named! {
    /// How much each neighbour counts. The kernels are of `u`: its distance over that of the next
    /// row after the k, or of the last if there is no next.
    pub enum Weighting as "the weighting" {
        /// All the same.
        Uniform = "uniform" | "equal" | "rectangular",
        /// 1 / distance. If any are at distance 0, those share all the weight.
        Distance = "distance",
        /// `1 - u`.
        Triangular = "triangular",
        /// `1 - u²`.
        Epanechnikov = "epanechnikov",
        /// `(1 - u²)²`.
        Biweight = "biweight",
        /// `(1 - u²)³`.
        Triweight = "triweight",
        /// The normal density at `u q`, where a share `1 / (k + 1)` of it lies beyond `±q`.
        Gaussian = "gaussian",
        /// Samworth's weights, which depend on rank alone.
        Rank = "rank" | "optimal" | "samworth",
    }
}

/// A training row near a query, or several equal ones taken together.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Voter {
    pub row: usize,
    /// Voters with the same site have the same features.
    pub site: usize,
    /// Decides the order and the ties.
    pub key: f64,
    pub distance: f64,
    /// A number, or the number of a class.
    pub target: f64,
    /// How many rows it stands for, and their total weight.
    pub rows: f64,
    pub weight: f64,
    /// How many rows come before those that it ties with, and how many those are.
    pub before: f64,
    pub tied: f64,
}

pub(crate) fn mean_target(voters: &[Voter], weights: &[f64]) -> f64 {
    weighted_mean(voters.iter().map(|voter| voter.target).zip(weights.iter().copied()))
}

/// Voters in order of distance. It serves any k below the number of its rows, or any k at all if
/// there are no other rows.
#[derive(Default)]
pub(crate) struct Neighbourhood {
    pub voters: Vec<Voter>,
}

impl Neighbourhood {
    /// Fills in each voter's `before` and `tied`.
    pub fn rank(&mut self, ties: Ties) {
        let mut before = 0.0;
        for ring in self.voters.chunk_by_mut(|a, b| ties == Ties::Share && a.key == b.key) {
            let tied = ring.iter().map(|voter| voter.rows).sum();
            ring.iter_mut().for_each(|voter| (voter.before, voter.tied) = (before, tied));
            before += tied;
        }
    }

    /// The voters that have a place among the `k`.
    pub fn nearest(&self, k: usize) -> &[Voter] {
        &self.voters[..self.voters.partition_point(|voter| voter.before < k as f64)]
    }

    /// The distance of the next row after the `k`, or of the last if there is no next.
    pub fn edge(&self, k: usize) -> f64 {
        self.nearest(k.saturating_add(1)).last().map_or(0.0, |voter| voter.distance)
    }

    /// Writes a weight for each of [`Neighbourhood::nearest`]. They are not normalised.
    pub fn weigh(&self, kernel: &Kernel, weights: &mut Vec<f64>) {
        let (voters, edge, k) = (self.nearest(kernel.k), self.edge(kernel.k), kernel.k as f64);
        let distances = voters.iter().map(|voter| voter.distance);
        let u = distances.clone().map(|distance| distance / edge);
        weights.clear();
        match kernel.weighting {
            Weighting::Uniform => Weights::Uniform.of(distances, weights),
            Weighting::Distance => Weights::Distance.of(distances, weights),
            Weighting::Triangular => weights.extend(u.map(|u| 1.0 - u)),
            Weighting::Epanechnikov => weights.extend(u.map(|u| 1.0 - u * u)),
            Weighting::Biweight => weights.extend(u.map(|u| (1.0 - u * u).powi(2))),
            Weighting::Triweight => weights.extend(u.map(|u| (1.0 - u * u).powi(3))),
            Weighting::Gaussian => {
                weights.extend(u.map(|u| exp(-0.5 * (u * kernel.width).powi(2))))
            }
            Weighting::Rank => {
                let places = |voter: &Voter| (voter.before, k.min(voter.before + voter.tied));
                weights.extend(voters.iter().map(places).map(|(from, to)| {
                    (kernel.rank_total(to) - kernel.rank_total(from)) / (to - from)
                }));
            }
        }
        // All at the edge, or an edge at 0, whose weights are NaN.
        if !weights.iter().any(|&weight| weight > 0.0) {
            weights.fill(1.0);
        }
        for (weight, voter) in weights.iter_mut().zip(voters) {
            let places = k - voter.before;
            *weight *=
                if places < voter.tied { voter.weight * places / voter.tied } else { voter.weight };
        }
    }
}

/// A weighting, ready for one k.
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    k: usize,
    weighting: Weighting,
    /// The Gaussian's `q`, or for rank weights the number of dimensions.
    width: f64,
}

impl Kernel {
    pub fn new(k: usize, weighting: Weighting, dimensions: usize) -> Self {
        let width = match weighting {
            Weighting::Gaussian => {
                let (mut low, mut high) = (0.0_f64, 10.0);
                for _ in 0..60 {
                    let middle = low.midpoint(high);
                    let beyond = erfc(middle / std::f64::consts::SQRT_2);
                    *(if beyond > (k as f64 + 1.0).recip() { &mut low } else { &mut high }) =
                        middle;
                }
                low
            }
            _ => dimensions as f64,
        };
        Self { k, weighting, width }
    }

    /// The sum of Samworth's weights over the first `places` ranks.
    fn rank_total(&self, places: f64) -> f64 {
        let (share, half) = (places / self.k as f64, 0.5 * self.width);
        share * (1.0 + half - half * pow(share, half.recip()))
    }
}
