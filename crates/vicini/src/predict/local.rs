//! Local fits. Each yields new weights for the same neighbours, which sum to 1 and may be negative,
//! so its prediction is still a weighted sum of their targets.

use fearless_simd::{Level, Simd, SimdBase, SimdFloat, dispatch, f64x8};
use fearless_simd_macros::simd;

use super::system::{System, WIDTH, dot, load};
use super::{Voter, mean_target};

/// Kriging takes time cubic in the number of sites. With more, the linear fit stands in for it.
const MOST_KRIGING_SITES: usize = 400;

/// The features of the training rows, and how they are measured.
#[derive(Clone, Copy)]
pub(crate) struct Geometry<'a> {
    /// One row after another.
    pub points: &'a [f64],
    pub scales: &'a [f64],
    pub is_category: &'a [bool],
    /// Whether gaps add up as they are, or as squares.
    pub adds_gaps: bool,
    pub level: Level,
}

impl Geometry<'_> {
    /// The signed gap from `query` to a training row, in one feature.
    #[inline(always)]
    pub fn gap(&self, row: usize, query: &[f64], feature: usize) -> f64 {
        let difference = self.points[row * query.len() + feature] - query[feature];
        self.scales[feature]
            * if self.is_category[feature] { f64::from(difference != 0.0) } else { difference }
    }
}

/// One query's neighbours, as a local fit sees them.
#[derive(Clone, Copy)]
pub(super) struct Around<'a> {
    pub geometry: Geometry<'a>,
    pub query: &'a [f64],
    pub voters: &'a [Voter],
}

/// Voters with equal features are taken together as one *site*. Values for the sites are padded with
/// zeros to whole vectors.
#[derive(Default)]
pub(super) struct LocalFit {
    /// For each voter that has weight, its position and its site.
    members: Vec<(usize, usize)>,
    /// One of each site's rows.
    rows: Vec<usize>,
    /// Each site's share of the weight.
    shares: Vec<f64>,
    /// From the query to each site, in one numeric feature after another.
    gaps: Vec<f64>,
    system: System,
    scratch: Vec<f64>,
    /// Each site's new weight.
    solution: Vec<f64>,
}

impl LocalFit {
    /// Replaces `weights` by those of a weighted ridge regression, read at the query. `ridge` is a
    /// multiple of the mean local variance.
    pub fn linear(&mut self, around: Around<'_>, ridge: f64, weights: &mut [f64]) {
        self.gather(around, weights);
        dispatch!(around.geometry.level, simd => self.solve_linear(simd, ridge));
        self.scatter(weights);
    }

    /// Replaces `weights` by those that would err least if the target were a random surface: rough
    /// at small scales, with a slope of variance `trend`, and seen through `noise`.
    pub fn kriging(&mut self, around: Around<'_>, noise: f64, trend: f64, weights: &mut [f64]) {
        self.gather(around, weights);
        dispatch!(around.geometry.level, simd => match self.rows.len() {
            ..=MOST_KRIGING_SITES => self.solve_kriging(simd, around, noise, trend),
            _ => self.solve_linear(simd, 1.0),
        });
        self.scatter(weights);
    }

    /// The share of the targets' variance that a plane explains, allowing for its free slopes.
    pub fn explained(&mut self, around: Around<'_>, weights: &[f64]) -> f64 {
        self.gather(around, weights);
        let (slopes, total) =
            ((self.gaps.len() / self.shares.len()) as f64, weights.iter().sum::<f64>());
        let effective = total * total / weights.iter().map(|weight| weight * weight).sum::<f64>();
        if effective < slopes + 2.0 {
            return 0.0;
        }
        let mean = mean_target(around.voters, weights);
        let (mut variance, mut pulls) = (0.0, vec![0.0; self.shares.len()]);
        for &(voter, site) in &self.members {
            let (deviation, share) = (around.voters[voter].target - mean, weights[voter] / total);
            variance += deviation * deviation * share;
            pulls[site] += deviation * share;
        }
        let explained =
            dispatch!(around.geometry.level, simd => self.explained_variance(simd, &pulls));
        (1.0 - (1.0 - explained / variance) * (effective - 1.0) / (effective - 1.0 - slopes))
            .max(0.0)
    }

    #[simd]
    fn explained_variance<S: Simd>(&mut self, simd: S, pulls: &[f64]) -> f64 {
        let (_, variance) = self.centre(simd);
        let mut covariances = Vec::new();
        for gaps in self.gaps.chunks(pulls.len()) {
            covariances.push(dot(simd, gaps, pulls));
        }
        dot(simd, &self.solve_covariance(simd, 1e-9 * variance, &covariances), &covariances)
    }

    fn gather(&mut self, Around { geometry, query, voters }: Around<'_>, weights: &[f64]) {
        let per_total = weights.iter().sum::<f64>().recip();
        self.members.clear();
        self.rows.clear();
        self.shares.clear();
        for (voter, share) in weights
            .iter()
            .map(|weight| weight * per_total)
            .enumerate()
            .filter(|&(_, share)| share > 1e-12)
        {
            if self.members.last().is_none_or(|&(last, _)| voters[last].site != voters[voter].site)
            {
                self.rows.push(voters[voter].row);
                self.shares.push(0.0);
            }
            self.shares[self.rows.len() - 1] += share;
            self.members.push((voter, self.rows.len() - 1));
        }
        let padded = self.rows.len().next_multiple_of(WIDTH).max(WIDTH);
        self.shares.resize(padded, 0.0);
        self.gaps.clear();
        for feature in (0..query.len()).filter(|&feature| !geometry.is_category[feature]) {
            self.gaps.extend(self.rows.iter().map(|&row| geometry.gap(row, query, feature)));
            self.gaps.resize(self.gaps.len().next_multiple_of(padded), 0.0);
        }
    }

    /// Leaves the weights as they were if the fit broke down, as it does when all sites coincide.
    fn scatter(&self, weights: &mut [f64]) {
        let solution = &self.solution[..self.rows.len()];
        let factor = (weights.iter().sum::<f64>() * solution.iter().sum::<f64>()).recip();
        if solution.iter().all(|weight| (weight * factor).is_finite()) {
            let mut members = self.members.iter().peekable();
            for (voter, weight) in weights.iter_mut().enumerate() {
                let site = members.next_if(|member| member.0 == voter);
                *weight *=
                    site.map_or(0.0, |&(_, site)| solution[site] * factor / self.shares[site]);
            }
        }
    }

    /// Moves the gaps to their weighted mean. Returns that mean, and their mean variance.
    #[inline(always)]
    fn centre<S: Simd>(&mut self, simd: S) -> (Vec<f64>, f64) {
        let (mut means, mut variance) =
            (Vec::with_capacity(self.gaps.len() / self.shares.len()), 0.0);
        for gaps in self.gaps.chunks_mut(self.shares.len()) {
            // Measured from the first, so that equal gaps leave exactly nothing.
            let first = gaps[0];
            gaps.iter_mut().for_each(|gap| *gap -= first);
            let mean = dot(simd, gaps, &self.shares);
            gaps.iter_mut().for_each(|gap| *gap -= mean);
            variance += dot(simd, weighted(&mut self.scratch, gaps, &self.shares), gaps);
            means.push(first + mean);
        }
        let features = means.len() as f64;
        (means, variance / features)
    }

    #[simd]
    fn solve_linear<S: Simd>(&mut self, simd: S, ridge: f64) {
        let (means, variance) = self.centre(simd);
        if means.len() > self.rows.len() {
            // The same fit, by a system with a row for each site instead of each feature.
            self.system.reset(self.rows.len());
            for (gaps, mean) in self.gaps.chunks_mut(self.shares.len()).zip(means) {
                gaps.iter_mut().for_each(|gap| *gap += mean);
            }
            return self.solve_for_sites(
                simd,
                if variance > 0.0 { ridge * variance } else { f64::NAN },
                1.0,
            );
        }
        let slopes = self.solve_covariance(simd, ridge * variance, &means);
        self.solution.clear();
        self.solution.resize(self.shares.len(), 1.0);
        for (gaps, slope) in self.gaps.chunks(self.shares.len()).zip(slopes) {
            self.solution.iter_mut().zip(gaps).for_each(|(weight, gap)| *weight -= slope * gap);
        }
        self.solution.iter_mut().zip(&self.shares).for_each(|(weight, share)| *weight *= share);
    }

    /// Solves `(C + ridge I) x = right`, where `C` is the covariance of the centred gaps.
    #[inline(always)]
    fn solve_covariance<S: Simd>(&mut self, simd: S, ridge: f64, right: &[f64]) -> Vec<f64> {
        self.system.reset(right.len());
        let features = self.gaps.chunks(self.shares.len()).enumerate();
        for (row, gaps) in features.clone() {
            let weighted = weighted(&mut self.scratch, gaps, &self.shares);
            for (column, others) in features.clone().skip(row) {
                *self.system.cell(row, column) = dot(simd, weighted, others);
            }
            *self.system.cell(row, row) += ridge;
        }
        let mut solution = right.to_vec();
        self.system.solve(simd, &mut solution);
        solution
    }

    /// The system is the covariance of the sites' errors as stand-ins for the query:
    /// `γ(to i) + γ(to j) - γ(i to j)`. The variogram `γ(d)` is `2 d / (d + typical distance)`.
    #[simd]
    fn solve_kriging<S: Simd>(
        &mut self,
        simd: S,
        Around { geometry, query, .. }: Around<'_>,
        noise: f64,
        trend: f64,
    ) {
        let (sites, padded) = (self.rows.len(), self.shares.len());
        // For each category, its mismatch and the query's number; and the sites' numbers.
        let (mut categories, mut numbers) = (Vec::new(), Vec::new());
        for feature in (0..query.len()).filter(|&feature| geometry.is_category[feature]) {
            categories.push((geometry.scales[feature], query[feature]));
            numbers
                .extend(self.rows.iter().map(|row| geometry.points[row * query.len() + feature]));
            numbers.resize(categories.len() * padded, 0.0);
        }
        let between = Between {
            gaps: &self.gaps,
            categories: &categories,
            numbers: &numbers,
            padded,
            adds_gaps: geometry.adds_gaps,
        };

        self.scratch.resize(padded, 0.0);
        let to_query = self.scratch.as_chunks_mut().0;
        for (vector, out) in to_query.iter_mut().enumerate() {
            between.distances(simd, None, vector).store_array(out);
        }
        let typical = dot(simd, to_query.as_flattened(), &self.shares);
        to_query
            .as_flattened_mut()
            .iter_mut()
            .for_each(|distance| *distance = 2.0 * *distance / (*distance + typical));
        self.system.reset(sites);
        for site in 0..sites {
            for (vector, out) in self.system.row(site).iter_mut().enumerate().skip(site / WIDTH) {
                let distances = between.distances(simd, Some(site), vector);
                let apart = distances * 2.0 / (distances + typical);
                (load(simd, &to_query[vector]) + to_query.as_flattened()[site] - apart)
                    .store_array(out);
            }
        }

        let mut square = 0.0;
        for gaps in self.gaps.chunks(padded) {
            square += dot(simd, weighted(&mut self.scratch, gaps, &self.shares), gaps);
        }
        self.solve_for_sites(simd, noise, if square > 0.0 { trend / square } else { 0.0 });
    }

    /// Adds a slope's and the noise's covariance to the system, and finds the weights that err least.
    #[simd]
    fn solve_for_sites<S: Simd>(&mut self, simd: S, noise: f64, trend: f64) {
        let features = self.gaps.as_chunks().0.chunks_exact(self.shares.len() / WIDTH);
        for site in 0..self.rows.len() {
            for (vector, out) in self
                .system
                .row(site)
                .iter_mut()
                .enumerate()
                .skip(site / WIDTH)
                .filter(|_| trend > 0.0)
            {
                let mut products = f64x8::splat(simd, 0.0);
                for gaps in features.clone() {
                    products += load(simd, &gaps[vector]) * gaps.as_flattened()[site];
                }
                (load(simd, out) + products * trend).store_array(out);
            }
            *self.system.cell(site, site) += noise / self.shares[site];
        }
        self.solution.clear();
        self.solution.resize(self.rows.len(), 1.0);
        self.system.solve(simd, &mut self.solution);
    }
}

/// The sites' features, for measuring between them.
struct Between<'a> {
    gaps: &'a [f64],
    categories: &'a [(f64, f64)],
    numbers: &'a [f64],
    padded: usize,
    adds_gaps: bool,
}

impl Between<'_> {
    /// From one site, or from the query, to a vector of sites.
    #[inline(always)]
    fn distances<S: Simd>(&self, simd: S, site: Option<usize>, vector: usize) -> f64x8<S> {
        let mut sum = f64x8::splat(simd, 0.0);
        for gaps in self.gaps.as_chunks().0.chunks_exact(self.padded / WIDTH) {
            let gap =
                load(simd, &gaps[vector]) - site.map_or(0.0, |site| gaps.as_flattened()[site]);
            sum += if self.adds_gaps { gap.abs() } else { gap * gap };
        }
        for (numbers, &(mismatch, query)) in
            self.numbers.as_chunks().0.chunks_exact(self.padded / WIDTH).zip(self.categories)
        {
            let differs = (load(simd, &numbers[vector])
                - site.map_or(query, |site| numbers.as_flattened()[site]))
            .abs()
            .min(1.0);
            sum += differs * if self.adds_gaps { mismatch } else { mismatch * mismatch };
        }
        if self.adds_gaps { sum } else { sum.sqrt() }
    }
}

#[inline(always)]
fn weighted<'a>(out: &'a mut Vec<f64>, gaps: &[f64], shares: &[f64]) -> &'a [f64] {
    out.resize(gaps.len(), 0.0);
    out.iter_mut().zip(gaps.iter().zip(shares)).for_each(|(out, (gap, share))| *out = gap * share);
    out
}
