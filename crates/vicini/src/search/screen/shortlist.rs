//! The rows that one query's screening has not excluded.
//!
//! The reference is costly, and most early survivors are beaten later. So survivors wait with their
//! least possible key, while the k-th of their greatest possible keys tightens the limit.

use fearless_simd::{Simd, SimdBase, SimdMask, SimdSplit, f64x8, i16x32};
use fearless_simd_macros::simd;

use super::bound::Bound;
use super::kernel::{Dots, TILE_QUERIES};
use super::{Screen, Span};
use crate::rows::Element;
use crate::search::blocks::{LANES, first_bits, widen};
use crate::search::collector::{Collector, OFFER_SIZE, set_bits};
use crate::search::goal::Goal;
use crate::search::metric::Formula;

#[derive(Clone, Copy)]
struct Survivor {
    least_key: f64,
    slot: u32,
}

/// Keys on their way to a collector.
#[derive(Default)]
struct Offer {
    keys: [f64; OFFER_SIZE],
    len: usize,
}

/// The most panels in a [`Run`].
pub(super) const LONGEST_RUN: usize = 32;

/// Consecutive panels, multiplied by a tile of queries.
pub(super) struct Run<'a> {
    pub first_panel: usize,
    pub dots: &'a [Dots],
    /// Each query's bar for each band of `1 << band_shift` panels.
    pub bars: [[i32; LANES]; TILE_QUERIES],
    pub band_shift: u32,
}

pub(super) struct Shortlist<'a> {
    pub query: &'a [f64],
    formula: &'a Formula,
    panels_seen: usize,
    found: &'a mut Collector,
    /// `None` in a radius search, whose limit never moves.
    greatest_keys: Option<Collector>,
    waiting: Vec<Survivor>,
    limit: f64,
}

impl<'a> Shortlist<'a> {
    pub fn new(query: &'a [f64], formula: &'a Formula, found: &'a mut Collector) -> Self {
        let (greatest_keys, limit) =
            (found.k().map(|k| Collector::new(&Goal::nearest(k))), found.limit());
        Self {
            query,
            formula,
            panels_seen: 0,
            found,
            greatest_keys,
            waiting: Vec::with_capacity(128),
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
        if self.greatest_keys.is_some() { self.panels_seen.max(1) } else { LONGEST_RUN }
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
        let mut panels = 0_u32;
        for (band, &bar) in run.dots.chunks(1 << run.band_shift).zip(&run.bars[lane]).rev() {
            for Dots(dots) in band.iter().rev() {
                let (low, high) = i16x32::load_array_ref(simd, &dots[lane]).split();
                panels = panels << 1 | u32::from(!low.max(high).simd_lt(bar as i16).all_true());
            }
        }
        if panels != 0 {
            self.take(simd, screen, bound, run, lane, panels);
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
        panels: u32,
    ) {
        let mut greatest_keys = Offer::default();
        for panel in set_bits(panels) {
            let Span { first_slot, slots, .. } = screen.spans[run.first_panel + panel];
            let (dots, bar) = (&run.dots[panel].0[lane], run.bars[lane][panel >> run.band_shift]);
            let reached = i16x32::load_array_ref(simd, dots).simd_ge(bar as i16).to_bitmask();
            for row in set_bits(reached as u32 & first_bits(slots as usize)) {
                let slot = first_slot + row as u32;
                let length = screen.lengths[slot as usize];
                self.waiting.push(Survivor { least_key: bound.least_key(length, dots[row]), slot });
                let greatest = bound.greatest_key(length, dots[row]);
                greatest_keys.keys[greatest_keys.len % OFFER_SIZE] = greatest;
                greatest_keys.len += usize::from(greatest < self.limit);
                if greatest_keys.len == OFFER_SIZE {
                    self.tighten(simd, &mut greatest_keys);
                }
            }
        }
        if greatest_keys.len > 0 {
            self.tighten(simd, &mut greatest_keys);
        }
        self.keep_short(simd, screen);
    }

    #[simd]
    fn tighten<S: Simd>(&mut self, simd: S, offer: &mut Offer) {
        // Which rows they were does not matter to a limit.
        let chosen = first_bits(std::mem::take(&mut offer.len));
        if let Some(greatest_keys) = &mut self.greatest_keys {
            greatest_keys.offer(simd, &offer.keys, &[0; OFFER_SIZE], chosen);
            self.limit = self.limit.min(greatest_keys.limit());
        }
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
        let mut kept = 0;
        for index in 0..self.waiting.len() {
            self.waiting[kept] = self.waiting[index];
            kept += usize::from(self.waiting[index].least_key <= self.limit);
        }
        self.waiting.truncate(kept);
    }

    /// Runs the reference on the waiting rows, eight at a time.
    #[simd]
    pub fn decide<S: Simd, T: Element>(&mut self, simd: S, screen: &Screen<T>) {
        self.drop_beaten();
        let k = self.found.k().unwrap_or(usize::MAX);
        // The likeliest go first: their true keys may then excuse the rest.
        let mut likely = self.waiting.len();
        if likely > k.saturating_add(2 * LANES) {
            likely = (k + k / 2).next_multiple_of(LANES).min(likely - 1);
            self.waiting.select_nth_unstable_by(likely, |a, b| a.least_key.total_cmp(&b.least_key));
        }
        let (mut slots, mut count) = ([0; LANES], 0);
        for index in 0..self.waiting.len() {
            if index == likely {
                self.found.cut_back();
                self.limit = self.limit.min(self.found.limit());
            }
            slots[count] = self.waiting[index].slot as usize;
            count += usize::from(self.waiting[index].least_key <= self.limit);
            if count == LANES || (count > 0 && index + 1 == self.waiting.len()) {
                let first = slots[0];
                slots[count..].fill(first);
                self.measure(simd, screen, slots, count);
                count = 0;
            }
        }
        self.waiting.clear();
    }

    #[inline(always)]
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
        let [keys] = self.formula.squares(
            f64x8::splat(simd, 0.0),
            self.query,
            #[inline(always)]
            |column| {
                let mut values = [cells[0][column]; LANES];
                for lane in 1..LANES {
                    values[lane] = cells[lane][column];
                }
                [widen(simd, &values)]
            },
        );
        let within = keys.simd_le(self.limit).to_bitmask() as u32;
        self.found.offer(simd, keys.as_slice(), &rows, within & first_bits(count));
        self.limit = self.limit.min(self.found.limit());
    }
}
