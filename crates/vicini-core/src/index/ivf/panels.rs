//! The rows' codes, in panels of 32 rows. Within a panel, two columns of every row lie side by
//! side, which is what one multiply-add instruction consumes:
//!
//! ```text
//! int16       | columns 0, 1 of 16 rows | columns 2, 3 of them | ... | the other 16 rows likewise
//! int8        | 32 starting sums        | columns 0, 1 of 32 rows | ...
//! scaled int8 | 32 scales | 32 errors   | as int16, but with four columns side by side
//! ```

use fearless_simd::dispatch;

use super::quantise::{Encoding, INT8_OFFSET, Quantiser, SCALED_UNIT};
use crate::error::Result;
use crate::index::Quantisation;
use crate::rows::Rows;
use crate::runtime::MASK_BITS;
use crate::runtime::memory::Aligned;

pub(super) const PANEL_ROWS: usize = MASK_BITS;

/// Two `f32` for each row, counted in `i16`.
const SCALED_HEADER: usize = 4 * PANEL_ROWS;

pub(super) struct Panels {
    pub quantisation: Quantisation,
    codes: Aligned<i16>,
    panel_size: usize,
}

impl Panels {
    pub fn zeroed(quantisation: Quantisation, panels: usize, columns: usize) -> Result<Self> {
        let steps = quantisation.steps(columns);
        let panel_size = match quantisation {
            Quantisation::Int16 => steps * 2 * PANEL_ROWS,
            Quantisation::Int8 => (1 + steps) * PANEL_ROWS,
            Quantisation::ScaledInt8 => SCALED_HEADER + steps * 2 * PANEL_ROWS,
        };
        Ok(Self { quantisation, codes: Aligned::zeroed(panels * panel_size)?, panel_size })
    }

    pub fn bytes_per_panel(&self) -> usize {
        self.panel_size * size_of::<i16>()
    }

    #[inline(always)]
    pub fn starting_at(&self, panel: usize) -> std::slice::ChunksExact<'_, i16> {
        self.codes[panel * self.panel_size..].chunks_exact(self.panel_size)
    }

    /// The per-row error: what is added to each row's dot product for its own rounding.
    #[inline(always)]
    pub fn row_errors(&self, panel: usize) -> &[f32; PANEL_ROWS] {
        match self.quantisation {
            Quantisation::ScaledInt8 => &split_scaled(&self.codes[panel * self.panel_size..]).0[1],
            _ => &[0.0; PANEL_ROWS],
        }
    }

    /// The storage of `count` panels at a time.
    pub fn chunks_mut(&mut self, count: usize) -> std::slice::ChunksMut<'_, i16> {
        self.codes.chunks_mut(count * self.panel_size)
    }
}

impl Quantiser<'_> {
    /// Encodes up to 32 `rows` into `panel`, writes their norms, and returns their merged encoding.
    #[inline(never)]
    pub fn fill_panel(
        &mut self,
        rows: Rows<'_>,
        centroid: &[f64],
        panel: &mut [i16],
        norms: &mut [f64],
    ) -> Encoding {
        dispatch!(self.level, simd => {
            let (kind, mut merged) = (self.kind, Encoding::default());
            for (row, norm) in norms[..rows.len()].iter_mut().enumerate() {
                *norm = self.set_residual(simd, rows.row(row), centroid);
                let (encoding, steps) = self.encode_row(simd);
                store_row(kind, panel, row, encoding, steps);
                merged = merged.merge(encoding);
            }
            merged
        })
    }
}

/// A scaled panel's scales and errors, and its codes.
#[inline(always)]
pub(super) fn split_scaled(panel: &[i16]) -> (&[[f32; PANEL_ROWS]], &[i16]) {
    let (header, codes) = panel.split_at(SCALED_HEADER);
    (bytemuck::cast_slice(header), codes)
}

/// Stores the code of one row of a panel.
#[inline(always)]
fn store_row(kind: Quantisation, panel: &mut [i16], row: usize, encoding: Encoding, pairs: &[i32]) {
    let pairs: &[[i16; 2]] = bytemuck::cast_slice(pairs);
    match kind {
        Quantisation::Int16 | Quantisation::ScaledInt8 => {
            const HALF: usize = PANEL_ROWS / 2;
            let header = if kind == Quantisation::Int16 { 0 } else { SCALED_HEADER };
            let (header, codes) = panel.split_at_mut(header);
            if let [scales, errors] = bytemuck::cast_slice_mut::<_, [f32; PANEL_ROWS]>(header) {
                (scales[row], errors[row]) =
                    (encoding.scale.recip() as f32, encoding.error as f32 * SCALED_UNIT);
            }
            let steps = codes.as_chunks_mut::<2>().0.as_chunks_mut::<HALF>().0;
            for (step, &pair) in steps[row / HALF * pairs.len()..].iter_mut().zip(pairs) {
                step[row % HALF] = pair;
            }
        }
        Quantisation::Int8 => {
            let steps = panel.as_chunks_mut::<PANEL_ROWS>().0;
            let mut sum = 0_i16;
            for (step, &[a, b]) in steps[1..].iter_mut().zip(pairs) {
                step[row] = i16::from_le_bytes([a as u8, b as u8]);
                sum += a + b;
            }
            // Takes back what the queries' offset will add.
            steps[0][row] = sum.wrapping_mul(-INT8_OFFSET);
        }
    }
}
