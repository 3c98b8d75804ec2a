//! Rows stored in blocks of 32, column by column, so that one vector load takes the same column of
//! several rows:
//!
//! ```text
//! | block 0                                  | block 1
//! | column 0 x 32 | column 1 x 32 | ...      | column 0 x 32 | ...
//! ```

use super::raw::BuildInput;
use crate::error::Result;
use crate::metric::F32Filter;
use crate::rows::{Element, Matrix, Rows, Values};
use crate::runtime::memory::Aligned;
use crate::runtime::{Executor, MASK_BITS};

pub(crate) const BLOCK_ROWS: usize = MASK_BITS;

pub(crate) struct Blocks {
    /// Empty if the rows were given as `f32`.
    wide: Aligned<f64>,
    /// The rows if they were given as `f32`. Otherwise a rounded copy, if there is an `f32` filter.
    pub narrow: Aligned<f32>,
    /// The row in each slot.
    pub rows: Vec<u32>,
    /// The first slot of each block, and then the number of rows.
    pub starts: Vec<u32>,
    pub filter: Option<F32Filter>,
    pub columns: usize,
}

impl Blocks {
    /// Copies `rows`, in that order. They come in `runs` of the given lengths, which share no
    /// block. The last block of each run is padded with repeats.
    pub fn new(
        input: &BuildInput<'_>,
        rows: Vec<u32>,
        runs: &[usize],
        filter: Option<F32Filter>,
    ) -> Result<Self> {
        let (starts, columns) = (cut_runs(runs, BLOCK_ROWS), input.data.columns());
        let (wide, narrow) = match input.data.values() {
            Values::F32(values) => (Aligned::zeroed(0)?, transpose(input, values, &rows, &starts)?),
            Values::F64(values) => {
                let wide = transpose(input, values, &rows, &starts)?;
                let narrow = to_f32(if filter.is_some() { &wide } else { &[] }, input.executor)?;
                (wide, narrow)
            }
        };
        Ok(Self { wide, narrow, rows, starts, filter, columns })
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The values as they were given, with a whole block to each row of the view.
    #[inline(always)]
    pub fn exact(&self) -> Rows<'_> {
        let columns = self.columns * BLOCK_ROWS;
        match &*self.wide {
            [] => Matrix { values: &self.narrow, columns }.erase(),
            values => Matrix { values, columns }.erase(),
        }
    }

    /// Roughly how long one query takes to measure a block.
    pub fn nanos_per_block(&self) -> f64 {
        8.0 + 1.5 * self.columns as f64
    }
}

fn transpose<T: Element>(
    input: &BuildInput<'_>,
    values: &[T],
    rows: &[u32],
    starts: &[u32],
) -> Result<Aligned<T>> {
    const BLOCKS_PER_JOB: usize = 64;
    let matrix = Matrix { values, columns: input.data.columns() };
    let block_size = BLOCK_ROWS * matrix.columns;
    let mut blocks = Aligned::zeroed((starts.len() - 1) * block_size)?;
    let nanos = (blocks.len() + 4 * rows.len()) as f64;
    let jobs = blocks.chunks_mut(BLOCKS_PER_JOB * block_size).enumerate();
    input.executor.map(nanos, jobs, |(job, blocks)| {
        for (at, block) in blocks.chunks_mut(block_size).enumerate() {
            let slots = &starts[job * BLOCKS_PER_JOB + at..];
            let block = block.as_chunks_mut::<BLOCK_ROWS>().0;
            for lane in 0..BLOCK_ROWS {
                let slot = (slots[0] as usize + lane).min(slots[1] as usize - 1);
                if let Some(&ahead) = rows.get(slot + BLOCK_ROWS) {
                    matrix.prefetch(ahead as usize);
                }
                for (column, &value) in block.iter_mut().zip(matrix.row(rows[slot] as usize)) {
                    column[lane] = value;
                }
            }
        }
        Ok(())
    })?;
    Ok(blocks)
}

/// A rounded copy, for the `f32` filter to read.
pub(crate) fn to_f32(wide: &[f64], executor: &Executor) -> Result<Aligned<f32>> {
    const VALUES_PER_JOB: usize = 1 << 14;
    let mut narrow = Aligned::zeroed(wide.len())?;
    let jobs = narrow.chunks_mut(VALUES_PER_JOB).zip(wide.chunks(VALUES_PER_JOB));
    executor.map(wide.len() as f64, jobs, |(narrow, wide)| {
        narrow.iter_mut().zip(wide).for_each(|(narrow, &wide)| *narrow = wide as f32);
        Ok(())
    })?;
    Ok(narrow)
}

/// Cuts consecutive runs into pieces of at most `size`: where each starts, and then where all end.
pub(crate) fn cut_runs(runs: &[usize], size: usize) -> Vec<u32> {
    let (mut starts, mut end) = (Vec::new(), 0);
    for run in runs {
        starts.extend((end..end + run).step_by(size).map(|start| start as u32));
        end += run;
    }
    starts.push(end as u32);
    starts
}
