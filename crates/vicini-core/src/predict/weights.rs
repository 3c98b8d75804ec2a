//! How much each neighbour counts.
//!
//! The kernels follow Hechenbichler and Schliep (2004), and the rank weights Samworth (2012).

use libm::{erfc, exp, pow};

use super::neighbourhood::{Neighbourhood, Rank};
use crate::named;
use crate::query::Neighbour;

named! {
    /// How much each neighbour counts. The kernels are functions of `u`: its distance over that of
    /// the next row after the k, or of the last if there is no next.
    #[derive(Default)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum Weights as "the weighting" {
        /// All the same.
        #[default]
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

/// Writes the two weightings that need no row beyond the k. A neighbour at infinite distance gets none.
#[inline]
pub(super) fn plain_weights(neighbours: &[Neighbour], by_distance: bool, out: &mut Vec<f64>) {
    let distances = neighbours.iter().map(|neighbour| neighbour.distance);
    out.clear();
    if !by_distance {
        return out.extend(distances.map(|distance| f64::from(distance < f64::INFINITY)));
    }
    match distances.clone().fold(f64::MAX, |least, distance| distance.abs().min(least)) {
        0.0 => out.extend(distances.map(|distance| f64::from(distance == 0.0))),
        1e-100..1e100 => out.extend(distances.map(f64::recip)),
        // The same proportions, clear of overflow and underflow.
        nearest => out.extend(distances.map(|distance| nearest / distance)),
    }
}

/// Some [`Weights`], ready for one k.
#[derive(Clone, Copy)]
pub(super) struct Kernel {
    k: usize,
    weights: Weights,
    /// The Gaussian's `q`, or for rank weights the number of dimensions.
    width: f64,
}

impl Kernel {
    pub fn new(k: usize, weights: Weights, dimensions: usize) -> Self {
        if weights != Weights::Gaussian {
            return Self { k, weights, width: dimensions as f64 };
        }
        // Bisection for the normal quantile.
        let (mut low, mut high) = (0.0_f64, 10.0);
        for _ in 0..60 {
            let middle = low.midpoint(high);
            let beyond = erfc(middle / std::f64::consts::SQRT_2);
            *(if beyond > (k as f64 + 1.0).recip() { &mut low } else { &mut high }) = middle;
        }
        Self { k, weights, width: low }
    }

    /// Writes a weight for each neighbour that has a place among the k. They are not normalised.
    pub fn weigh(&self, near: &Neighbourhood, out: &mut Vec<f64>) {
        let (count, k) = (near.count_within(self.k), self.k as f64);
        let (neighbours, ranks) = (&near.neighbours[..count], &near.ranks[..count]);
        let next = near.neighbours[..near.count_within(self.k.saturating_add(1))].last();
        let bandwidth = next.map_or(0.0, |next| next.distance);
        let u = neighbours.iter().map(|neighbour| neighbour.distance / bandwidth);
        out.clear();
        match self.weights {
            Weights::Uniform => plain_weights(neighbours, false, out),
            Weights::Distance => plain_weights(neighbours, true, out),
            Weights::Triangular => out.extend(u.map(|u| 1.0 - u)),
            Weights::Epanechnikov => out.extend(u.map(|u| 1.0 - u * u)),
            Weights::Biweight => out.extend(u.map(|u| (1.0 - u * u).powi(2))),
            Weights::Triweight => out.extend(u.map(|u| (1.0 - u * u).powi(3))),
            Weights::Gaussian => out.extend(u.map(|u| exp(-0.5 * (u * self.width).powi(2)))),
            Weights::Rank => out.extend(ranks.iter().map(|&Rank { before, tied }| {
                let end = k.min(before + tied);
                (self.rank_total(end) - self.rank_total(before)) / (end - before)
            })),
        }
        // Neighbours that are all as far as the bandwidth get 0, or NaN if it is 0. They count equally.
        if !out.iter().any(|&weight| weight > 0.0) {
            out.fill(1.0);
        }
        for ((weight, rank), row_weight) in out.iter_mut().zip(ranks).zip(&near.row_weights) {
            let places = k - rank.before;
            *weight *=
                if places < rank.tied { row_weight * places / rank.tied } else { *row_weight };
        }
    }

    /// The sum of Samworth's weights over the first `places` ranks.
    fn rank_total(&self, places: f64) -> f64 {
        let (fraction, half) = (places / self.k as f64, 0.5 * self.width);
        fraction * (1.0 + half - half * pow(fraction, half.recip()))
    }
}
