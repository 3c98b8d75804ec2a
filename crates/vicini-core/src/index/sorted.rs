//! The algorithm for one column: in sorted order, a query's neighbours lie side by side.
//!
//! **Bound.** The formula is monotonic, so distances never fall outwards from the query's position.
//! Each side therefore ends at its first row that is beyond the worst distance.

use std::ops::Range;

use fearless_simd::{Level, Simd, SimdBase, dispatch, f64x8};

use super::plan::{Path, Plan};
use super::raw::{BuildInput, QueryBatch, RawIndex};
use super::split::Buckets;
use crate::error::Result;
use crate::metric::Formula;
use crate::rows::{Element, Matrix};
use crate::runtime::memory::{self, take};
use crate::runtime::{LANES, MASK_BITS, mask_of, widen};
use crate::topk::{Candidate, Collector, sort};

const BATCH_SIZE: usize = 32;
const SLOTS_PER_REGION: usize = 256;

pub(crate) struct SortedIndex<T> {
    /// Padded by one vector.
    values: Vec<T>,
    rows: Vec<u32>,
    /// Fence pointers: the first value of each region but the first. They stay in cache.
    fences: Vec<f64>,
    buckets: usize,
}

impl<T: Element> SortedIndex<T> {
    /// `matrix` is the input's data.
    pub fn new(input: &BuildInput<'_>, matrix: Matrix<'_, T>, rows: Vec<u32>) -> Result<Self> {
        let (count, buckets) = (rows.len(), Buckets::new(input, rows)?);
        let (mut values, mut rows) = (memory::zeroed::<T>(count + LANES)?, memory::zeroed(count)?);
        let (mut values_left, mut rows_left) = (&mut values[..], &mut rows[..]);
        let sizes = buckets.sizes.iter();
        let jobs = sizes.map(|&size| (take(&mut values_left, size), take(&mut rows_left, size)));
        input.executor.map(10.0 * count as f64, jobs.enumerate(), |(bucket, (values, rows))| {
            buckets.copy_rows(bucket, rows);
            let by_value = |&row: &u32| Candidate { reduced: matrix.value(row as usize, 0), row };
            let mut sorted: Vec<_> = rows.iter().map(by_value).collect();
            sort(&mut sorted, false);
            for (at, Candidate { reduced, row }) in sorted.into_iter().enumerate() {
                (values[at], rows[at]) = (T::narrow(reduced), row);
            }
            Ok(())
        })?;
        let fence = |region: usize| values[region * SLOTS_PER_REGION].into();
        let fences = (1..count.div_ceil(SLOTS_PER_REGION)).map(fence).collect();
        Ok(Self { values, rows, fences, buckets: buckets.sizes.len() })
    }

    #[inline(always)]
    fn region(&self, query: f64) -> usize {
        self.fences.partition_point(|&fence| fence < query)
    }

    /// Writes, for each query, the first slot whose value is not below it.
    fn find_positions(&self, queries: &[f64], positions: &mut [usize]) {
        // Queries come sorted by region, so the last one's is a good guess.
        let (mut region, values) = (0, &self.values[..self.rows.len()]);
        for (&query, position) in queries.iter().zip(positions) {
            let is_below = |at: usize| self.fences.get(at).is_some_and(|&fence| fence < query);
            if is_below(region) || (region > 0 && !is_below(region - 1)) {
                region = self.region(query);
            }
            let start = region * SLOTS_PER_REGION;
            let values = &values[start..values.len().min(start + SLOTS_PER_REGION)];
            *position = start + values.partition_point(|&value| value.into() < query);
        }
    }

    #[inline(always)]
    fn search_one<S: Simd>(
        &self,
        simd: S,
        (formula, query): (&Formula, f64),
        position: usize,
        scratch: &mut [[f64; LANES]],
        collector: &mut Collector,
    ) {
        let (Self { values, rows, .. }, len) = (self, self.rows.len());
        let k = collector.k().unwrap_or(0).min(len);

        // Guess the k nearest: slide a window right while it drops a farther row than it gains.
        let first = position.saturating_sub(k);
        let slides = values[first..position.min(len - k)].iter().zip(&values[first + k..]);
        let is_better = |&(&left, &right): &(&T, &T)| query - left.into() > right.into() - query;
        let start = first + slides.filter(is_better).count();

        // The guess is right if the next row on each side is farther than all of it.
        let window = start.saturating_sub(1)..len.min(start + k + 1);
        let vectors = &values[window.start..].as_chunks().0[..window.len().div_ceil(LANES)];
        for (out, values) in scratch.iter_mut().zip(vectors) {
            reduce(simd, formula, query, widen(simd, values)).store_array(out);
        }
        let reduced = &scratch.as_flattened()[..window.len()];
        if k > 0 {
            let guess = &reduced[start - window.start..][..k];
            let worst = guess[0].max(guess[k - 1]);
            let is_right = (start == 0 || reduced[0] > worst)
                && (start + k == len || reduced[reduced.len() - 1] > worst);
            if is_right && worst <= collector.worst() {
                return merge_ends(guess, &rows[start..][..k], collector);
            }
        }
        self.expand(simd.level(), (formula, query), window, scratch, collector);
    }

    /// For ties and radii: offers the rows of `window`, whose distances are in `scratch`, and
    /// widens it until both its ends are beyond the worst distance.
    #[inline(never)]
    fn expand(
        &self,
        level: Level,
        (formula, query): (&Formula, f64),
        mut window: Range<usize>,
        scratch: &mut [[f64; LANES]],
        collector: &mut Collector,
    ) {
        let (mut fresh, mut edges, len) = (window.clone(), [0.0; 2], self.rows.len());
        loop {
            let reduced = &scratch.as_flattened()[..fresh.len()];
            if fresh.start == window.start {
                edges[0] = reduced[0];
            }
            if fresh.end == window.end {
                edges[1] = reduced[reduced.len() - 1];
            }
            for (reduced, rows) in reduced.chunks(MASK_BITS).zip(self.rows[fresh].chunks(MASK_BITS))
            {
                let within = mask_of(reduced, |&reduced| reduced <= collector.worst());
                collector.offer(level, reduced, rows, within);
            }
            if window.start > 0 && edges[0] <= collector.worst() {
                fresh = window.start.saturating_sub(LANES)..window.start;
                window.start = fresh.start;
            } else if window.end < len && edges[1] <= collector.worst() {
                fresh = window.end..len.min(window.end + LANES);
                window.end = fresh.end;
            } else {
                return;
            }
            let values = &self.values[fresh.start..][..LANES];
            scratch[0] =
                formula.reduce(0.0, &[query], |_| std::array::from_fn(|at| values[at].into()));
        }
    }
}

#[inline(always)]
fn reduce<S: Simd>(simd: S, formula: &Formula, query: f64, values: f64x8<S>) -> f64x8<S> {
    formula.reduce(f64x8::splat(simd, 0.0), &[query], |_| [values])[0]
}

/// Hands over rows whose distances fall and then rise, by merging inwards from the two ends.
#[inline(always)]
fn merge_ends(reduced: &[f64], rows: &[u32], collector: &mut Collector) {
    let (mut left, mut right) = (0, reduced.len() - 1);
    collector.take_sorted(reduced.len(), || {
        let from_left = reduced[left].to_bits() > reduced[right].to_bits();
        let at = std::hint::select_unpredictable(from_left, left, right);
        (left, right) =
            (left + usize::from(from_left), right.wrapping_sub(usize::from(!from_left)));
        Candidate { reduced: reduced[at], row: rows[at] }
    });
}

impl<T: Element> RawIndex for SortedIndex<T> {
    fn plan(&self) -> Plan {
        Plan {
            path: Path::Sorted,
            buckets: self.buckets,
            regions: self.fences.len() + 1,
            batch_size: BATCH_SIZE,
            nanos_per_query: 80.0,
            nanos_per_neighbour: 10.0,
            ..Plan::default()
        }
    }

    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn append_slot(&self, slot: usize, out: &mut Vec<f64>) {
        out.push(self.values[slot].into());
    }

    fn locate(&self, batch: &QueryBatch<'_>, regions: &mut [u32]) {
        for (&query, region) in batch.values.iter().zip(regions) {
            *region = self.region(query) as u32;
        }
    }

    fn search(&self, batch: &QueryBatch<'_>, collectors: &mut [Collector]) -> Result<()> {
        // All the binary searches come first, so that their cache misses overlap.
        let mut positions = [0; BATCH_SIZE];
        self.find_positions(batch.values, &mut positions);
        let widest = collectors.iter().filter_map(Collector::k).fold(0, usize::max) + 2;
        let scratch = &mut vec![[0.0; LANES]; widest.min(self.rows.len()).div_ceil(LANES)][..];
        let queries = batch.values.iter().zip(&positions).zip(collectors);
        dispatch!(batch.executor.level(), simd => for ((&query, &position), collector) in queries {
            self.search_one(simd, (batch.formula, query), position, scratch, collector);
        });
        Ok(())
    }
}
