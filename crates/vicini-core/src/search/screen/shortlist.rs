//! The rows that one query's screening has not excluded.
//!
//! The reference is costly, and most early survivors are beaten later. So survivors wait with their
//! least possible key, while the k-th of their greatest possible keys tightens the limit.

use fearless_simd::{Simd, SimdBase, SimdMask, f64x8, i16x32};
use fearless_simd_macros::simd;

use super::bound::Bound;
use super::kernel::{Dots, TILE_QUERIES};
use super::panels::PANEL_ROWS;
use super::{Screen, Span};
use crate::rows::Element;
use crate::search::blocks::{LANES, first_bits, widen};
use crate::search::collector::{Collector, Gauge, bits, keep, set_bits};
use crate::search::metric::Formula;

#[derive(Clone, Copy)]
struct Survivor {
    least_key: f64,
    greatest_key: f64,
    slot: u32,
}

/// The most panels in a [`Run`].
pub(super) const LONGEST_RUN: usize = 32;

/// Enough panels for a useful first limit.
const FIRST_RUN: usize = 8;

/// Consecutive panels, multiplied by a tile of queries.
pub(super) struct Run<'a> {
    pub first_panel: usize,
    pub dots: &'a [Dots],
    /// Each query's bar for each band of `1 << band_shift` panels.
    pub bars: [[i32; LANES]; TILE_QUERIES],
    pub band_shift: u32,
}

impl Run<'_> {
    #[inline(always)]
    fn dots_of<S: Simd>(&self, simd: S, panel: usize, lane: usize) -> i16x32<S> {
        i16x32::load_array_ref(simd, &self.dots[panel].0[lane])
    }

    /// The bands of `PANELS` in which some row reaches the bar, as bits.
    #[inline(always)]
    fn bands_reached<S: Simd, const PANELS: usize>(&self, simd: S, lane: usize) -> u32 {
        let (last, mut bands) = (self.dots.len() - 1, 0);
        for band in (0..self.dots.len().div_ceil(PANELS).min(LANES)).rev() {
            let mut best = self.dots_of(simd, band * PANELS, lane);
            for panel in 1..PANELS {
                best = best.max(self.dots_of(simd, last.min(band * PANELS + panel), lane));
            }
            bands = bands << 1 | u32::from(best.simd_ge(self.bars[lane][band] as i16).any_true());
        }
        bands
    }
}

pub(super) struct Shortlist<'a> {
    pub query: &'a [f64],
    formula: &'a Formula,
    panels_seen: usize,
    found: &'a mut Collector,
    greatest_keys: Gauge,
    waiting: Vec<Survivor>,
    limit: f64,
}

impl<'a> Shortlist<'a> {
    pub fn new(query: &'a [f64], formula: &'a Formula, found: &'a mut Collector) -> Self {
        let (greatest_keys, limit) = (Gauge::new(found.k()), found.limit());
        Self {
            query,
            formula,
            panels_seen: 0,
            found,
            greatest_keys,
            waiting: Vec::with_capacity(64),
            limit,
        }
    }

    #[inline(always)]
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// Whether it has yet to see k rows.
    pub fn is_short_of_rows(&self) -> bool {
        self.limit == f64::INFINITY
    }

    /// How many panels to judge by the present limit. A young limit falls fast.
    pub fn patience(&self) -> usize {
        match self.found.k() {
            Some(k) => self.panels_seen.max(FIRST_RUN).max(k / 4),
            None => LONGEST_RUN,
        }
    }

    /// Finds a first limit without listing any row: the best of each lane of some panels are all
    /// different rows, and the k-th of them is nearly the k-th of all.
    #[simd]
    pub fn seed<S: Simd, T: Element>(
        &mut self,
        simd: S,
        screen: &Screen<T>,
        bound: &Bound,
        run: &Run<'_>,
        lane: usize,
    ) {
        let groups = self.found.k().unwrap_or(usize::MAX).div_ceil(PANEL_ROWS / 2);
        if groups > run.dots.len() / 2 {
            return;
        }
        let mut best = vec![[f64::INFINITY; PANEL_ROWS]; groups];
        for ((Dots(dots), panel), group) in
            run.dots.iter().zip(run.first_panel..).zip((0..groups).cycle())
        {
            let Span { first_slot, slots, .. } = screen.spans[panel];
            if let Some(lengths) =
                screen.lengths[first_slot as usize..][..slots as usize].first_chunk::<PANEL_ROWS>()
            {
                let (dots, allowances, mut keys) =
                    (&dots[lane], screen.panels.allowances(panel), [0.0; PANEL_ROWS]);
                for row in 0..PANEL_ROWS {
                    keys[row] = bound.greatest_key(lengths[row], dots[row], allowances[row]);
                }
                for (best, keys) in best[group].as_chunks_mut().0.iter_mut().zip(keys.as_chunks().0)
                {
                    widen(simd, best).min(widen(simd, keys)).store_array(best);
                }
            }
        }
        Gauge::new(self.found.k()).follow(
            simd,
            (best.as_flattened(), 0),
            |&key| key,
            &mut self.limit,
        );
    }

    /// Takes the rows of `run` that reach the bar of their band. `lane` is this query's place in the
    /// tile.
    #[inline(always)]
    pub fn sift<S: Simd, T: Element>(
        &mut self,
        simd: S,
        screen: &Screen<T>,
        bound: &Bound,
        run: &Run<'_>,
        lane: usize,
    ) {
        self.panels_seen += run.dots.len();
        let bands = match run.band_shift {
            0 => run.bands_reached::<S, 1>(simd, lane),
            1 => run.bands_reached::<S, 2>(simd, lane),
            _ => run.bands_reached::<S, { LONGEST_RUN / LANES }>(simd, lane),
        };
        if bands != 0 {
            self.take(simd, screen, bound, run, lane, bands);
        }
    }

    #[simd]
    fn take<S: Simd, T: Element>(
        &mut self,
        simd: S,
        screen: &Screen<T>,
        bound: &Bound,
        run: &Run<'_>,
        lane: usize,
        bands: u32,
    ) {
        let (fresh, mut panels) = (self.waiting.len(), 0);
        for band in set_bits(bands) {
            for panel in band << run.band_shift..run.dots.len().min((band + 1) << run.band_shift) {
                let reached = run.dots_of(simd, panel, lane).simd_ge(run.bars[lane][band] as i16);
                panels |= u32::from(reached.any_true()) << panel;
            }
        }
        for panel in set_bits(panels) {
            let Span { first_slot, slots, .. } = screen.spans[run.first_panel + panel];
            let (dots, bar) = (&run.dots[panel].0[lane], run.bars[lane][panel >> run.band_shift]);
            let allowances = screen.panels.allowances(run.first_panel + panel);
            let reached = run.dots_of(simd, panel, lane).simd_ge(bar as i16).to_bitmask();
            for row in set_bits(reached as u32 & first_bits(slots as usize)) {
                let slot = first_slot + row as u32;
                let length = screen.lengths[slot as usize];
                let (least_key, greatest_key) = (
                    bound.least_key(length, dots[row]),
                    bound.greatest_key(length, dots[row], allowances[row]),
                );
                self.waiting.push(Survivor { least_key, greatest_key, slot });
            }
        }
        let key = |survivor: &Survivor| survivor.greatest_key;
        self.greatest_keys.follow(simd, (&self.waiting, fresh), key, &mut self.limit);
        self.keep_short(simd, screen);
    }

    #[inline(always)]
    fn keep_short<S: Simd, T: Element>(&mut self, simd: S, screen: &Screen<T>) {
        let capacity = self.found.k().unwrap_or(0).saturating_mul(4).max(256);
        if self.waiting.len() > capacity {
            self.drop_beaten();
            if self.waiting.len() > capacity / 2 {
                self.decide(simd, screen);
            }
        }
    }

    fn drop_beaten(&mut self) {
        let kept = keep(&mut self.waiting, |survivor| survivor.least_key <= self.limit);
        self.waiting.truncate(kept);
    }

    /// Runs the reference on the waiting rows.
    #[simd]
    pub fn decide<S: Simd, T: Element>(&mut self, simd: S, screen: &Screen<T>) {
        self.drop_beaten();
        // Where many wait, the likeliest go first: their true keys may then excuse the rest.
        let k = self.found.k().unwrap_or(usize::MAX);
        let likely =
            if self.waiting.len() > k.saturating_add(LANES) { self.limit } else { f64::INFINITY };
        let (mut slots, mut count) = ([0; LANES], 0);
        for wanted in [true, false] {
            for first in (0..self.waiting.len()).step_by(PANEL_ROWS) {
                let chosen = bits(&self.waiting[first..], |survivor| {
                    ((survivor.greatest_key <= likely) == wanted)
                        & (survivor.least_key <= self.limit)
                });
                set_bits(chosen).for_each(|at| {
                    screen.matrix().prefetch(self.waiting[first + at].slot as usize)
                });
                for at in set_bits(chosen) {
                    if self.waiting[first + at].least_key <= self.limit {
                        (slots[count], count) = (self.waiting[first + at].slot as usize, count + 1);
                    }
                    if count == LANES {
                        self.measure(simd, screen, slots, std::mem::take(&mut count));
                    }
                }
            }
        }
        if count > 0 {
            let first = slots[0];
            slots[count..].fill(first);
            self.measure(simd, screen, slots, count);
        }
        self.waiting.clear();
    }

    #[simd]
    fn measure<S: Simd, T: Element>(
        &mut self,
        simd: S,
        screen: &Screen<T>,
        slots: [usize; LANES],
        count: usize,
    ) {
        let (mut cells, mut rows): ([&[T]; LANES], _) = ([&[]; LANES], [0; LANES]);
        for lane in 0..LANES {
            cells[lane] = &screen.matrix().row(slots[lane])[..self.query.len()];
            rows[lane] = screen.rows[slots[lane]];
        }
        let keys = reference_keys(simd, self.formula, self.query, cells);
        let within = keys.simd_le(self.limit).to_bitmask() as u32;
        self.found.offer(simd, keys.as_slice(), &rows, within & first_bits(count));
        self.limit = self.limit.min(self.found.limit());
    }
}

/// The keys of eight rows, one in each lane.
#[inline(always)]
fn reference_keys<S: Simd, T: Element>(
    simd: S,
    formula: &Formula,
    query: &[f64],
    rows: [&[T]; LANES],
) -> f64x8<S> {
    let (parts, rest) = query.as_chunks::<LANES>();
    let mut keys = [f64x8::splat(simd, 0.0)];
    for (at, part) in parts.iter().enumerate() {
        let mut square = [keys[0]; LANES];
        for lane in 0..LANES {
            square[lane] = widen(simd, &rows[lane].as_chunks().0[at]);
        }
        // Three perfect shuffles turn eight rows into eight columns.
        for _ in 0..LANES.ilog2() {
            let before = square;
            for pair in 0..LANES / 2 {
                (square[2 * pair], square[2 * pair + 1]) =
                    before[pair].interleave(before[pair + LANES / 2]);
            }
        }
        keys = formula.add_squares(
            keys,
            (part, at * LANES),
            #[inline(always)]
            |column| [square[column]],
        );
    }
    let first = query.len() - rest.len();
    formula.add_squares(
        keys,
        (rest, first),
        #[inline(always)]
        |column| {
            let mut cells = [rows[0][first + column]; LANES];
            for lane in 1..LANES {
                cells[lane] = rows[lane][first + column];
            }
            [widen(simd, &cells)]
        },
    )[0]
}
