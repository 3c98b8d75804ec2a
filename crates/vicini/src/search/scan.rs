//! The plain path: measure every row, with SIMD. It suits any metric, and needs no building.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::blocks::Blocks;
use super::collector::Collector;
use super::finder::{Batch, Finder};
use super::plan::Path;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::Crew;

pub(crate) struct Scan<T> {
    blocks: Blocks<T>,
}

impl<T: Element> Scan<T> {
    pub fn new(matrix: Matrix<'_, T>, rows: Vec<u32>, crew: &Crew) -> Result<Self> {
        Ok(Self { blocks: Blocks::new(matrix, rows, crew)? })
    }
}

impl<T: Element> Finder for Scan<T> {
    fn path(&self) -> Path {
        Path::Scan
    }

    fn rows(&self) -> &[u32] {
        self.blocks.rows()
    }

    fn copy_slot(&self, slot: usize, out: &mut Vec<f64>) {
        self.blocks.copy_slot(slot, out);
    }

    fn nanos(&self, k: usize) -> f64 {
        self.blocks.len() as f64 * self.blocks.nanos_per_block() + 40.0 * k as f64
    }

    fn batch_size(&self) -> usize {
        32
    }

    fn can_share(&self) -> bool {
        true
    }

    fn search(&self, batch: &Batch<'_>, collectors: &mut [Collector]) -> Result<()> {
        dispatch!(batch.crew.level(), simd => scan(simd, &self.blocks, batch, collectors))
    }
}

#[simd]
fn scan<S: Simd, T: Element>(
    simd: S,
    blocks: &Blocks<T>,
    batch: &Batch<'_>,
    collectors: &mut [Collector],
) -> Result<()> {
    // Blocks are the outer loop, so each is read from memory once for the whole batch.
    for block in batch.share.of(0..blocks.len()) {
        if block % 1024 == 1023 {
            batch.crew.check()?;
        }
        for (query, collector) in batch.queries().zip(&mut *collectors) {
            blocks.offer(simd, block, batch.formula, query, collector);
        }
    }
    Ok(())
}
