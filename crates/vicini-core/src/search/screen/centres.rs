//! The centres that rows are gathered around. Any centres give exact answers; good ones let a
//! query skip most rows.

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch, f64x8};
use fearless_simd_macros::simd;

use super::bound::{self, Bound, Encoding};
use super::code::{Code, Encoder};
use super::kernel::{self, Dots, TILE_QUERIES, place_in_tile};
use super::panels::{PANEL_ROWS, Panels, place_in_panel};
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::Executor;
use crate::search::blocks::{LANES, widen};
use crate::search::sample::sample_rows;

/// With fewer rows, cells pay only for a remote group. Unit tests are small, and must still cover
/// the cells.
pub(crate) const FEWEST_FOR_CELLS: usize = if cfg!(test) { 16 } else { 6000 };
/// Every row is compared with every centre, which must cost less than a few hundred queries.
const MOST_CENTRES: usize = 128;
const SAMPLED_PER_CENTRE: usize = 16;
const REFINEMENTS: usize = 2;
/// Cells pay when they bring rows this much closer to a centre than the middle of the data is.
const GATHERED: f64 = 0.6;
/// They also pay if a sixteenth of the rows come this much closer. Seen from the middle, the rows of
/// such a remote group all point one way, and their codes cannot tell them apart.
const REMOTE: f64 = 0.45;

/// The centres are themselves screened, as seen from the middle of the data.
pub(super) struct Centres {
    points: Vec<f64>,
    middle: Vec<f64>,
    panels: Panels,
    /// Padded to whole panels.
    lengths: Vec<f64>,
    /// The stretch of the centres' codes, and their greatest error.
    encoding: Encoding,
}

impl Centres {
    /// Places centres by k-means on a sample, or just one if the rows do not gather around them.
    pub fn choose<T: Element>(
        matrix: Matrix<'_, T>,
        rows: &[u32],
        scales: &[f64],
        executor: &Executor,
    ) -> Result<Self> {
        let middle = median_row(matrix, &sample_rows(rows, 31));
        let alone = Self::new(middle.clone(), &middle, scales, executor)?;
        if rows.len() < FEWEST_FOR_CELLS / 2 {
            return Ok(alone);
        }
        // Judge on other rows: centres always lie near the sample that placed them.
        let others = sample_rows(rows, 127);
        let (from_middle, _) = alone.assign(matrix, &others, scales, executor)?;
        let shrinkages = |centres: &Self| -> Result<Vec<f64>> {
            let (homes, _) = centres.assign(matrix, &others, scales, executor)?;
            Ok(homes
                .iter()
                .zip(&from_middle)
                .map(|(new, old)| new.length() / old.length())
                .collect())
        };
        let has_remote_group = |shrinkages: &[f64]| {
            // A row that is itself a centre says nothing.
            let is_remote = |shrinkage: &&f64| (1e-15..REMOTE).contains(*shrinkage);
            shrinkages.iter().filter(is_remote).count() > shrinkages.len() / 16
        };

        let count = (rows.len().isqrt() / 2).clamp(1, MOST_CENTRES).next_multiple_of(PANEL_ROWS);
        let sample = sample_rows(rows, count * SAMPLED_PER_CENTRE);
        let mut points = Vec::new();
        matrix.gather(sample_rows(&sample, count).into_iter().map(|row| row as usize), &mut points);
        let mut centres = Self::new(points, &middle, scales, executor)?;
        if rows.len() < FEWEST_FOR_CELLS && !has_remote_group(&shrinkages(&centres)?) {
            return Ok(alone);
        }
        for _ in 0..REFINEMENTS {
            let (homes, _) = centres.assign(matrix, &sample, scales, executor)?;
            centres = Self::new(
                means(matrix, &sample, &homes, centres.len()),
                &middle,
                scales,
                executor,
            )?;
        }
        let mut shrinkages = shrinkages(&centres)?;
        let cells_pay = has_remote_group(&shrinkages) || median(&mut shrinkages) < GATHERED;
        Ok(if cells_pay { centres.chained(scales, executor)? } else { alone })
    }

    /// Renumbers the centres so that each is near the last. Queries are batched by that number.
    fn chained(&self, scales: &[f64], executor: &Executor) -> Result<Self> {
        let separations = dispatch!(executor.level(), simd => self.separations(simd, scales));
        let (mut left, mut points): (Vec<usize>, _) = ((0..self.len()).collect(), Vec::new());
        let mut last = 0;
        while let Some(next) = (0..left.len())
            .min_by_key(|&at| separations[last * self.padded_len() + left[at]].to_bits())
        {
            last = left.swap_remove(next);
            points.extend_from_slice(self.point(last));
        }
        Self::new(points, &self.middle, scales, executor)
    }

    fn new(points: Vec<f64>, middle: &[f64], scales: &[f64], executor: &Executor) -> Result<Self> {
        let panels = (points.len() / middle.len()).div_ceil(PANEL_ROWS);
        let mut centres = Self {
            points,
            middle: middle.to_vec(),
            panels: Panels::zeroed(Code::Word, panels, middle.len())?,
            lengths: vec![0.0; panels * PANEL_ROWS],
            encoding: Encoding::default(),
        };
        dispatch!(executor.level(), simd => encode(simd, &mut centres, scales));
        Ok(centres)
    }

    pub fn len(&self) -> usize {
        self.points.len() / self.middle.len()
    }

    /// [`Centres::len`], rounded up to whole panels.
    pub fn padded_len(&self) -> usize {
        self.lengths.len()
    }

    #[inline(always)]
    pub fn point(&self, centre: usize) -> &[f64] {
        &self.points[centre * self.middle.len()..][..self.middle.len()]
    }

    /// Roughly how long it takes to compare one row with every centre.
    pub fn nanos(&self) -> f64 {
        (self.len() + 64) as f64 * (0.4 + 0.015 * self.middle.len() as f64)
    }

    /// The centre nearest to each of `rows`, as far as the codes can tell, and each centre's
    /// overhang: the most by which one of its rows may be nearer, in key, to another centre.
    pub fn assign<T: Element>(
        &self,
        matrix: Matrix<'_, T>,
        rows: &[u32],
        scales: &[f64],
        executor: &Executor,
    ) -> Result<(Vec<Home>, Vec<f64>)> {
        let rows_per_task = (rows.len() / 256).max(96).next_multiple_of(TILE_QUERIES);
        let mut homes = crate::runtime::memory::zeroed(rows.len())?;
        let tasks = rows.chunks(rows_per_task).zip(homes.chunks_mut(rows_per_task));
        let parts = executor.map(rows.len() as f64 * self.nanos(), tasks, |(rows, homes)| {
            Ok(dispatch!(executor.level(), simd => assign(simd, self, matrix, rows, scales, homes)))
        })?;
        let greatest = |centre: usize| parts.iter().map(|part| part[centre]).fold(0.0, f64::max);
        Ok((homes, (0..self.padded_len()).map(greatest).collect()))
    }

    /// At least the distance between each pair of centres, in rows of [`Centres::padded_len`].
    #[simd]
    pub fn separations<S: Simd>(&self, simd: S, scales: &[f64]) -> Vec<f64> {
        let mut surveyor = Surveyor::new(self, scales);
        let mut separations = vec![0.0; self.len() * self.padded_len()];
        let mut points = self.points.chunks(self.middle.len());
        for keys in separations.chunks_mut(TILE_QUERIES * self.padded_len()) {
            let points = points.by_ref().take(TILE_QUERIES);
            surveyor.survey(simd, points, keys, |bound, length, dot| {
                bound.greatest_key(length, dot, 0.0).sqrt()
            });
        }
        separations
    }
}

/// A row's centre, and its length as seen from there.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Home {
    pub centre: u32,
    /// Only orders rows, so it is kept short: the leading bits of the `f64`.
    pub short_length: u32,
}

impl Home {
    fn length(self) -> f64 {
        f64::from_bits(u64::from(self.short_length) << 31)
    }
}

#[simd]
fn encode<S: Simd>(simd: S, centres: &mut Centres, scales: &[f64]) {
    let mut encoder = Encoder::new(scales);
    let mut points = centres.points.chunks(scales.len()).zip(&mut centres.lengths);
    for panel in centres.panels.panels_mut() {
        for (row, (point, length)) in points.by_ref().take(PANEL_ROWS).enumerate() {
            *length = encoder.measure(simd, point, &centres.middle);
            let (encoding, pairs) = encoder.encode_row(simd, Code::Word, *length);
            place_in_panel(Code::Word, panel, row, (encoding, pairs));
            centres.encoding = centres.encoding.widened_by(encoding);
        }
    }
}

#[simd]
fn assign<S: Simd, T: Element>(
    simd: S,
    centres: &Centres,
    matrix: Matrix<'_, T>,
    rows: &[u32],
    scales: &[f64],
    homes: &mut [Home],
) -> Vec<f64> {
    let mut surveyor = Surveyor::new(centres, scales);
    let mut keys = vec![0.0; TILE_QUERIES * centres.padded_len()];
    let mut overhangs = vec![0.0; centres.padded_len()];
    let rounding = bound::rounding(matrix.columns);
    for (rows, homes) in rows.chunks(TILE_QUERIES).zip(homes.chunks_mut(TILE_QUERIES)) {
        let points = rows.iter().map(|&row| matrix.row(row as usize));
        if centres.len() > 1 {
            surveyor.least_keys(simd, points.clone(), &mut keys);
        }
        for ((point, home), keys) in points.zip(homes).zip(keys.chunks(centres.padded_len())) {
            let centre = if centres.len() > 1 { nearest(simd, keys).unwrap_or(0) } else { 0 };
            let length = surveyor.encoder.measure(simd, point, centres.point(centre));
            *home = Home { centre: centre as u32, short_length: (length.to_bits() >> 31) as u32 };
            overhangs[centre] =
                bound::overhang(length, keys[centre], rounding).max(overhangs[centre]);
        }
    }
    overhangs
}

/// Compares rows or queries with every centre.
pub(super) struct Surveyor<'a> {
    centres: &'a Centres,
    pub encoder: Encoder<'a>,
    code: Vec<i32>,
    tile: Vec<[i32; TILE_QUERIES]>,
    dots: Vec<Dots>,
}

impl<'a> Surveyor<'a> {
    pub fn new(centres: &'a Centres, scales: &'a [f64]) -> Self {
        let steps = scales.len().div_ceil(2);
        let (code, tile) = (vec![0; steps], vec![[0; TILE_QUERIES]; steps]);
        let dots = vec![Dots::default(); centres.padded_len() / PANEL_ROWS];
        Self { centres, encoder: Encoder::new(scales), code, tile, dots }
    }

    /// For each of up to six `points`, writes a lower bound on its key to each centre, padded with
    /// infinity.
    #[simd]
    pub fn least_keys<'p, S: Simd, T: Element>(
        &mut self,
        simd: S,
        points: impl Iterator<Item = &'p [T]>,
        keys: &mut [f64],
    ) {
        self.survey(simd, points, keys, Bound::least_key);
    }

    #[inline(always)]
    fn survey<'p, S: Simd, T: Element>(
        &mut self,
        simd: S,
        points: impl Iterator<Item = &'p [T]>,
        keys: &mut [f64],
        pick: impl Fn(&Bound, f64, i16) -> f64,
    ) {
        let centres = self.centres;
        let rounding = bound::rounding(centres.middle.len());
        let mut bounds = [Bound::default(); TILE_QUERIES];
        let mut count = 0;
        for point in points {
            let length = self.encoder.measure(simd, point, &centres.middle);
            let encoding = self.encoder.encode_query(simd, Code::Word, length, &mut self.code);
            place_in_tile(&mut self.tile, count, &self.code);
            bounds[count] = Bound::new(Code::Word, encoding, centres.encoding, rounding);
            count += 1;
        }
        let panels = centres.panels.starting_at(0);
        kernel::multiply(simd, Code::Word, panels, (&self.tile, count), &mut self.dots);
        for (point, keys) in keys.chunks_mut(centres.padded_len()).take(count).enumerate() {
            let bound = bounds[point];
            let panels = centres.lengths.as_chunks::<PANEL_ROWS>().0.iter().zip(&self.dots);
            for (keys, (lengths, Dots(dots))) in
                keys.as_chunks_mut::<PANEL_ROWS>().0.iter_mut().zip(panels)
            {
                let (lengths, dots) = (*lengths, dots[point]);
                for centre in 0..PANEL_ROWS {
                    keys[centre] = pick(&bound, lengths[centre], dots[centre]);
                }
            }
            keys[centres.len()..].fill(f64::INFINITY);
        }
    }
}

/// The position of the least of `keys`, unless all are infinite.
#[inline(always)]
pub(super) fn nearest<S: Simd>(simd: S, keys: &[f64]) -> Option<usize> {
    let mut least = f64x8::splat(simd, f64::MAX);
    for keys in keys.as_chunks().0 {
        least = least.min(widen(simd, keys));
    }
    let least = least.reduce_min();
    for (panel, keys) in
        keys.as_chunks().0.as_chunks::<{ PANEL_ROWS / LANES }>().0.iter().enumerate()
    {
        let mut equal = 0;
        for (vector, keys) in keys.iter().enumerate() {
            equal |= widen(simd, keys).simd_eq(least).to_bitmask() << (vector * LANES);
        }
        if equal != 0 {
            return Some(panel * PANEL_ROWS + equal.trailing_zeros() as usize);
        }
    }
    None
}

/// The mean of each centre's rows. Centres with none are dropped.
fn means<T: Element>(
    matrix: Matrix<'_, T>,
    rows: &[u32],
    homes: &[Home],
    centres: usize,
) -> Vec<f64> {
    let mut sums = vec![0.0; centres * matrix.columns];
    let mut counts = vec![0_u32; centres];
    for (&row, home) in rows.iter().zip(homes) {
        counts[home.centre as usize] += 1;
        let sums = &mut sums[home.centre as usize * matrix.columns..];
        sums.iter_mut()
            .zip(matrix.row(row as usize))
            .for_each(|(sum, &value)| *sum += value.into());
    }
    let used = sums.chunks(matrix.columns).zip(counts).filter(|&(_, count)| count > 0);
    used.flat_map(|(sums, count)| sums.iter().map(move |sum| sum / f64::from(count))).collect()
}

/// Each column's median, which no outlier can drag away.
fn median_row<T: Element>(matrix: Matrix<'_, T>, rows: &[u32]) -> Vec<f64> {
    let mut cells = Vec::with_capacity(rows.len());
    let column_median = |column: usize| {
        cells.clear();
        cells.extend(rows.iter().map(|&row| matrix.row(row as usize)[column].into()));
        median(&mut cells)
    };
    (0..matrix.columns).map(column_median).collect()
}

fn median(values: &mut [f64]) -> f64 {
    *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_group_gets_cells_though_most_rows_need_none() {
        let centres = |offset: f64| {
            let mut random = fastrand::Rng::with_seed(0);
            let mut values: Vec<f64> = (0..3000 * 64).map(|_| random.f64()).collect();
            values.iter_mut().step_by(4 * 64).for_each(|first_cell| *first_cell += offset);
            let (matrix, rows) = (Matrix { values: &values, columns: 64 }, Vec::from_iter(0..3000));
            let runtime = crate::Runtime::default();
            Centres::choose(matrix, &rows, &[1.0; 64], &Executor::new(&runtime).unwrap())
                .unwrap()
                .len()
        };
        assert_eq!(centres(0.0), 1);
        assert!(centres(10.0) > 1);
    }
}
