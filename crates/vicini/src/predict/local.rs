//! Local fits. Each yields new weights for the same neighbours, which sum to 1 and may be negative,
//! so its prediction is still a weighted sum of their targets.
//!
//! The loops are element by element, so every instruction set gives the same bits.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use super::Voter;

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

/// Voters with equal features are taken together as one *site*.
#[derive(Default)]
pub(super) struct LocalFit {
    /// For each voter that has weight, its position and its site.
    members: Vec<(usize, usize)>,
    /// For each site: one of its rows, and its share of the weight.
    rows: Vec<usize>,
    shares: Vec<f64>,
    /// From the query to each site, in one numeric feature after another.
    gaps: Vec<f64>,
    system: Vec<f64>,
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
        let (sites, total) = (self.rows.len(), weights.iter().sum::<f64>());
        let slopes = self.gaps.len() / sites;
        let effective = total * total / weights.iter().map(|weight| weight * weight).sum::<f64>();
        if effective < slopes as f64 + 2.0 {
            return 0.0;
        }
        let term = |voter: usize| (around.voters[voter].target, weights[voter] / total);
        let mean: f64 = (0..weights.len()).map(term).map(|(target, share)| target * share).sum();
        let (mut variance, mut pulls) = (0.0, vec![0.0; sites]);
        for &(voter, site) in &self.members {
            let (target, share) = term(voter);
            variance += (target - mean).powi(2) * share;
            pulls[site] += (target - mean) * share;
        }
        let (_, spread) = self.centre();
        let covariances: Vec<f64> = self.gaps.chunks(sites).map(|gaps| dot(gaps, &pulls)).collect();
        let explained =
            dot(&self.solve_covariance(1e-9 * spread, &covariances), &covariances) / variance;
        (1.0 - (1.0 - explained) * (effective - 1.0) / (effective - 1.0 - slopes as f64)).max(0.0)
    }

    fn gather(&mut self, Around { geometry, query, voters }: Around<'_>, weights: &[f64]) {
        let total: f64 = weights.iter().sum();
        self.members.clear();
        self.rows.clear();
        self.shares.clear();
        for (voter, &weight) in
            weights.iter().enumerate().filter(|&(_, &weight)| weight > 1e-12 * total)
        {
            if self.members.last().is_none_or(|&(last, _)| voters[last].site != voters[voter].site)
            {
                self.rows.push(voters[voter].row);
                self.shares.push(0.0);
            }
            self.shares[self.rows.len() - 1] += weight / total;
            self.members.push((voter, self.rows.len() - 1));
        }
        self.gaps.clear();
        for feature in (0..query.len()).filter(|&feature| !geometry.is_category[feature]) {
            self.gaps.extend(self.rows.iter().map(|&row| geometry.gap(row, query, feature)));
        }
    }

    /// Leaves the weights as they were if the fit broke down, as it does when all sites coincide.
    fn scatter(&self, weights: &mut [f64]) {
        let (total, sum): (f64, f64) = (weights.iter().sum(), self.solution.iter().sum());
        if self.solution.iter().all(|weight| (weight / sum).is_finite()) {
            let mut members = self.members.iter().peekable();
            for (voter, weight) in weights.iter_mut().enumerate() {
                let site = members.next_if(|member| member.0 == voter);
                *weight *= site.map_or(0.0, |&(_, site)| {
                    self.solution[site] / sum / (self.shares[site] * total)
                });
            }
        }
    }

    /// Moves the gaps to their weighted mean. Returns that mean, and their mean variance.
    #[inline(always)]
    fn centre(&mut self) -> (Vec<f64>, f64) {
        let (mut means, mut variance) = (Vec::new(), 0.0);
        for gaps in self.gaps.chunks_mut(self.rows.len()) {
            // Measured from the first, so that equal gaps leave exactly nothing.
            let first = gaps[0];
            gaps.iter_mut().for_each(|gap| *gap -= first);
            let mean = dot(gaps, &self.shares);
            gaps.iter_mut().for_each(|gap| *gap -= mean);
            variance +=
                gaps.iter().zip(&self.shares).map(|(gap, share)| gap * gap * share).sum::<f64>();
            means.push(first + mean);
        }
        let features = means.len() as f64;
        (means, variance / features)
    }

    #[simd]
    fn solve_linear<S: Simd>(&mut self, _: S, ridge: f64) {
        let sites = self.rows.len();
        let (means, variance) = self.centre();
        if means.len() > sites {
            // The same fit, by a system with a row for each site instead of each feature.
            self.start_system();
            for (gaps, mean) in self.gaps.chunks_mut(sites).zip(means) {
                gaps.iter_mut().for_each(|gap| *gap += mean);
            }
            return self
                .finish_system(if variance > 0.0 { ridge * variance } else { f64::NAN }, 1.0);
        }
        let slopes = self.solve_covariance(ridge * variance, &means);
        self.solution.clear();
        self.solution.resize(sites, 1.0);
        for (gaps, slope) in self.gaps.chunks(sites).zip(slopes) {
            add_multiple(&mut self.solution, -slope, gaps);
        }
        self.solution.iter_mut().zip(&self.shares).for_each(|(weight, share)| *weight *= share);
    }

    /// Solves `(C + ridge I) x = right`, where `C` is the covariance of the centred gaps.
    #[inline(always)]
    fn solve_covariance(&mut self, ridge: f64, right: &[f64]) -> Vec<f64> {
        let (sites, features) = (self.rows.len(), right.len());
        self.system.clear();
        self.system.resize(features * features, 0.0);
        let mut weighted = vec![0.0; sites];
        for (row, gaps) in self.gaps.chunks(sites).enumerate() {
            weighted
                .iter_mut()
                .zip(gaps.iter().zip(&self.shares))
                .for_each(|(out, (gap, share))| *out = gap * share);
            for (column, others) in self.gaps.chunks(sites).enumerate().skip(row) {
                self.system[row * features + column] = dot(&weighted, others);
            }
            self.system[row * (features + 1)] += ridge;
        }
        let mut solution = right.to_vec();
        solve(&mut self.system, &mut solution);
        solution
    }

    /// The system is the covariance of the sites' errors as stand-ins for the query:
    /// `γ(to i) + γ(to j) - γ(i to j)`, where the variogram `γ(d) = d / (d + range)`.
    #[simd]
    fn solve_kriging<S: Simd>(
        &mut self,
        _: S,
        Around { geometry, query, .. }: Around<'_>,
        noise: f64,
        trend: f64,
    ) {
        let sites = self.rows.len();
        let adds = geometry.adds_gaps && crate::tune_c!("L2", 0) == 0.0;
        let term = |gap: f64| if adds { gap.abs() } else { gap * gap };
        let finish = |sum: f64| if adds { sum } else { sum.sqrt() };
        self.start_system();
        let mut to_query = vec![0.0; sites];
        for gaps in self.gaps.chunks(sites) {
            for (site, sums) in self.system.chunks_mut(sites).enumerate() {
                let from = site / 4 * 4;
                sums[from..]
                    .iter_mut()
                    .zip(&gaps[from..])
                    .for_each(|(sum, gap)| *sum += term(gap - gaps[site]));
                to_query[site] += term(gaps[site]);
            }
        }
        for feature in (0..query.len()).filter(|&feature| geometry.is_category[feature]) {
            let numbers: Vec<f64> =
                self.rows.iter().map(|row| geometry.points[row * query.len() + feature]).collect();
            let mismatch =
                |a: f64, b: f64| if a == b { 0.0 } else { term(geometry.scales[feature]) };
            for (site, sums) in self.system.chunks_mut(sites).enumerate() {
                sums.iter_mut()
                    .zip(&numbers)
                    .for_each(|(sum, &number)| *sum += mismatch(number, numbers[site]));
                to_query[site] += mismatch(query[feature], numbers[site]);
            }
        }
        to_query.iter_mut().for_each(|sum| *sum = finish(*sum));
        let typical = dot(&to_query, &self.shares);
        let range = crate::tune_c!("RANGE", 2) * typical;
        let variogram = |distance: f64| distance / (distance + range) * (1.0 + range / typical);
        to_query.iter_mut().for_each(|distance| *distance = variogram(*distance));
        for (site, sums) in self.system.chunks_mut(sites).enumerate() {
            for (sum, other) in sums[site..].iter_mut().zip(&to_query[site..]) {
                *sum = to_query[site] + other - variogram(finish(*sum));
            }
        }
        let squares = self.gaps.chunks(sites).flat_map(|gaps| gaps.iter().zip(&self.shares));
        let square: f64 = squares.map(|(gap, share)| gap * gap * share).sum();
        self.finish_system(noise, if square > 0.0 { trend / square } else { 0.0 });
    }

    #[inline(always)]
    fn start_system(&mut self) {
        self.system.clear();
        self.system.resize(self.rows.len() * self.rows.len(), 0.0);
    }

    /// Adds a slope's and the noise's covariance, and finds the weights that err least.
    #[inline(always)]
    fn finish_system(&mut self, noise: f64, trend: f64) {
        let sites = self.rows.len();
        for (site, sums) in self.system.chunks_mut(sites).enumerate() {
            let from = site / 4 * 4;
            for gaps in self.gaps.chunks(sites).filter(|_| trend > 0.0) {
                add_multiple(&mut sums[from..], trend * gaps[site], &gaps[from..]);
            }
            sums[site] += noise / self.shares[site];
        }
        self.solution.clear();
        self.solution.resize(sites, 1.0);
        solve(&mut self.system, &mut self.solution);
    }
}

/// Solves a positive definite system, given its upper triangle, by elimination.
#[inline(always)]
fn solve(system: &mut [f64], right: &mut [f64]) {
    let size = right.len();
    for pivot in 0..size {
        let (above, below) = system.split_at_mut((pivot + 1) * size);
        let pivot_row = &above[pivot * size..];
        let per_pivot = pivot_row[pivot].recip();
        for (cells, row) in below.chunks_exact_mut(size).zip(pivot + 1..) {
            let factor = -pivot_row[row] * per_pivot;
            // Starting on a whole vector only touches the unused triangle.
            add_multiple(&mut cells[row / 4 * 4..], factor, &pivot_row[row / 4 * 4..]);
            right[row] += factor * right[pivot];
        }
    }
    for row in (0..size).rev() {
        let cells = &system[row * size..][..size];
        right[row] = (right[row] - dot(&cells[row + 1..], &right[row + 1..])) / cells[row];
    }
}

#[inline(always)]
fn add_multiple(sums: &mut [f64], factor: f64, values: &[f64]) {
    let (vectors, rest) = sums.as_chunks_mut::<4>();
    let (value_vectors, other_values) = values.as_chunks::<4>();
    for (sums, values) in vectors.iter_mut().zip(value_vectors) {
        *sums = std::array::from_fn(|lane| sums[lane] + factor * values[lane]);
    }
    rest.iter_mut().zip(other_values).for_each(|(sum, value)| *sum += factor * value);
}

/// In four interleaved sums.
#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_vectors, a_rest), (b_vectors, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a_vectors.iter().zip(b_vectors) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    a_rest
        .iter()
        .zip(b_rest)
        .fold((sums[0] + sums[1]) + (sums[2] + sums[3]), |sum, (a, b)| sum + a * b)
}
