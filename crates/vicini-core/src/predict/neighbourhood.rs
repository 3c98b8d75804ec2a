//! The training rows around one query.

use crate::named;
use crate::query::Neighbour;
use crate::statistics::weighted_mean;

named! {
    /// What happens when several rows tie for the last places among the k.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum Ties as "the rule for ties" {
        /// They share those places equally, so the order of the rows does not matter.
        Share = "share",
        /// The lowest rows take them.
        First = "first",
    }
}

/// The place of a tie group: the rows that share a rank. Under [`Ties::First`] each is one row.
#[derive(Clone, Copy, Debug)]
pub struct Rank {
    /// How many rows are nearer.
    pub before: f64,
    /// How many rows the group has.
    pub tied: f64,
}

/// A query's neighbours, the nearest first, with one entry for each in every list. It serves any k
/// below the number of its rows, or any k at all if there are no other rows.
///
/// One entry may stand for many equal rows. Its row weight is then their total.
#[derive(Default)]
pub struct Neighbourhood {
    /// Their rows and distances.
    pub neighbours: Vec<Neighbour>,
    /// Their targets: numbers, or the numbers of classes.
    pub targets: Vec<f64>,
    /// What their weights are multiplied by.
    pub row_weights: Vec<f64>,
    /// Their tie groups.
    pub ranks: Vec<Rank>,
    /// Equal for neighbours that lie at the same point.
    pub(super) points: Vec<usize>,
}

impl Neighbourhood {
    pub(crate) fn clear(&mut self) {
        self.neighbours.clear();
        self.targets.clear();
        self.row_weights.clear();
        self.ranks.clear();
        self.points.clear();
    }

    #[inline]
    pub(crate) fn push(&mut self, neighbour: Neighbour, point: usize, target: f64, weight: f64) {
        self.neighbours.push(neighbour);
        self.points.push(point);
        self.targets.push(target);
        self.row_weights.push(weight);
    }

    /// Makes one tie group of the entries pushed since the last, which stand for `tied` rows.
    #[inline]
    pub(crate) fn end_group(&mut self, tied: f64) {
        self.ranks.resize(self.neighbours.len(), Rank { before: self.rows(), tied });
    }

    /// How many rows its tie groups hold.
    #[inline]
    pub(crate) fn rows(&self) -> f64 {
        self.ranks.last().map_or(0.0, |last| last.before + last.tied)
    }

    /// How many entries have a place among the `k`.
    pub fn count_within(&self, k: usize) -> usize {
        self.ranks.partition_point(|rank| rank.before < k as f64)
    }

    /// The distance of the nearest row, or 0 if there is none.
    pub fn nearest_distance(&self) -> f64 {
        self.neighbours.first().map_or(0.0, |nearest| nearest.distance)
    }

    /// Of the first targets, one for each of `weights`.
    pub(super) fn mean_target(&self, weights: &[f64]) -> f64 {
        weighted_mean(self.targets.iter().copied().zip(weights.iter().copied()))
    }
}

/// One of a batch of queries, with its neighbours.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// Its position in the batch.
    pub number: usize,
    /// Its coordinates.
    pub point: &'a [f64],
    /// Empty if no row may be its neighbour.
    pub near: &'a Neighbourhood,
}
