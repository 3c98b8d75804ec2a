//! The rows that the codes have not excluded for one query.
//!
//! The reference is costly, and most early candidates are beaten later. So candidates wait with
//! their lower bounds, while the k-th least of their upper bounds lowers the worst distance, as in
//! the VA-file (Weber, Schek and Blott, 1998).

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch, f64x8, i16x32};

use super::bound::DotBound;
use super::dot::Dots;
use super::lists::{IvfIndex, PanelSlots};
use super::panels::PANEL_ROWS;
use crate::index::QueryBatch;
use crate::metric::Formula;
use crate::rows::{Element, Matrix, Rows, with_matrix};
use crate::runtime::{LANES, MASK_BITS, first_bits, mask_of, retain, set_bits, widen};
use crate::topk::{Collector, HasDistance, Threshold};

/// The most panels in a [`PanelRun`].
pub(super) const LONGEST_RUN: usize = 32;
/// Enough panels for a useful first worst distance.
const FIRST_RUN: usize = 8;

/// One query's dot products with consecutive panels, from `first` on.
pub(super) struct PanelRun<'a> {
    pub first: usize,
    pub dots: &'a [Dots],
    /// The query's place in its tile.
    pub lane: usize,
    pub bound: &'a DotBound,
    /// Each band of `1 << band_shift` panels has one threshold.
    pub band_shift: u32,
}

impl PanelRun<'_> {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, panel: usize) -> i16x32<S> {
        i16x32::load_array_ref(simd, &self.dots[panel].0[self.lane])
    }

    /// The bands of `PANELS` in which some row passes the threshold, as bits.
    #[inline(always)]
    fn bands<S: Simd, const PANELS: usize>(&self, simd: S, thresholds: &[i32; LANES]) -> u32 {
        let (last, mut bands) = (self.dots.len() - 1, 0);
        for band in (0..self.dots.len().div_ceil(PANELS).min(LANES)).rev() {
            let mut best = self.load(simd, band * PANELS);
            for panel in 1..PANELS {
                best = best.max(self.load(simd, last.min(band * PANELS + panel)));
            }
            bands = bands << 1 | u32::from(best.simd_ge(thresholds[band] as i16).any_true());
        }
        bands
    }
}

/// A candidate, with the bounds on its reduced distance.
#[derive(Clone, Copy)]
struct BoundedRow {
    lower: f64,
    upper: f64,
    slot: u32,
}

impl HasDistance for BoundedRow {
    fn get(&self) -> f64 {
        self.upper
    }
}

pub(super) struct CandidateList<'a> {
    /// At most the collector's worst distance. Infinite until k rows have been seen.
    pub worst: f64,
    index: &'a IvfIndex,
    batch: &'a QueryBatch<'a>,
    query: &'a [f64],
    collector: &'a mut Collector,
    panels_seen: usize,
    upper_bounds: Threshold,
    waiting: Vec<BoundedRow>,
}

impl<'a> CandidateList<'a> {
    pub fn new(
        index: &'a IvfIndex,
        batch: &'a QueryBatch,
        query: usize,
        collector: &'a mut Collector,
    ) -> Self {
        let (upper_bounds, worst) = (Threshold::new(collector.k()), collector.worst());
        let (query, waiting) = (batch.query(query), Vec::with_capacity(64));
        Self { worst, index, batch, query, collector, panels_seen: 0, upper_bounds, waiting }
    }

    /// How many panels to filter by the present worst distance, which falls fast at first.
    #[inline(always)]
    pub fn longest_run(&self) -> usize {
        self.collector.k().map_or(LONGEST_RUN, |k| self.panels_seen.max(FIRST_RUN).max(k / 4))
    }

    /// Finds a first worst distance without listing any row. Panels take turns at some groups, and
    /// each group keeps the least upper bound at each of its 32 positions. Those belong to
    /// different rows, so their k-th least is an upper bound too, and it is nearly the k-th of all.
    #[inline(never)]
    pub fn seed(&mut self, run: &PanelRun<'_>) {
        let groups = self.collector.k().unwrap_or(usize::MAX).div_ceil(PANEL_ROWS / 2);
        if groups <= run.dots.len() / 2 {
            dispatch!(self.batch.executor.level(), simd => self.seed_groups(simd, run, groups));
        }
    }

    #[inline(always)]
    fn seed_groups<S: Simd>(&mut self, simd: S, run: &PanelRun<'_>, groups: usize) {
        let mut least = vec![[f64::INFINITY; PANEL_ROWS]; groups];
        for (panel, group) in (0..run.dots.len()).zip((0..groups).cycle()) {
            let PanelSlots { first, count, .. } = self.index.panel_slots[run.first + panel];
            let norms = &self.index.norms[first as usize..][..count as usize];
            let Some(norms) = norms.first_chunk::<PANEL_ROWS>() else { continue };
            let errors = self.index.panels.row_errors(run.first + panel);
            let (dots, mut uppers) = (&run.dots[panel].0[run.lane], [0.0; PANEL_ROWS]);
            for row in 0..PANEL_ROWS {
                uppers[row] = run.bound.upper(norms[row], dots[row], errors[row]);
            }
            let vectors = least[group].as_chunks_mut().0.iter_mut();
            for (least, uppers) in vectors.zip(uppers.as_chunks().0) {
                widen(simd, least).min(widen(simd, uppers)).store_array(least);
            }
        }
        Threshold::new(self.collector.k()).update(simd, least.as_flattened(), 0, &mut self.worst);
    }

    /// Takes the rows of `run` that pass the threshold of their band. Most bands have none, so it
    /// looks at bands, then at panels, and only then at rows.
    #[inline(always)]
    pub fn filter<S: Simd>(&mut self, simd: S, run: &PanelRun<'_>, thresholds: &[i32; LANES]) {
        self.panels_seen += run.dots.len();
        let bands = match run.band_shift {
            0 => run.bands::<S, 1>(simd, thresholds),
            1 => run.bands::<S, 2>(simd, thresholds),
            _ => run.bands::<S, { LONGEST_RUN / LANES }>(simd, thresholds),
        };
        if bands == 0 {
            return;
        }
        let (bound, fresh, mut panels) = (run.bound, self.waiting.len(), 0);
        for band in set_bits(bands) {
            for panel in band << run.band_shift..run.dots.len().min((band + 1) << run.band_shift) {
                let passing = run.load(simd, panel).simd_ge(thresholds[band] as i16);
                panels |= u32::from(passing.any_true()) << panel;
            }
        }
        for panel in set_bits(panels) {
            let PanelSlots { first, count, .. } = self.index.panel_slots[run.first + panel];
            let errors = self.index.panels.row_errors(run.first + panel);
            let (dots, threshold) =
                (&run.dots[panel].0[run.lane], thresholds[panel >> run.band_shift]);
            let passing = run.load(simd, panel).simd_ge(threshold as i16).to_bitmask();
            for row in set_bits(passing as u32 & first_bits(count as usize)) {
                let (slot, dot) = (first + row as u32, dots[row]);
                let norm = self.index.norms[slot as usize];
                let (lower, upper) = (bound.lower(norm, dot), bound.upper(norm, dot, errors[row]));
                self.waiting.push(BoundedRow { lower, upper, slot });
            }
        }
        self.upper_bounds.update(simd, &self.waiting, fresh, &mut self.worst);

        let capacity = self.collector.k().unwrap_or(0).saturating_mul(4).max(256);
        if self.waiting.len() > capacity {
            self.drop_beyond_worst();
            if self.waiting.len() > capacity / 2 {
                self.refine();
            }
        }
    }

    fn drop_beyond_worst(&mut self) {
        let kept = retain(&mut self.waiting, |row| row.lower <= self.worst);
        self.waiting.truncate(kept);
    }

    /// Runs the reference on the waiting rows, eight at a time.
    #[inline(never)]
    pub fn refine(&mut self) {
        self.drop_beyond_worst();
        // Where many wait, the likeliest go first: their true distances may then exclude the rest.
        let (values, k) = (self.index.values.view(), self.collector.k().unwrap_or(usize::MAX));
        let likely =
            if self.waiting.len() > k.saturating_add(LANES) { self.worst } else { f64::INFINITY };
        let (mut slots, mut count) = ([0; LANES], 0);
        for is_likely in [true, false] {
            for first in (0..self.waiting.len()).step_by(MASK_BITS) {
                let chosen = mask_of(&self.waiting[first..], |row| {
                    ((row.upper <= likely) == is_likely) & (row.lower <= self.worst)
                });
                set_bits(chosen)
                    .for_each(|at| values.prefetch(self.waiting[first + at].slot as usize));
                for at in set_bits(chosen) {
                    if self.waiting[first + at].lower <= self.worst {
                        (slots[count], count) = (self.waiting[first + at].slot as usize, count + 1);
                    }
                    if count == LANES {
                        self.offer(values, &slots[..std::mem::take(&mut count)]);
                    }
                }
            }
        }
        if count > 0 {
            self.offer(values, &slots[..count]);
        }
        self.waiting.clear();
    }

    /// Measures one to eight slots, and offers those within the worst distance.
    #[inline(never)]
    fn offer(&mut self, values: Rows<'_>, chosen: &[usize]) {
        dispatch!(self.batch.executor.level(), simd => self.offer_with(simd, values, chosen));
    }

    #[inline(always)]
    fn offer_with<S: Simd>(&mut self, simd: S, values: Rows<'_>, chosen: &[usize]) {
        let (formula, query) = (self.batch.formula, self.query);
        let (mut slots, mut rows) = ([0; LANES], [0; LANES]);
        for lane in 0..LANES {
            slots[lane] = chosen[lane.min(chosen.len() - 1)];
            rows[lane] = self.index.rows[slots[lane]];
        }
        let reduced = with_matrix!(values, matrix => measure(simd, formula, query, matrix, &slots));
        let within = reduced.simd_le(self.worst).to_bitmask() as u32 & first_bits(chosen.len());
        self.collector.offer_inline(simd, reduced.as_slice(), &rows, within);
        self.worst = self.worst.min(self.collector.worst());
    }
}

/// The reference distances of eight rows, one in each lane.
#[inline(always)]
fn measure<S: Simd, T: Element>(
    simd: S,
    formula: &Formula,
    query: &[f64],
    matrix: Matrix<'_, T>,
    slots: &[usize; LANES],
) -> f64x8<S> {
    let mut rows: [&[T]; LANES] = [&[]; LANES];
    for lane in 0..LANES {
        rows[lane] = &matrix.row(slots[lane])[..query.len()];
    }
    let (parts, rest) = query.as_chunks::<LANES>();
    let mut sums = [f64x8::splat(simd, 0.0)];
    for (at, part) in parts.iter().enumerate() {
        let mut square = [sums[0]; LANES];
        for lane in 0..LANES {
            square[lane] = widen(simd, &rows[lane].as_chunks().0[at]);
        }
        // Three perfect shuffles transpose eight rows into eight columns.
        for _ in 0..LANES.ilog2() {
            let before = square;
            for pair in 0..LANES / 2 {
                (square[2 * pair], square[2 * pair + 1]) =
                    before[pair].interleave(before[pair + LANES / 2]);
            }
        }
        sums = formula.add_squares(sums, part, at * LANES, |column| [square[column]]);
    }
    for (column, &value) in (query.len() - rest.len()..).zip(rest) {
        let mut values = [rows[0][column]; LANES];
        for lane in 1..LANES {
            values[lane] = rows[lane][column];
        }
        let values = widen(simd, &values);
        sums = formula.add_squares(sums, &[value], column, |_| [values]);
    }
    sums[0]
}
