//! The path for one column: in sorted order, a query's neighbours lie side by side.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, dispatch, f64x8};
use fearless_simd_macros::simd;

use super::batch::take;
use super::blocks::{LANES, widen};
use super::collector::{Candidate, Collector, OFFER_SIZE, bits, sort};
use super::finder::{Batch, Finder};
use super::metric::Formula;
use super::plan::Path;
use super::split::Buckets;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::{Executor, memory};

const SLOTS_PER_REGION: usize = 256;

pub(crate) struct Sorted<T> {
    /// Padded by one vector.
    values: Vec<T>,
    rows: Vec<u32>,
    /// The first value of each region but the first: a small array that stays in cache.
    fences: Vec<f64>,
}

impl<T: Element> Sorted<T> {
    pub fn new(
        matrix: Matrix<'_, T>,
        rows: Vec<u32>,
        formula: &Formula,
        executor: &Executor,
    ) -> Result<Self> {
        let count = rows.len();
        let buckets = Buckets::new(matrix, rows, formula, executor)?;
        let (mut values, mut rows) = (memory::zeroed::<T>(count + LANES)?, memory::zeroed(count)?);
        let (mut values_left, mut rows_left) = (&mut values[..], &mut rows[..]);
        let tasks = buckets
            .sizes()
            .into_iter()
            .map(|size| (take(&mut values_left, size), take(&mut rows_left, size)));
        executor.map(10.0 * count as f64, tasks.enumerate(), |(bucket, (values, rows))| {
            let mut entries = Vec::with_capacity(rows.len());
            buckets
                .rows(bucket)
                .for_each(|row| entries.push(Candidate { key: matrix.cell(row, 0), row }));
            sort(&mut entries, false);
            for (entry, (value, row)) in entries.iter().zip(values.iter_mut().zip(rows)) {
                (*value, *row) = (T::narrow(entry.key), entry.row);
            }
            Ok(())
        })?;
        let fences = values[..count]
            .iter()
            .step_by(SLOTS_PER_REGION)
            .skip(1)
            .map(|&value| value.into())
            .collect();
        Ok(Self { values, rows, fences })
    }

    #[inline(always)]
    fn region(&self, query: f64) -> usize {
        self.fences.partition_point(|&fence| fence < query)
    }

    /// The first slot whose value is not below `query`. `region` is a guess, and is corrected.
    #[inline(always)]
    fn position(&self, query: f64, region: &mut usize) -> usize {
        let is_below = |fence: usize| self.fences.get(fence).is_some_and(|&fence| fence < query);
        if is_below(*region) || (*region > 0 && !is_below(*region - 1)) {
            *region = self.region(query);
        }
        let start = *region * SLOTS_PER_REGION;
        let values = &self.values[start..self.rows.len().min(start + SLOTS_PER_REGION)];
        start + values.partition_point(|&value| value.into() < query)
    }

    /// The reference keys of `slots`.
    #[simd]
    fn measure<'k, S: Simd>(
        &self,
        simd: S,
        slots: Range<usize>,
        (formula, query): (&Formula, f64),
        keys: &'k mut Vec<[f64; LANES]>,
    ) -> &'k [f64] {
        keys.resize(slots.len().div_ceil(LANES), [0.0; LANES]);
        for (keys, cells) in keys.iter_mut().zip(self.values[slots.start..].as_chunks().0) {
            let [measured] = formula.keys(
                f64x8::splat(simd, 0.0),
                &[query],
                #[inline(always)]
                |_| [widen(simd, cells)],
            );
            measured.store_array(keys);
        }
        &keys.as_flattened()[..slots.len()]
    }
}

impl<T: Element> Finder for Sorted<T> {
    fn path(&self) -> Path {
        Path::Sorted
    }

    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn copy_slot(&self, slot: usize, out: &mut Vec<f64>) {
        out.push(self.values[slot].into());
    }

    fn nanos(&self, k: usize) -> f64 {
        80.0 + 10.0 * k as f64
    }

    fn batch_size(&self) -> usize {
        32
    }

    fn regions(&self) -> usize {
        self.fences.len() + 1
    }

    fn locate(&self, batch: &Batch<'_>, regions: &mut [u32]) {
        for (&query, region) in batch.values.iter().zip(regions) {
            *region = self.region(query) as u32;
        }
    }

    fn search(&self, batch: &Batch<'_>, collectors: &mut [Collector]) -> Result<()> {
        dispatch!(batch.executor.level(), simd => search(simd, self, batch, collectors));
        Ok(())
    }
}

#[simd]
fn search<S: Simd, T: Element>(
    simd: S,
    sorted: &Sorted<T>,
    batch: &Batch<'_>,
    collectors: &mut [Collector],
) {
    let (Sorted { values, rows, .. }, len, mut region) = (sorted, sorted.rows.len(), 0);
    // All the binary searches first, so that they overlap.
    let positions: Vec<_> =
        batch.values.iter().map(|&query| sorted.position(query, &mut region)).collect();
    let mut keys = Vec::new();
    for ((&query, position), collector) in batch.values.iter().zip(positions).zip(collectors) {
        let k = collector.k().unwrap_or(0).min(len);

        // Guess the k nearest: slide a window right while it drops a farther row than it gains.
        let first = position.saturating_sub(k);
        let slides = values[first..position.min(len - k)].iter().zip(&values[first + k..]);
        let farther = |&(&left, &right): &(&T, &T)| query - left.into() > right.into() - query;
        let start = first + slides.filter(farther).count();

        // Keys grow outwards from `position`, so each side ends at its first row past the limit.
        let mut window = start.saturating_sub(1)..len.min(start + k + 1);
        let mut fresh = window.clone();
        let mut measured = sorted.measure(simd, fresh.clone(), (batch.formula, query), &mut keys);
        let mut edges = [measured[0], measured[measured.len() - 1]];
        if k > 0 {
            let (keys, rows) = (&measured[start - window.start..][..k], &rows[start..][..k]);
            let (mut left, mut right, limit) = (0, k - 1, keys[0].max(keys[k - 1]));
            let is_clear =
                (start == 0 || edges[0] > limit) && (start + k == len || edges[1] > limit);
            if is_clear && limit <= collector.limit() {
                collector.settle(k, || {
                    let from_left = keys[left].to_bits() > keys[right].to_bits();
                    let at = std::hint::select_unpredictable(from_left, left, right);
                    (left, right) = (
                        left + usize::from(from_left),
                        right.wrapping_sub(usize::from(!from_left)),
                    );
                    Candidate { key: keys[at], row: rows[at] }
                });
                continue;
            }
        }
        loop {
            for (keys, rows) in measured.chunks(OFFER_SIZE).zip(rows[fresh].chunks(OFFER_SIZE)) {
                collector.offer(simd, keys, rows, bits(keys, |&key| key <= collector.limit()));
            }
            if window.start > 0 && edges[0] <= collector.limit() {
                fresh = window.start.saturating_sub(LANES)..window.start;
                measured = sorted.measure(simd, fresh.clone(), (batch.formula, query), &mut keys);
                (window.start, edges[0]) = (fresh.start, measured[0]);
            } else if window.end < len && edges[1] <= collector.limit() {
                fresh = window.end..len.min(window.end + LANES);
                measured = sorted.measure(simd, fresh.clone(), (batch.formula, query), &mut keys);
                (window.end, edges[1]) = (fresh.end, measured[measured.len() - 1]);
            } else {
                break;
            }
        }
    }
}
