//! Local fits: weighted ridge regression (Cleveland and Devlin 1988) and ordinary kriging (Cressie
//! 1993). Each yields new weights for the same neighbours, which sum to 1 and may be negative.

use fearless_simd::{Level, Simd, SimdBase, SimdFloat, dispatch, f64x8};

use super::Query;
use super::ldl::{Ldl, WIDTH, dot, load};
use crate::rows::{Rows, with_matrix};

/// Kriging takes time cubic in the number of points. With more, the linear fit stands in for it.
const MOST_KRIGING_POINTS: usize = 400;

/// The coordinates of the training rows, and how they are measured.
#[derive(Clone, Copy)]
pub struct Geometry<'a> {
    pub(crate) points: Rows<'a>,
    /// What each coordinate's differences are multiplied by.
    pub scales: &'a [f64],
    /// Whether each is only equal or not.
    pub is_category: &'a [bool],
    /// Whether kriging measures by L1 distance, and not by L2.
    pub is_l1: bool,
    pub(crate) level: Level,
}

impl Geometry<'_> {
    /// A training row less `query` in one column, scaled. Two categories differ by 1 or 0.
    #[inline(always)]
    pub fn difference(&self, row: usize, query: &[f64], column: usize) -> f64 {
        let difference = self.value(row, column) - query[column];
        self.scales[column]
            * if self.is_category[column] { f64::from(difference != 0.0) } else { difference }
    }

    #[inline(always)]
    pub(super) fn value(&self, row: usize, column: usize) -> f64 {
        with_matrix!(self.points, matrix => matrix.value(row, column))
    }
}

/// Neighbours with equal coordinates are fitted as one point. Lists with a value for each point
/// are padded with zeros to whole vectors.
#[derive(Default)]
pub(super) struct LocalFit {
    /// For each neighbour that has weight, its position and its point.
    members: Vec<(usize, usize)>,
    /// One of each point's rows.
    rows: Vec<usize>,
    /// Each point's part of the kernel's weight.
    shares: Vec<f64>,
    /// From the query to each point, in one numeric column after another.
    offsets: Vec<f64>,
    system: Ldl,
    scratch: Vec<f64>,
    /// Each point's new weight.
    solution: Vec<f64>,
}

impl LocalFit {
    /// Replaces `weights` by those of a weighted ridge regression, read at the query. `ridge` is a
    /// multiple of the mean local variance.
    pub fn linear(&mut self, geometry: &Geometry, query: Query, ridge: f64, weights: &mut [f64]) {
        self.gather(geometry, query, weights);
        self.fit_plane(geometry.level, ridge);
        self.scatter(weights);
    }

    /// Replaces `weights` by those that would err least if the target were a random surface: rough
    /// at small scales, with a slope of variance `trend`, and seen through noise of variance `nugget`.
    pub fn kriging(
        &mut self,
        geometry: &Geometry,
        query: Query,
        (nugget, trend): (f64, f64),
        weights: &mut [f64],
    ) {
        self.gather(geometry, query, weights);
        match self.rows.len() {
            ..=MOST_KRIGING_POINTS => dispatch!(geometry.level, simd => {
                self.solve_kriging(simd, geometry, query.point, nugget, trend)
            }),
            _ => self.fit_plane(geometry.level, 1.0),
        }
        self.scatter(weights);
    }

    /// The adjusted R² of a weighted plane, with Kish's effective sample size for the row count.
    pub fn adjusted_r2(&mut self, geometry: &Geometry, query: Query, weights: &[f64]) -> f64 {
        self.gather(geometry, query, weights);
        let (slopes, total) =
            ((self.offsets.len() / self.shares.len()) as f64, weights.iter().sum::<f64>());
        let effective = total * total / weights.iter().map(|weight| weight * weight).sum::<f64>();
        if effective < slopes + 2.0 {
            return 0.0;
        }
        let mean = query.near.mean_target(weights);
        let (mut variance, mut deviations) = (0.0, vec![0.0; self.shares.len()]);
        for &(position, point) in &self.members {
            let (deviation, share) =
                (query.near.targets[position] - mean, weights[position] / total);
            variance += deviation * deviation * share;
            deviations[point] += deviation * share;
        }
        let explained =
            dispatch!(geometry.level, simd => self.explained_variance(simd, &deviations));
        (1.0 - (1.0 - explained / variance) * (effective - 1.0) / (effective - 1.0 - slopes))
            .max(0.0)
    }

    #[inline(always)]
    fn explained_variance<S: Simd>(&mut self, simd: S, deviations: &[f64]) -> f64 {
        let (_, variance) = self.centre(simd);
        let mut covariances = Vec::new();
        for offsets in self.offsets.chunks(deviations.len()) {
            covariances.push(dot(simd, offsets, deviations));
        }
        dot(simd, &self.solve_covariance(simd, 1e-9 * variance, &covariances), &covariances)
    }

    fn gather(
        &mut self,
        geometry: &Geometry,
        Query { point: query, near, .. }: Query,
        weights: &[f64],
    ) {
        let per_total = weights.iter().sum::<f64>().recip();
        self.members.clear();
        self.rows.clear();
        self.shares.clear();
        for (position, share) in weights
            .iter()
            .map(|weight| weight * per_total)
            .enumerate()
            .filter(|&(_, share)| share > 1e-12)
        {
            if self
                .members
                .last()
                .is_none_or(|&(last, _)| near.points[last] != near.points[position])
            {
                self.rows.push(near.neighbours[position].row);
                self.shares.push(0.0);
            }
            self.shares[self.rows.len() - 1] += share;
            self.members.push((position, self.rows.len() - 1));
        }
        let padded = self.rows.len().next_multiple_of(WIDTH).max(WIDTH);
        self.shares.resize(padded, 0.0);
        self.offsets.clear();
        for column in (0..query.len()).filter(|&column| !geometry.is_category[column]) {
            let (scale, origin) = (geometry.scales[column], query[column]);
            with_matrix!(geometry.points, matrix => {
                let offset = |&row: &usize| scale * (matrix.value(row, column) - origin);
                self.offsets.extend(self.rows.iter().map(offset));
            });
            self.offsets.resize(self.offsets.len().next_multiple_of(padded), 0.0);
        }
    }

    /// Leaves the weights as they were if the fit broke down, as it does when all points coincide.
    fn scatter(&self, weights: &mut [f64]) {
        let solution = &self.solution[..self.rows.len()];
        let factor = (weights.iter().sum::<f64>() * solution.iter().sum::<f64>()).recip();
        if solution.iter().all(|weight| (weight * factor).is_finite()) {
            let mut members = self.members.iter().peekable();
            for (position, weight) in weights.iter_mut().enumerate() {
                let point = members.next_if(|member| member.0 == position);
                *weight *=
                    point.map_or(0.0, |&(_, point)| solution[point] * factor / self.shares[point]);
            }
        }
    }

    /// Moves the offsets to their weighted mean. Returns that mean, and their mean variance.
    #[inline(always)]
    fn centre<S: Simd>(&mut self, simd: S) -> (Vec<f64>, f64) {
        let (mut means, mut variance) =
            (Vec::with_capacity(self.offsets.len() / self.shares.len()), 0.0);
        for offsets in self.offsets.chunks_mut(self.shares.len()) {
            // Measured from the first, so that equal offsets leave exactly nothing.
            let first = offsets[0];
            offsets.iter_mut().for_each(|offset| *offset -= first);
            let mean = dot(simd, offsets, &self.shares);
            offsets.iter_mut().for_each(|offset| *offset -= mean);
            variance += dot(simd, weighted(&mut self.scratch, offsets, &self.shares), offsets);
            means.push(first + mean);
        }
        let columns = means.len() as f64;
        (means, variance / columns)
    }

    fn fit_plane(&mut self, level: Level, ridge: f64) {
        dispatch!(level, simd => self.solve_linear(simd, ridge));
    }

    #[inline(always)]
    fn solve_linear<S: Simd>(&mut self, simd: S, ridge: f64) {
        let (means, variance) = self.centre(simd);
        if means.len() > self.rows.len() {
            // The dual form: the same fit, by a system with a row for each point, not each column.
            self.system.reset(self.rows.len());
            for (offsets, mean) in self.offsets.chunks_mut(self.shares.len()).zip(means) {
                offsets.iter_mut().for_each(|offset| *offset += mean);
            }
            return self.fit_dual(
                simd.level(),
                if variance > 0.0 { ridge * variance } else { f64::NAN },
                1.0,
            );
        }
        let slopes = self.solve_covariance(simd, ridge * variance, &means);
        self.solution.clear();
        self.solution.resize(self.shares.len(), 1.0);
        for (offsets, slope) in self.offsets.chunks(self.shares.len()).zip(slopes) {
            self.solution
                .iter_mut()
                .zip(offsets)
                .for_each(|(weight, offset)| *weight -= slope * offset);
        }
        self.solution.iter_mut().zip(&self.shares).for_each(|(weight, share)| *weight *= share);
    }

    /// Solves `(C + ridge I) x = right`, where `C` is the covariance of the centred offsets.
    #[inline(always)]
    fn solve_covariance<S: Simd>(&mut self, simd: S, ridge: f64, right: &[f64]) -> Vec<f64> {
        self.system.reset(right.len());
        let columns = self.offsets.chunks(self.shares.len()).enumerate();
        for (row, offsets) in columns.clone() {
            let weighted = weighted(&mut self.scratch, offsets, &self.shares);
            for (column, others) in columns.clone().skip(row) {
                *self.system.cell(row, column) = dot(simd, weighted, others);
            }
            *self.system.cell(row, row) += ridge;
        }
        let mut solution = right.to_vec();
        self.system.solve(simd.level(), &mut solution);
        solution
    }

    /// The system is the covariance of the points' errors as stand-ins for the query:
    /// `γ(to i) + γ(to j) - γ(i to j)`. The variogram `γ(d)` is `2 d / (d + typical distance)`.
    #[inline(always)]
    fn solve_kriging<S: Simd>(
        &mut self,
        simd: S,
        geometry: &Geometry,
        query: &[f64],
        nugget: f64,
        trend: f64,
    ) {
        let (points, padded) = (self.rows.len(), self.shares.len());
        // For each category, its mismatch and the query's number; and the points' numbers.
        let (mut categories, mut numbers) = (Vec::new(), Vec::new());
        for column in (0..query.len()).filter(|&column| geometry.is_category[column]) {
            categories.push((geometry.scales[column], query[column]));
            numbers.extend(self.rows.iter().map(|&row| geometry.value(row, column)));
            numbers.resize(categories.len() * padded, 0.0);
        }
        let coordinates = Coordinates {
            offsets: &self.offsets,
            categories: &categories,
            numbers: &numbers,
            padded,
            is_l1: geometry.is_l1,
        };

        self.scratch.resize(padded, 0.0);
        let to_query = self.scratch.as_chunks_mut().0;
        for (vector, out) in to_query.iter_mut().enumerate() {
            coordinates.distances(simd, None, vector).store_array(out);
        }
        let typical = dot(simd, to_query.as_flattened(), &self.shares);
        to_query
            .as_flattened_mut()
            .iter_mut()
            .for_each(|distance| *distance = 2.0 * *distance / (*distance + typical));
        self.system.reset(points);
        for point in 0..points {
            for (vector, out) in self.system.row(point).iter_mut().enumerate().skip(point / WIDTH) {
                let distances = coordinates.distances(simd, Some(point), vector);
                let variogram = distances * 2.0 / (distances + typical);
                (load(simd, &to_query[vector]) + to_query.as_flattened()[point] - variogram)
                    .store_array(out);
            }
        }

        let mut square = 0.0;
        for offsets in self.offsets.chunks(padded) {
            square += dot(simd, weighted(&mut self.scratch, offsets, &self.shares), offsets);
        }
        self.fit_dual(simd.level(), nugget, if square > 0.0 { trend / square } else { 0.0 });
    }

    #[inline(never)]
    fn fit_dual(&mut self, level: Level, nugget: f64, trend: f64) {
        dispatch!(level, simd => self.solve_dual(simd, nugget, trend));
    }

    /// Adds the trend's and the nugget's covariance to the system, and finds the weights that err least.
    #[inline(always)]
    fn solve_dual<S: Simd>(&mut self, simd: S, nugget: f64, trend: f64) {
        // The sums of several points run side by side, since each must wait for its last addition.
        const POINTS: usize = WIDTH / 2;
        let (points, vectors) = (self.rows.len(), self.shares.len() / WIDTH);
        let columns = self.offsets.as_chunks().0.chunks_exact(vectors);
        for first in (0..points).step_by(POINTS).filter(|_| trend > 0.0) {
            for vector in first / WIDTH..vectors {
                let mut sums = [f64x8::splat(simd, 0.0); POINTS];
                for offsets in columns.clone() {
                    let others = load(simd, &offsets[vector]);
                    let own = &offsets.as_flattened()[first..][..POINTS];
                    for at in 0..POINTS {
                        sums[at] += others * own[at];
                    }
                }
                for (point, products) in (first..points).zip(sums) {
                    let out = &mut self.system.row(point)[vector];
                    (load(simd, out) + products * trend).store_array(out);
                }
            }
        }
        for point in 0..points {
            *self.system.cell(point, point) += nugget / self.shares[point];
        }
        self.solution.clear();
        self.solution.resize(self.rows.len(), 1.0);
        self.system.solve(simd.level(), &mut self.solution);
    }
}

/// The points' coordinates, for measuring between them.
struct Coordinates<'a> {
    offsets: &'a [f64],
    categories: &'a [(f64, f64)],
    numbers: &'a [f64],
    padded: usize,
    is_l1: bool,
}

impl Coordinates<'_> {
    /// From one point, or from the query, to a vector of points.
    #[inline(always)]
    fn distances<S: Simd>(&self, simd: S, point: Option<usize>, vector: usize) -> f64x8<S> {
        let mut sum = f64x8::splat(simd, 0.0);
        for offsets in self.offsets.as_chunks().0.chunks_exact(self.padded / WIDTH) {
            let offset = load(simd, &offsets[vector])
                - point.map_or(0.0, |point| offsets.as_flattened()[point]);
            sum += if self.is_l1 { offset.abs() } else { offset * offset };
        }
        for (numbers, &(mismatch, query)) in
            self.numbers.as_chunks().0.chunks_exact(self.padded / WIDTH).zip(self.categories)
        {
            let differs = (load(simd, &numbers[vector])
                - point.map_or(query, |point| numbers.as_flattened()[point]))
            .abs()
            .min(1.0);
            sum += differs * if self.is_l1 { mismatch } else { mismatch * mismatch };
        }
        if self.is_l1 { sum } else { sum.sqrt() }
    }
}

#[inline(always)]
fn weighted<'a>(out: &'a mut Vec<f64>, offsets: &[f64], shares: &[f64]) -> &'a [f64] {
    out.resize(offsets.len(), 0.0);
    out.iter_mut()
        .zip(offsets.iter().zip(shares))
        .for_each(|(out, (offset, share))| *out = offset * share);
    out
}
