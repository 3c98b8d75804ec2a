//! Scans the codes of one list, for the queries that probe it.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::bound::{self, DotBound};
use super::candidates::{CandidateList, LONGEST_RUN, PanelRun};
use super::dot::{Dots, TILE_QUERIES, TileProduct, place_in_tile};
use super::lists::IvfIndex;
use super::quantise::Quantiser;
use crate::error::Result;
use crate::index::QueryBatch;
use crate::rows::Values;
use crate::runtime::{LANES, widen};
use crate::topk::Collector;

/// All queries pass over this many bytes of panels before the next, while they are in cache.
const RUN_BYTES: usize = 192 << 10;

/// The candidates of a batch's queries, and scratch space that one list after another reuses.
pub(super) struct ListScan<'a> {
    pub index: &'a IvfIndex,
    pub candidates: Vec<CandidateList<'a>>,
    pub rounding: f64,
    pub batch: &'a QueryBatch<'a>,
    pub quantiser: Quantiser<'a>,
    probes: Vec<Probe>,
    codes: Vec<i32>,
    tiles: Vec<[i32; TILE_QUERIES]>,
    dots: Vec<Dots>,
}

/// A query, as seen from the centroid of the list that it is probing.
#[derive(Clone, Copy, Default)]
struct Probe {
    query: usize,
    /// Where its code starts in [`ListScan::codes`].
    code: usize,
    bound: DotBound,
}

impl<'a> ListScan<'a> {
    pub fn new(
        index: &'a IvfIndex,
        batch: &'a QueryBatch<'a>,
        collectors: &'a mut [Collector],
    ) -> Self {
        let candidates = |(query, collector)| CandidateList::new(index, batch, query, collector);
        let run_panels = RUN_BYTES.div_ceil(index.panels.bytes_per_panel()).min(LONGEST_RUN);
        Self {
            index,
            candidates: collectors.iter_mut().enumerate().map(candidates).collect(),
            rounding: bound::rounding(batch.formula.columns()),
            batch,
            quantiser: Quantiser::new(index.panels.quantisation, batch.formula, batch.executor),
            probes: Vec::new(),
            codes: Vec::new(),
            tiles: Vec::new(),
            dots: vec![Dots::default(); run_panels],
        }
    }

    /// At least the exact distance of any of a query's neighbours.
    #[inline(always)]
    pub fn radius(&self, query: usize) -> f64 {
        bound::radius(self.candidates[query].worst, self.rounding)
    }

    pub fn run(&mut self, list: usize, queries: &mut dyn Iterator<Item = usize>) -> Result<()> {
        let (level, panels) = (self.quantiser.level, self.index.lists[list].panels.clone());
        let part = self.batch.part.of(panels.clone());
        self.probes.clear();
        self.probes.extend(queries.map(|query| Probe { query, ..Probe::default() }));
        if part.is_empty() || self.probes.is_empty() {
            return Ok(());
        }
        let steps = self.quantiser.kind.query_len(self.batch.formula.columns());
        self.codes.resize(self.codes.len().max(self.probes.len() * steps), 0);
        dispatch!(level, simd => self.encode(simd, list, steps));
        // Queries of similar norm can skip the same panels, which matters in a long list.
        if panels.len() * steps >= 512 {
            self.probes.sort_unstable_by_key(|probe| probe.bound.norm.to_bits());
        }
        let needed = self.probes.len().div_ceil(TILE_QUERIES) * steps;
        self.tiles.resize(self.tiles.len().max(needed), [0; TILE_QUERIES]);
        for (at, probe) in self.probes.iter().enumerate() {
            let tile = &mut self.tiles[at / TILE_QUERIES * steps..][..steps];
            place_in_tile(tile, at % TILE_QUERIES, &self.codes[probe.code..]);
        }
        for first in part.clone().step_by(self.dots.len()) {
            self.batch.executor.check()?;
            let run = first..part.end.min(first + self.dots.len());
            dispatch!(level, simd => self.scan(simd, run, steps));
        }
        Ok(())
    }

    #[inline(always)]
    fn encode<S: Simd>(&mut self, simd: S, list: usize, steps: usize) {
        let (centroid, rows) = (self.index.centroids.point(list), self.index.lists[list].encoding);
        for (at, probe) in self.probes.iter_mut().enumerate() {
            self.quantiser.set_residual(simd, Values::F64(self.batch.query(probe.query)), centroid);
            let query = self.quantiser.encode_query(simd, &mut self.codes[at * steps..][..steps]);
            probe.bound = DotBound::new(self.quantiser.kind, query, rows, self.rounding);
            probe.code = at * steps;
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, run: Range<usize>, steps: usize) {
        let IvfIndex { least_norms, greatest_norms, .. } = self.index;
        for (probes, tile) in self.probes.chunks(TILE_QUERIES).zip(self.tiles.chunks(steps)) {
            let mut panels = self.trim(probes, run.clone());
            while !panels.is_empty() {
                let (first, mut count) = (panels.start, panels.len());
                for probe in probes {
                    count = count.min(self.candidates[probe.query].longest_run());
                }
                panels.start += count;

                // The panels are cut into eight bands, and each band has one threshold.
                let band_shift = count.div_ceil(LANES).next_power_of_two().ilog2();
                let (mut least, mut greatest) = ([0.0; LANES], [0.0; LANES]);
                for band in 0..LANES {
                    least[band] = least_norms[first + (band << band_shift).min(count - 1)];
                    greatest[band] =
                        greatest_norms[first + ((band + 1) << band_shift).min(count) - 1];
                }
                let (least, greatest) = (widen(simd, &least), widen(simd, &greatest));
                let dots = &mut self.dots[..count];
                TileProduct { panels: &self.index.panels, first, tile, queries: probes.len() }
                    .run(simd.level(), dots);

                // All the thresholds come first, so that their divisions overlap.
                let run = |lane, bound| PanelRun { first, dots, lane, bound, band_shift };
                let mut thresholds = [[0; LANES]; TILE_QUERIES];
                for (lane, Probe { query, bound, .. }) in probes.iter().enumerate() {
                    let candidates = &mut self.candidates[*query];
                    if candidates.worst == f64::INFINITY {
                        candidates.seed(&run(lane, bound));
                    }
                    thresholds[lane] = bound.thresholds(least, greatest, candidates.worst);
                }
                for (lane, Probe { query, bound, .. }) in probes.iter().enumerate() {
                    self.candidates[*query].filter(simd, &run(lane, bound), &thresholds[lane]);
                }
            }
        }
    }

    /// Trims from `run` the panels whose norms are all too small or too great for every query.
    #[inline(always)]
    fn trim(&self, probes: &[Probe], mut run: Range<usize>) -> Range<usize> {
        let (mut least, mut greatest) = (f64::INFINITY, 0.0_f64);
        for Probe { query, bound, .. } in probes {
            let (low, high) = bound::norms_within(bound.norm, self.radius(*query), self.rounding);
            (least, greatest) = (least.min(low), greatest.max(high));
        }
        while !run.is_empty() && self.index.greatest_norms[run.start] < least {
            run.start += 1;
        }
        while !run.is_empty() && self.index.least_norms[run.end - 1] > greatest {
            run.end -= 1;
        }
        run
    }
}
