//! Brute force: measure every row, with SIMD. It suits any metric, and needs no building.

use fearless_simd::dispatch;

use super::block_scan::BlockScan;
use super::blocks::{BLOCK_ROWS, Blocks};
use super::plan::{Path, Plan};
use super::raw::{QueryBatch, RawIndex};
use crate::error::Result;
use crate::rows::with_matrix;
use crate::runtime::{MASK_BITS, first_bits};
use crate::topk::Collector;

const BLOCKS_BETWEEN_CHECKS: usize = 1024;

/// Blocks alone, with no structure over them, are the index.
impl RawIndex for Blocks {
    fn plan(&self) -> Plan {
        Plan {
            path: Path::Brute,
            has_f32_filter: self.filter.is_some(),
            batch_size: MASK_BITS,
            nanos_per_query: self.len() as f64 * self.nanos_per_block(),
            nanos_per_neighbour: 40.0,
            ..Plan::default()
        }
    }

    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn append_slot(&self, slot: usize, out: &mut Vec<f64>) {
        // Only padding can put a slot in a later block than its number says.
        let padded = self.len() - self.rows.len() / BLOCK_ROWS;
        let later = &self.starts[slot / BLOCK_ROWS + 1..];
        let skipped =
            later[..padded.min(later.len())].partition_point(|&start| start as usize <= slot);
        let block = slot / BLOCK_ROWS + skipped;
        let lane = slot - self.starts[block] as usize;
        with_matrix!(self.exact(), blocks => {
            out.extend((0..self.columns).map(|at| blocks.value(block, at * BLOCK_ROWS + lane)));
        });
    }

    fn search(&self, batch: &QueryBatch<'_>, collectors: &mut [Collector]) -> Result<()> {
        let (queries, blocks) = (first_bits(collectors.len()), batch.part.of(0..self.len()));
        let mut scan = BlockScan::new(self, batch, collectors)?;
        for first in blocks.clone().step_by(BLOCKS_BETWEEN_CHECKS) {
            batch.executor.check()?;
            scan.next.fill(first as u32);
            let count = BLOCKS_BETWEEN_CHECKS.min(blocks.end - first);
            dispatch!(batch.executor.level(), simd => scan.run(simd, queries, count));
        }
        Ok(())
    }
}
