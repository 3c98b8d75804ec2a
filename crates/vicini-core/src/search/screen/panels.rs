//! Encoded rows, in panels of 32. Within a panel, two columns of every row lie side by side,
//! which is what one multiply-add instruction consumes:
//!
//! ```text
//! word panel | columns 0, 1 of 16 rows | columns 2, 3 of them | ... | the other 16 rows likewise
//! byte panel | 32 starting sums        | columns 0, 1 of 32 rows | ...
//! scaled     | 32 scales | 32 errors   | as a word panel, but with four columns side by side
//! ```

use super::bound::Encoding;
use super::code::{BYTE_OFFSET, Code, SCALED_UNIT};
use crate::error::Result;
use crate::runtime::memory::Aligned;
use crate::search::collector::OFFER_SIZE;

pub(super) const PANEL_ROWS: usize = OFFER_SIZE;

/// Two `f32` for each row, counted in `i16`.
const SCALED_HEADER: usize = 4 * PANEL_ROWS;

pub(super) struct Panels {
    pub code: Code,
    cells: Aligned<i16>,
    panel_size: usize,
}

impl Panels {
    pub fn zeroed(code: Code, panels: usize, columns: usize) -> Result<Self> {
        let panel_size = match code {
            Code::Word => code.steps(columns) * 2 * PANEL_ROWS,
            Code::Byte => (1 + code.steps(columns)) * PANEL_ROWS,
            Code::ScaledByte => SCALED_HEADER + code.steps(columns) * 2 * PANEL_ROWS,
        };
        Ok(Self { code, cells: Aligned::zeroed(panels * panel_size)?, panel_size })
    }

    pub fn bytes_per_panel(&self) -> usize {
        self.panel_size * size_of::<i16>()
    }

    #[inline(always)]
    pub fn starting_at(&self, panel: usize) -> std::slice::ChunksExact<'_, i16> {
        self.cells[panel * self.panel_size..].chunks_exact(self.panel_size)
    }

    /// What the kernel adds to each row's dot product, for that row's own error.
    #[inline(always)]
    pub fn allowances(&self, panel: usize) -> &[f32; PANEL_ROWS] {
        match self.code {
            Code::ScaledByte => &split_scaled(&self.cells[panel * self.panel_size..]).0[1],
            _ => &[0.0; PANEL_ROWS],
        }
    }

    pub fn panels_mut(&mut self) -> std::slice::ChunksExactMut<'_, i16> {
        self.cells.chunks_exact_mut(self.panel_size)
    }
}

/// A scaled panel's scales and errors, and its cells.
#[inline(always)]
pub(super) fn split_scaled(panel: &[i16]) -> (&[[f32; PANEL_ROWS]], &[i16]) {
    let (header, cells) = panel.split_at(SCALED_HEADER);
    (bytemuck::cast_slice(header), cells)
}

/// Stores the code of one row of a panel.
#[inline(always)]
pub(super) fn place_in_panel(
    code: Code,
    panel: &mut [i16],
    row: usize,
    (encoding, pairs): (Encoding, &[i32]),
) {
    let pairs: &[[i16; 2]] = bytemuck::cast_slice(pairs);
    match code {
        Code::Word | Code::ScaledByte => {
            const HALF: usize = PANEL_ROWS / 2;
            let (header, cells) =
                panel.split_at_mut(if code == Code::Word { 0 } else { SCALED_HEADER });
            if let [scales, errors] = bytemuck::cast_slice_mut::<_, [f32; PANEL_ROWS]>(header) {
                (scales[row], errors[row]) =
                    (encoding.stretch.recip() as f32, encoding.error as f32 * SCALED_UNIT);
            }
            let steps = cells.as_chunks_mut::<2>().0.as_chunks_mut::<HALF>().0;
            for (step, &pair) in steps[row / HALF * pairs.len()..].iter_mut().zip(pairs) {
                step[row % HALF] = pair;
            }
        }
        Code::Byte => {
            let steps = panel.as_chunks_mut::<PANEL_ROWS>().0;
            let mut sum = 0_i16;
            for (step, &[a, b]) in steps[1..].iter_mut().zip(pairs) {
                step[row] = i16::from_le_bytes([a as u8, b as u8]);
                sum += a + b;
            }
            // Takes back what the queries' offset will add.
            steps[0][row] = sum.wrapping_mul(-BYTE_OFFSET);
        }
    }
}
