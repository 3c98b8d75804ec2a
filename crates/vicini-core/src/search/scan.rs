//! The plain path: measure every row, with SIMD. It suits any metric, and needs no building.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::blocks::{BLOCK_ROWS, Blocks};
use super::collector::Collector;
use super::finder::{Batch, Finder};
use super::metric::Sketch;
use super::plan::Path;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::Executor;

pub(crate) struct Scan<T> {
    blocks: Blocks<T>,
    sketch: Option<Sketch>,
}

impl<T: Element> Scan<T> {
    pub fn new(
        matrix: Matrix<'_, T>,
        rows: Vec<u32>,
        sketch: Option<Sketch>,
        executor: &Executor,
    ) -> Result<Self> {
        let all = [rows.len()];
        Ok(Self { blocks: Blocks::new(matrix, rows, &all, sketch.is_some(), executor)?, sketch })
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
        dispatch!(batch.executor.level(), simd => scan(simd, self, batch, collectors))
    }
}

#[simd]
fn scan<S: Simd, T: Element>(
    simd: S,
    scan: &Scan<T>,
    batch: &Batch<'_>,
    collectors: &mut [Collector],
) -> Result<()> {
    let (Scan { blocks, sketch }, formula) = (scan, batch.formula);
    let mut cells = vec![0.0; batch.values.len()];
    let queries = batch.queries().zip(cells.chunks_mut(formula.columns())).zip(&*collectors);
    // For each query that is sketched: the sketch, the query's blur, and its sketched limit.
    let mut sketched: Vec<_> = queries
        .map(|((query, cells), collector)| {
            let sketch = sketch.as_ref()?;
            let blur = sketch.place(query, cells)?;
            Some((sketch, blur, sketch.limit(collector.limit(), blur)))
        })
        .collect();

    let keys = &mut [0.0; BLOCK_ROWS];
    // Blocks are the outer loop, so each is read from memory once for the whole batch.
    for block in batch.share.of(0..blocks.len()) {
        if block % 1024 == 1023 {
            batch.executor.check()?;
        }
        let queries = batch.queries().zip(cells.chunks_exact(formula.columns()));
        for (((query, cells), sketched), collector) in
            queries.zip(&mut sketched).zip(&mut *collectors)
        {
            let Some((sketch, blur, limit)) = sketched else {
                let within = blocks.measure(simd, block, (formula, query), collector.limit(), keys);
                if within != 0 {
                    blocks.offer(simd, (block, within), keys, collector);
                }
                continue;
            };
            let suspects = blocks.suspects(simd, block, sketch, cells, *limit);
            if suspects != 0 {
                blocks.offer_suspects(simd, (block, suspects), formula, query, collector);
                *limit = sketch.limit(collector.limit(), *blur);
            }
        }
    }
    Ok(())
}
