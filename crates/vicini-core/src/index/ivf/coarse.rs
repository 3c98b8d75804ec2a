//! The coarse quantiser, which finds the centroid nearest to a row or a query.
//!
//! The centroids are themselves quantised, as one list around the median of the data, so the same
//! integer dot products bound the distances to all of them.

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch, f64x8};

use super::bound::{self, DotBound, LOWER, UPPER};
use super::dot::{Dots, TILE_QUERIES, TileProduct, place_in_tile};
use super::panels::{PANEL_ROWS, Panels};
use super::quantise::{Encoding, INT16_SCALE, Quantiser};
use crate::error::Result;
use crate::index::{BuildInput, Quantisation};
use crate::metric::Formula;
use crate::rows::{Matrix, Rows};
use crate::runtime::{Executor, LANES, memory, widen};

pub(super) struct Centroids {
    points: Vec<f64>,
    pub len: usize,
    /// What their own residuals are taken from.
    origin: Vec<f64>,
    panels: Panels,
    /// Padded to whole panels.
    norms: Vec<f64>,
    /// The scale of their codes, and their greatest error.
    encoding: Encoding,
}

/// Where some rows belong.
pub(super) struct Assignment {
    /// For each row, the list whose centroid is nearest as far as the codes can tell.
    pub lists: Vec<u32>,
    /// For each row, the leading bits of its residual norm. They only serve to order the rows.
    pub norms: Vec<u32>,
    /// For each list, the greatest [bisector slack](bound::bisector_slack) of its rows.
    pub slacks: Vec<f64>,
}

impl Assignment {
    pub fn norm(&self, at: usize) -> f64 {
        f64::from_bits(u64::from(self.norms[at]) << 31)
    }
}

impl Centroids {
    pub fn new(input: &BuildInput<'_>, points: Vec<f64>, origin: &[f64]) -> Result<Self> {
        let (columns, len) = (origin.len(), points.len() / origin.len());
        let mut panels = Panels::zeroed(Quantisation::Int16, len.div_ceil(PANEL_ROWS), columns)?;
        let mut norms = vec![0.0; len.next_multiple_of(PANEL_ROWS)];
        let mut quantiser = Quantiser::new(Quantisation::Int16, input.formula, input.executor);
        let mut encoding = Encoding::default();
        let outputs = panels.chunks_mut(1).zip(norms.chunks_mut(PANEL_ROWS));
        for (values, (panel, norms)) in points.chunks(PANEL_ROWS * columns).zip(outputs) {
            let points = Matrix { values, columns }.erase();
            encoding = encoding.merge(quantiser.fill_panel(points, origin, panel, norms));
        }
        Ok(Self { points, len, origin: origin.to_vec(), panels, norms, encoding })
    }

    /// Their number, rounded up to whole panels.
    pub fn padded_len(&self) -> usize {
        self.norms.len()
    }

    #[inline(always)]
    pub fn point(&self, list: usize) -> &[f64] {
        &self.points[list * self.origin.len()..][..self.origin.len()]
    }

    pub fn assign(&self, input: &BuildInput<'_>, rows: &[u32]) -> Result<Assignment> {
        let BuildInput { data, formula, executor, .. } = *input;
        let nanos_per_row = (self.len + 64) as f64 * (0.4 + 0.015 * self.origin.len() as f64);
        let per_job = (rows.len() / 256).max(96).next_multiple_of(TILE_QUERIES);
        let (mut lists, mut norms) = (memory::zeroed(rows.len())?, memory::zeroed(rows.len())?);
        let jobs =
            rows.chunks(per_job).zip(lists.chunks_mut(per_job).zip(norms.chunks_mut(per_job)));
        let each = executor.map(rows.len() as f64 * nanos_per_row, jobs, |(rows, out)| {
            let mut coarse = CoarseQuantiser::new(self, formula, executor);
            Ok(dispatch!(executor.level(), simd => coarse.assign(simd, data, rows, out)))
        })?;
        let greatest = |list: usize| each.iter().map(|slacks| slacks[list]).fold(0.0, f64::max);
        Ok(Assignment { lists, norms, slacks: (0..self.padded_len()).map(greatest).collect() })
    }

    /// At least the distance between each pair of centroids, in rows of [`Centroids::padded_len`].
    pub fn separations(&self, input: &BuildInput<'_>) -> Vec<f64> {
        let mut coarse = CoarseQuantiser::new(self, input.formula, input.executor);
        let mut bounds = coarse.bounds(UPPER, &self.points);
        bounds.iter_mut().for_each(|bound| *bound = bound.sqrt());
        bounds
    }
}

/// Scratch space for comparing points with every centroid.
pub(super) struct CoarseQuantiser<'a> {
    centroids: &'a Centroids,
    quantiser: Quantiser<'a>,
    tile: Vec<[i32; TILE_QUERIES]>,
    dots: Vec<Dots>,
}

impl<'a> CoarseQuantiser<'a> {
    pub fn new(centroids: &'a Centroids, formula: &'a Formula, executor: &Executor) -> Self {
        let tile = vec![[0; TILE_QUERIES]; Quantisation::Int16.steps(formula.columns())];
        let dots = vec![Dots::default(); centroids.padded_len() / PANEL_ROWS];
        let quantiser = Quantiser::new(Quantisation::Int16, formula, executor);
        Self { centroids, quantiser, tile, dots }
    }

    /// For each of `points`, a row of bounds from one `side` on its reduced distances to the
    /// centroids. The padding is infinite.
    pub fn bounds(&mut self, side: f64, points: &[f64]) -> Vec<f64> {
        let (columns, width) = (self.centroids.origin.len(), self.centroids.padded_len());
        let mut bounds = vec![0.0; points.len() / columns * width];
        let tiles = points.chunks(TILE_QUERIES * columns);
        for (values, out) in tiles.zip(bounds.chunks_mut(TILE_QUERIES * width)) {
            let points = Matrix { values, columns }.erase();
            self.bound(side, points, &[0, 1, 2, 3, 4, 5][..points.len()], out);
        }
        bounds
    }

    /// The position of the least of a row of `bounds`, unless all are infinite.
    #[inline(never)]
    pub fn nearest(&self, bounds: &[f64]) -> Option<usize> {
        dispatch!(self.quantiser.level, simd => argmin(simd, bounds))
    }

    /// Fills in part of an [`Assignment`], and returns its slacks.
    #[inline(always)]
    fn assign<S: Simd>(
        &mut self,
        simd: S,
        data: Rows,
        rows: &[u32],
        (lists, norms): (&mut [u32], &mut [u32]),
    ) -> Vec<f64> {
        let (width, has_choice) = (self.centroids.padded_len(), self.centroids.len > 1);
        let (mut bounds, mut slacks) = (vec![0.0; TILE_QUERIES * width], vec![0.0_f64; width]);
        let (rounding, mut at) = (bound::rounding(data.columns()), 0);
        for rows in rows.chunks(TILE_QUERIES) {
            if has_choice {
                self.bound(LOWER, data, rows, &mut bounds);
            }
            for (lane, &row) in rows.iter().enumerate() {
                let bounds = &bounds[lane * width..][..width];
                let list = if has_choice { argmin(simd, bounds).unwrap_or(0) } else { 0 };
                let (point, centroid) = (data.row(row as usize), self.centroids.point(list));
                let norm = self.quantiser.set_residual(simd, point, centroid);
                (lists[at], norms[at]) = (list as u32, (norm.to_bits() >> 31) as u32);
                slacks[list] =
                    slacks[list].max(bound::bisector_slack(norm, bounds[list], rounding));
                at += 1;
            }
        }
        slacks
    }

    /// [`CoarseQuantiser::bounds`], for one tile of the rows of `data`.
    #[inline(never)]
    fn bound(&mut self, side: f64, data: Rows<'_>, rows: &[u32], out: &mut [f64]) {
        dispatch!(self.quantiser.level, simd => self.bound_with(simd, side, data, rows, out));
    }

    #[inline(always)]
    fn bound_with<S: Simd>(
        &mut self,
        simd: S,
        side: f64,
        data: Rows,
        rows: &[u32],
        out: &mut [f64],
    ) {
        let Self { centroids, quantiser, tile, dots } = self;
        let (width, rounding) = (centroids.padded_len(), bound::rounding(data.columns()));
        let mut bounds = [DotBound::default(); TILE_QUERIES];
        let bounds = &mut bounds[..rows.len()];
        for (lane, bound) in bounds.iter_mut().enumerate() {
            quantiser.set_residual(simd, data.row(rows[lane] as usize), &centroids.origin);
            let encoding = quantiser.round(simd, INT16_SCALE);
            place_in_tile(tile, lane, &quantiser.pairs);
            *bound = DotBound::new(Quantisation::Int16, encoding, centroids.encoding, rounding);
        }
        let (panels, queries) = (&centroids.panels, rows.len());
        TileProduct { panels, first: 0, tile, queries }.run(simd.level(), dots);
        for (lane, &bound) in bounds.iter().enumerate() {
            let out = &mut out[lane * width..][..width];
            for (panel, out) in out.as_chunks_mut::<PANEL_ROWS>().0.iter_mut().enumerate() {
                let norms: [f64; PANEL_ROWS] = centroids.norms.as_chunks().0[panel];
                let dots = dots[panel].0[lane];
                for list in 0..PANEL_ROWS {
                    out[list] = bound.on_side(side, norms[list], dots[list].into());
                }
            }
            out[centroids.len..].fill(f64::INFINITY);
        }
    }
}

/// `values` are whole panels.
#[inline(always)]
fn argmin<S: Simd>(simd: S, values: &[f64]) -> Option<usize> {
    let (vectors, mut least) = (values.as_chunks().0, f64x8::splat(simd, f64::MAX));
    for vector in vectors {
        least = least.min(widen(simd, vector));
    }
    let least = least.reduce_min();
    for (panel, vectors) in vectors.as_chunks::<{ PANEL_ROWS / LANES }>().0.iter().enumerate() {
        let mut equal = 0;
        for (at, vector) in vectors.iter().enumerate() {
            equal |= widen(simd, vector).simd_eq(least).to_bitmask() << (at * LANES);
        }
        if equal != 0 {
            return Some(panel * PANEL_ROWS + equal.trailing_zeros() as usize);
        }
    }
    None
}
