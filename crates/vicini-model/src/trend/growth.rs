//! Grows a booster's trees, each on a sample of the rows and each level on a sample of the inputs.

use fearless_simd::{Simd, dispatch};

use super::booster::{DEEPEST, Split, Tree};
use super::design::BLOCK;
use super::inputs::{Binning, STRIDE};
use super::learner::Learner;
use super::response::Response;
use super::splits::{Histogram, RIDGE, Sample};

/// A tree's questions are chosen on four fifths of the rows, but on no more than a third or the first of
/// these, and never more than the second. Its leaves' scores use them all.
const MOST_SAMPLED_ROWS: [usize; 2] = [8192, 16_384];

/// How trees are grown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Growth {
    pub depth: usize,
    /// The share of its Newton step that a tree takes.
    pub rate: f32,
}

impl Growth {
    /// More rows bear deeper trees.
    pub(super) fn new(rows: usize, rate: f32) -> Self {
        let depth = match rows {
            ..400 => 4,
            400..1500 => 5,
            1500..12_000 => 6,
            12_000..60_000 => 7,
            _ => DEEPEST,
        };
        Self { depth, rate }
    }
}

impl Learner<'_> {
    /// Adds so many trees.
    pub fn grow(&mut self, growth: Growth, trees: usize) {
        dispatch!(self.level, simd => self.grow_with(simd, growth, trees));
    }

    #[inline(always)]
    fn grow_with<S: Simd>(&mut self, _: S, Growth { depth, rate }: Growth, trees: usize) {
        let (design, rows) = (self.design, self.design.len());
        let mut blocks: Vec<usize> =
            (0..rows / BLOCK).filter(|block| !self.held_out.contains(&(block * BLOCK))).collect();
        let [usual, most] = MOST_SAMPLED_ROWS.map(|rows| rows / BLOCK);
        let sampled = (4 * blocks.len()).div_ceil(5).min((blocks.len() / 3).clamp(usual, most));
        let mut inputs: Vec<usize> = (0..design.basis.inputs.len()).collect();
        let tried = ((1.3 * libm::pow(inputs.len() as f64, 0.6)).ceil() as usize).min(inputs.len());
        let (mut histogram, mut leaves) = (Histogram::new(), vec![0; rows]);
        for _ in 0..trees {
            self.differentiate();
            let output = self.hardest_output();
            partial_shuffle(&mut blocks, sampled, &mut self.random);
            leaves.fill(0);
            let mut splits = Vec::with_capacity(depth);
            for level in 0..depth {
                partial_shuffle(&mut inputs, tried, &mut self.random);
                let (start, derivatives) =
                    (self.random.u8(..STRIDE), &self.derivatives[output * rows..][..rows]);
                let sample =
                    Sample { blocks: &blocks[..sampled], derivatives, leaves: &leaves, level };
                let mut best = (-1.0, Split { input: 0, low: 0, high: u8::MAX });
                for &input in &inputs[..tried] {
                    let is_ordered =
                        !matches!(design.basis.inputs[input].binning, Binning::Levels { .. });
                    let (score, [low, high]) = histogram.best(
                        sample,
                        self.codes(input),
                        if is_ordered { start } else { 0 },
                        is_ordered,
                    );
                    if score > best.0 {
                        best = (score, Split { input: input as u32, low, high });
                    }
                }
                best.1.apply(level, self.codes(best.1.input as usize), &mut leaves);
                splits.push(best.1);
            }
            let tree = self.tree(splits, &leaves, rate);
            for (output, scores) in self.scores.chunks_mut(rows).enumerate() {
                tree.add_scores(output, &leaves, scores);
            }
            self.booster.trees.push(tree);
        }
    }

    /// A tree's questions are chosen for one output, drawn by the size of its slopes.
    #[inline(always)]
    fn hardest_output(&mut self) -> usize {
        if self.design.observed.len() == 1 {
            return 0;
        }
        let size = |own: &[[f32; 2]]| {
            own.iter().step_by(1 + own.len() / 1024).map(|own| own[0].abs()).sum::<f32>()
        };
        let sizes: Vec<f32> = self.derivatives.chunks(self.design.len()).map(size).collect();
        let mut left = self.random.f32() * sizes.iter().sum::<f32>();
        let passes = |size: &f32| {
            left -= size;
            left <= 0.0
        };
        sizes.iter().position(passes).unwrap_or(0)
    }

    #[inline(always)]
    fn tree(&self, splits: Vec<Split>, leaves: &[u8], rate: f32) -> Tree {
        let is_exact = matches!(self.design.basis.response, Response::Identity { .. });
        let mut steps = Vec::new();
        for derivatives in self.derivatives.chunks(leaves.len()) {
            // Two sums for each leaf, so that neither waits for its own last addition.
            let mut sums = [[[0.0_f32; 2]; 2]; 256];
            for (leaves, own) in
                leaves.as_chunks::<2>().0.iter().zip(derivatives.as_chunks::<2>().0)
            {
                for side in 0..2 {
                    let sum = &mut sums[usize::from(leaves[side])][side];
                    *sum = [sum[0] + own[side][0], sum[1] + own[side][1]];
                }
            }
            let step = |[a, b]: &[[f32; 2]; 2]| (a[0] + b[0]) / (a[1] + b[1] + RIDGE);
            let limited = |step: f32| if is_exact { step } else { step.clamp(-3.0, 3.0) };
            steps.extend(sums[..1 << splits.len()].iter().map(|sums| rate * limited(step(sums))));
        }
        let unit = steps.iter().fold(0.0, |most: f32, step| most.max(step.abs())) / 127.0;
        let rounded = |step: &f32| (step / unit + 0.5_f32.copysign(*step)) as i8;
        Tree { splits, leaves: steps.iter().map(rounded).collect(), unit }
    }
}

/// Makes the first `count` of `items` a random sample of them all.
fn partial_shuffle(items: &mut [usize], count: usize, random: &mut fastrand::Rng) {
    (0..count).for_each(|at| items.swap(at, random.u32(at as u32..items.len() as u32) as usize));
}
