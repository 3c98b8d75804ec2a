//! Finds the best question for one level of an oblivious tree, from a histogram of each input.

use super::booster::DEEPEST;
use super::design::BLOCK;
use super::inputs::STRIDE;

/// What is added to a leaf's curvature, so that a few rows cannot decide it.
pub(super) const RIDGE: f32 = 1.0;
const BINS: usize = 256 / STRIDE as usize;
const CELLS: usize = BINS << (DEEPEST - 1);
/// Leaves are summed this many at a time, in a fixed order, so that every CPU gives the same bits.
const LANES: usize = 8;

/// The sampled rows of one tree.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub blocks: &'a [usize],
    /// For every row, sampled or not: its slope and curvature, and its leaf so far.
    pub derivatives: &'a [[f32; 2]],
    pub leaves: &'a [u8],
    pub level: usize,
}

/// The sums of the derivatives for each bin, and within it for each leaf.
pub(super) struct Histogram {
    cells: Box<[[f32; 2]; CELLS]>,
}

impl Histogram {
    pub fn new() -> Self {
        Self { cells: Box::new([[0.0; 2]; CELLS]) }
    }

    /// The score of the best range of `codes`, and that range. With `is_ordered` it has no upper end, and
    /// its lower end is `start` short of a multiple of the stride. Otherwise it is one code.
    #[inline(always)]
    pub fn best(
        &mut self,
        sample: Sample<'_>,
        codes: &[u8],
        start: u8,
        is_ordered: bool,
    ) -> (f32, [u8; 2]) {
        let shift = sample.level.max(LANES.ilog2() as usize);
        self.fill(sample, codes, start, shift);
        let (cells, width) =
            (self.cells[..BINS << shift].as_chunks::<LANES>().0, (1 << shift) / LANES);
        let mut scores = [[0.0_f32; LANES]; BINS];
        for first in 0..width {
            let bin = |bin: usize| &cells[bin * width + first];
            let mut total = [[0.0; 2]; LANES];
            (0..BINS).for_each(|at| add(&mut total, bin(at)));
            let mut passing = [[0.0; 2]; LANES];
            for at in (1..BINS).rev() {
                if !is_ordered {
                    passing = [[0.0; 2]; LANES];
                }
                add(&mut passing, bin(at));
                for lane in 0..LANES {
                    let ([slope, curvature], [slopes, curvatures]) = (passing[lane], total[lane]);
                    let (own, other) = (curvature + RIDGE, (curvatures - curvature).abs() + RIDGE);
                    scores[at][lane] += (slope * slope * other
                        + (slopes - slope) * (slopes - slope) * own)
                        / (own * other);
                }
            }
        }
        let mut best = (0.0, 1);
        for (bin, lanes) in scores.iter().enumerate().skip(1) {
            let score = ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6]))
                + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
            if score > best.0 {
                best = (score, bin as u8);
            }
        }
        let low = best.1 * STRIDE - start;
        (best.0, [low, if is_ordered { u8::MAX } else { low }])
    }

    #[inline(always)]
    fn fill(&mut self, sample: Sample<'_>, codes: &[u8], start: u8, shift: usize) {
        self.cells[..BINS << shift].fill([0.0; 2]);
        let (codes, leaves) = (codes.as_chunks::<BLOCK>().0, sample.leaves.as_chunks::<BLOCK>().0);
        let derivatives = sample.derivatives.as_chunks::<BLOCK>().0;
        for &block in sample.blocks {
            let (codes, leaves) = (&codes[block], &leaves[block]);
            let mut places = [0_u16; BLOCK];
            for row in 0..BLOCK {
                let bin = codes[row].wrapping_add(start) / STRIDE;
                places[row] = (u16::from(bin) << shift | u16::from(leaves[row])) % CELLS as u16;
            }
            // Hidden from the optimiser, which would otherwise work each place out alone, without vectors.
            for (&place, own) in std::hint::black_box(&places).iter().zip(&derivatives[block]) {
                let cell = &mut self.cells[usize::from(place) % CELLS];
                *cell = [cell[0] + own[0], cell[1] + own[1]];
            }
        }
    }
}

#[inline(always)]
fn add(sums: &mut [[f32; 2]; LANES], terms: &[[f32; 2]; LANES]) {
    sums.as_flattened_mut()
        .iter_mut()
        .zip(terms.as_flattened())
        .for_each(|(sum, term)| *sum += term);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_split_is_that_of_trying_each_in_turn() {
        let mut random = fastrand::Rng::with_seed(0);
        for case in 0..64 {
            let (level, is_ordered, blocks) = (case % DEEPEST, case < 48, [0, 2, 3, 6]);
            let (start, step) = if is_ordered { (random.u8(..STRIDE), 1) } else { (0, STRIDE) };
            let codes: Vec<u8> = (0..8 * BLOCK).map(|_| random.u8(..=240) / step * step).collect();
            let leaves: Vec<u8> = codes.iter().map(|_| random.u32(..1 << level) as u8).collect();
            let derivatives: Vec<_> =
                codes.iter().map(|_| [random.f32() - 0.5, random.f32()]).collect();
            let score = |[low, high]: [u8; 2]| {
                let mut sums = vec![[0.0; 2]; 2 << level];
                for row in (0..codes.len()).filter(|row| blocks.contains(&(row / BLOCK))) {
                    let leaf = 2 * usize::from(leaves[row])
                        + usize::from((low..=high).contains(&codes[row]));
                    sums[leaf] = [0, 1].map(|at| sums[leaf][at] + derivatives[row][at]);
                }
                sums.iter()
                    .map(|[slope, curvature]| slope * slope / (curvature + RIDGE))
                    .sum::<f32>()
            };
            let lows = (1..BINS as u8).map(|bin| bin * STRIDE - start);
            let best = lows
                .map(|low| score([low, if is_ordered { u8::MAX } else { low }]))
                .fold(0.0, f32::max);

            let sample =
                Sample { blocks: &blocks, derivatives: &derivatives, leaves: &leaves, level };
            let (found, range) = Histogram::new().best(sample, &codes, start, is_ordered);
            assert!(
                (found / best - 1.0).abs() < 1e-4 && (score(range) / best - 1.0).abs() < 1e-4,
                "case {case}"
            );
        }
    }
}
