//! Screens the rows of one cell for the queries that visit it.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::Screen;
use super::bound::{self, Bound};
use super::code::Encoder;
use super::kernel::{self, Dots, TILE_QUERIES, place_in_tile};
use super::shortlist::{LONGEST_RUN, Run, Shortlist};
use crate::error::Result;
use crate::rows::Element;
use crate::search::blocks::{LANES, widen};
use crate::search::finder::Batch;

/// All visitors pass over this many bytes of panels before the next, while they are in cache.
const RUN_BYTES: usize = 192 << 10;

/// Scratch space that one visit after another reuses.
pub(super) struct Visit<'a, T> {
    screen: &'a Screen<T>,
    batch: &'a Batch<'a>,
    encoder: Encoder<'a>,
    rounding: f64,
    visitors: Vec<Visitor>,
    codes: Vec<i32>,
    tiles: Vec<[i32; TILE_QUERIES]>,
    dots: Vec<Dots>,
}

/// A query, as seen from the centre of the cell that it is visiting.
#[derive(Clone, Copy)]
struct Visitor {
    query: usize,
    /// Where its code starts in [`Visit::codes`].
    code: usize,
    bound: Bound,
}

impl<'a, T: Element> Visit<'a, T> {
    pub fn new(screen: &'a Screen<T>, batch: &'a Batch<'a>) -> Self {
        Self {
            screen,
            batch,
            encoder: Encoder::new(batch.formula.scales()),
            rounding: bound::rounding(screen.columns),
            visitors: Vec::new(),
            codes: Vec::new(),
            tiles: Vec::new(),
            dots: vec![
                Dots::default();
                RUN_BYTES.div_ceil(screen.panels.bytes_per_panel()).min(LONGEST_RUN)
            ],
        }
    }

    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        cell: usize,
        queries: impl Iterator<Item = usize>,
        shortlists: &mut [Shortlist<'_>],
    ) -> Result<()> {
        let panels = self.batch.share.of(self.screen.cells[cell].panels.clone());
        self.visitors.clear();
        self.visitors.extend(queries.map(|query| Visitor {
            query,
            code: 0,
            bound: Bound::default(),
        }));
        if panels.is_empty() || self.visitors.is_empty() {
            return Ok(());
        }
        self.encode(simd, cell, shortlists);
        for first in panels.clone().step_by(self.dots.len()) {
            self.batch.executor.check()?;
            self.screen_run(simd, first..panels.end.min(first + self.dots.len()), shortlists);
        }
        Ok(())
    }

    #[simd]
    fn encode<S: Simd>(&mut self, simd: S, cell: usize, shortlists: &[Shortlist<'_>]) {
        let Screen { centres, cells, panels, columns, .. } = self.screen;
        let steps = panels.code.query_len(*columns);
        self.codes.resize(self.codes.len().max(self.visitors.len() * steps), 0);
        for (visitor, start) in self.visitors.iter_mut().zip((0..).step_by(steps)) {
            let length =
                self.encoder.measure(simd, shortlists[visitor.query].query, centres.point(cell));
            let code = &mut self.codes[start..start + steps];
            let encoding = self.encoder.encode_query(simd, panels.code, length, code);
            visitor.bound = Bound::new(panels.code, encoding, cells[cell].encoding, self.rounding);
            visitor.code = start;
        }
        // Queries of similar length can skip the same panels, which matters in a large cell.
        if cells[cell].panels.len() * steps >= 512 {
            self.visitors.sort_unstable_by_key(|visitor| visitor.bound.length.to_bits());
        }
        let needed = self.visitors.len().div_ceil(TILE_QUERIES) * steps;
        self.tiles.resize(self.tiles.len().max(needed), [0; TILE_QUERIES]);
        for (visitors, tile) in self.visitors.chunks(TILE_QUERIES).zip(self.tiles.chunks_mut(steps))
        {
            for (lane, visitor) in visitors.iter().enumerate() {
                place_in_tile(tile, lane, &self.codes[visitor.code..]);
            }
        }
    }

    #[simd]
    fn screen_run<S: Simd>(
        &mut self,
        simd: S,
        run: Range<usize>,
        shortlists: &mut [Shortlist<'_>],
    ) {
        let screen = self.screen;
        let tiles = self.tiles.chunks(screen.panels.code.query_len(screen.columns));
        for (visitors, tile) in self.visitors.chunks(TILE_QUERIES).zip(tiles) {
            let mut panels = self.within_reach(visitors, run.clone(), shortlists);
            while !panels.is_empty() {
                let patience = visitors.iter().map(|visitor| shortlists[visitor.query].patience());
                let (first, count) = (panels.start, patience.fold(panels.len(), usize::min));
                panels.start += count;

                let band_shift = count.div_ceil(LANES).next_power_of_two().ilog2();
                let (mut shortest, mut longest) = ([0.0; LANES], [0.0; LANES]);
                for band in 0..LANES {
                    shortest[band] = screen.shortest[first + (band << band_shift).min(count - 1)];
                    longest[band] =
                        screen.longest[first + ((band + 1) << band_shift).min(count) - 1];
                }
                let (codes, dots) = (screen.panels.starting_at(first), &mut self.dots[..count]);
                kernel::multiply(simd, screen.panels.code, codes, (tile, visitors.len()), dots);

                let mut run =
                    Run { first_panel: first, dots, bars: [[0; LANES]; TILE_QUERIES], band_shift };
                for (lane, Visitor { query, bound, .. }) in visitors.iter().enumerate() {
                    let shortlist = &mut shortlists[*query];
                    if shortlist.is_short_of_rows() {
                        shortlist.seed(simd, screen, bound, &run, lane);
                    }
                    run.bars[lane] = bound.bars(
                        widen(simd, &shortest),
                        widen(simd, &longest),
                        shortlist.limit(),
                    );
                }
                for (lane, visitor) in visitors.iter().enumerate() {
                    shortlists[visitor.query].sift(simd, screen, &visitor.bound, &run, lane);
                }
            }
        }
    }

    /// Trims from `run` the panels whose rows are all too short or too long for every visitor.
    #[inline(always)]
    fn within_reach(
        &self,
        visitors: &[Visitor],
        mut run: Range<usize>,
        shortlists: &[Shortlist<'_>],
    ) -> Range<usize> {
        let (mut shortest, mut longest) = (f64::INFINITY, 0.0_f64);
        for visitor in visitors {
            let reach = bound::reach(shortlists[visitor.query].limit(), self.rounding);
            let (low, high) = bound::lengths_within(visitor.bound.length, reach, self.rounding);
            (shortest, longest) = (shortest.min(low), longest.max(high));
        }
        while !run.is_empty() && self.screen.longest[run.start] < shortest {
            run.start += 1;
        }
        while !run.is_empty() && self.screen.shortest[run.end - 1] > longest {
            run.end -= 1;
        }
        run
    }
}
