//! The path for one column: in sorted order, a query's neighbours lie side by side.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::collector::{Collector, OFFER_SIZE, ordered_bits};
use super::finder::{Batch, Finder};
use super::plan::Path;
use crate::error::Result;
use crate::rows::Element;
use crate::runtime::{Crew, memory};

const SLOTS_PER_REGION: usize = 256;

pub(crate) struct Sorted<T> {
    values: Vec<T>,
    rows: Vec<u32>,
    /// The first value of each region but the first: a small array that stays in cache.
    fences: Vec<f64>,
}

impl<T: Element> Sorted<T> {
    pub fn new(column: &[T], mut rows: Vec<u32>, crew: &Crew) -> Result<Self> {
        let mut entries = memory::zeroed::<(T, u32)>(rows.len())?;
        for (entry, &row) in entries.iter_mut().zip(&rows) {
            *entry = (column[row as usize], row);
        }
        let key = |entry: &(T, u32)| ordered_bits(entry.0.into());
        let nanos = 30.0 * rows.len() as f64;
        let longest_run = rows.len().div_ceil(crew.threads_for(nanos)).min(1 << 22);
        let mut runs = vec![entries.as_mut_slice()];
        while runs[0].len() > longest_run {
            let halves = crew.map(nanos, runs.into_iter(), |run| {
                if run.len() > 1 {
                    run.select_nth_unstable_by_key(run.len().div_ceil(2), key);
                }
                Ok(<[_; 2]>::from(run.split_at_mut(run.len().div_ceil(2))))
            })?;
            runs = halves.into_iter().flatten().collect();
        }
        crew.map(nanos, runs.into_iter(), |run| {
            run.sort_unstable_by_key(key);
            Ok(())
        })?;

        let mut values = memory::zeroed(rows.len())?;
        for (entry, (value, row)) in entries.iter().zip(values.iter_mut().zip(&mut rows)) {
            (*value, *row) = *entry;
        }
        let fences = entries.iter().step_by(SLOTS_PER_REGION).skip(1).map(|entry| entry.0.into());
        Ok(Self { values, rows, fences: fences.collect() })
    }

    #[inline(always)]
    fn region(&self, query: f64) -> usize {
        self.fences.partition_point(|&fence| fence < query)
    }

    /// The first slot whose value is not below `query`.
    #[inline(always)]
    fn position(&self, query: f64) -> usize {
        let start = self.region(query) * SLOTS_PER_REGION;
        let region = &self.values[start..self.values.len().min(start + SLOTS_PER_REGION)];
        start + region.partition_point(|&value| value.into() < query)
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

    fn regions(&self) -> usize {
        self.fences.len() + 1
    }

    fn locate(&self, batch: &Batch<'_>, regions: &mut [u32]) {
        for (&query, region) in batch.values.iter().zip(regions) {
            *region = self.region(query) as u32;
        }
    }

    fn search(&self, batch: &Batch<'_>, collectors: &mut [Collector]) -> Result<()> {
        dispatch!(batch.crew.level(), simd => search(simd, self, batch, collectors));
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
    let Sorted { values, rows, .. } = sorted;
    for (&query, collector) in batch.values.iter().zip(collectors) {
        let key_of = |value: T| batch.formula.keys(0.0, &[query], |_| [value.into()])[0];
        let key = |slot: usize| key_of(values[slot]);
        let k = collector.k().unwrap_or(0).min(values.len());
        let position = sorted.position(query);

        // Guess the k nearest: slide a window right while it drops a farther row than it gains.
        let first = position.saturating_sub(k);
        let starts = first..position.min(values.len() - k);
        let slides = values[starts.clone()].iter().zip(&values[first + k..]);
        let farther = |&(&left, &right): &(&T, &T)| query - left.into() > right.into() - query;
        let start = first + slides.filter(farther).count();

        // Keys grow outwards from `position`, so each side ends at its first row past the limit.
        let (mut window, mut fresh) = (start..start + k, start..start + k);
        loop {
            for slot in fresh.clone().step_by(OFFER_SIZE) {
                let count = OFFER_SIZE.min(fresh.end - slot);
                let (mut keys, mut within) = ([0.0; OFFER_SIZE], 0);
                for (lane, &value) in values[slot..slot + count].iter().enumerate() {
                    keys[lane] = key_of(value);
                    within |= u32::from(keys[lane] <= collector.limit()) << lane;
                }
                collector.offer(simd, &keys, &rows[slot..], within);
            }
            if window.start > 0 && key(window.start - 1) <= collector.limit() {
                fresh = window.start.saturating_sub(OFFER_SIZE)..window.start;
                window.start = fresh.start;
            } else if window.end < values.len() && key(window.end) <= collector.limit() {
                fresh = window.end..values.len().min(window.end + OFFER_SIZE);
                window.end = fresh.end;
            } else {
                break;
            }
        }
    }
}
