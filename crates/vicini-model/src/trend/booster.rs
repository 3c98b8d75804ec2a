//! One fitted model of the trend: a linear start, plus oblivious trees.
//!
//! An *oblivious* tree asks every row the same few questions, and the answers are the bits of its leaf's
//! number (Prokhorenkova and others, 2018). So a block of rows goes through it with no branch.

use fearless_simd::{Level, Simd, dispatch};

use super::design::BLOCK;
use super::inputs::{Binning, Input};
use super::response::Response;
use super::terms::Term;

pub(super) const DEEPEST: usize = 8;

/// What the boosters of one trend share.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Basis {
    pub response: Response,
    pub inputs: Vec<Input>,
    pub terms: Vec<Term>,
}

/// Whether an input's code is from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Split {
    pub input: u32,
    pub low: u8,
    pub high: u8,
}

impl Split {
    /// Sets the bit of this `level` in the leaves of the rows that pass.
    #[inline(always)]
    pub(super) fn apply(self, level: usize, codes: &[u8], leaves: &mut [u8]) {
        let (width, bit) = (self.high.wrapping_sub(self.low), 1_u8 << level);
        for (leaf, code) in leaves.iter_mut().zip(codes) {
            *leaf |= if code.wrapping_sub(self.low) <= width { bit } else { 0 };
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tree {
    pub splits: Vec<Split>,
    /// For one output after another, each leaf's score in multiples of `unit`. Later trees mend the rounding.
    pub leaves: Vec<i8>,
    pub unit: f32,
}

impl Tree {
    /// Adds one output's score to each row, given its leaf.
    #[inline(always)]
    pub(super) fn add_scores(&self, output: usize, leaves: &[u8], scores: &mut [f32]) {
        let own = &self.leaves[output << self.splits.len()..][..1 << self.splits.len()];
        for (score, &leaf) in scores.iter_mut().zip(leaves) {
            *score += self.unit * f32::from(own[usize::from(leaf) & (own.len() - 1)]);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Booster {
    /// For each input, its table of [statistics](Binning::Statistic), or none.
    pub statistics: Vec<Vec<u8>>,
    /// For each output, the intercept and then the coefficients of one term after another.
    pub coefficients: Vec<Vec<f32>>,
    pub trees: Vec<Tree>,
}

impl Basis {
    /// The columns that it reads, in order.
    pub fn columns(&self) -> Vec<usize> {
        let mut columns: Vec<usize> = self.inputs.iter().map(|input| input.column).collect();
        columns.extend(self.terms.iter().map(|term| term.column));
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// How many coefficients an output has.
    pub fn width(&self) -> usize {
        1 + self.terms.iter().map(Term::width).sum::<usize>()
    }

    /// Each term's part of an output's `coefficients`.
    pub(super) fn parts<'a>(
        &'a self,
        coefficients: &'a [f32],
    ) -> impl Iterator<Item = (&'a Term, &'a [f32])> {
        self.terms.iter().scan(1, |end, term| {
            *end += term.width();
            Some((term, &coefficients[*end - term.width()..*end]))
        })
    }

    /// Adds the linear start to the scores of one output. `values` has a list for each term.
    #[inline(always)]
    pub(super) fn add_linear(&self, coefficients: &[f32], values: &[Vec<f32>], scores: &mut [f32]) {
        scores.iter_mut().for_each(|score| *score += coefficients[0]);
        for ((term, own), values) in self.parts(coefficients).zip(values) {
            term.add_effect(own, values, scores);
        }
    }

    /// The means that `boosters` together give to `rows`, one output after another.
    pub(super) fn means(
        &self,
        boosters: &[&Booster],
        cell: &dyn Fn(usize, usize) -> f64,
        rows: &[usize],
        level: Level,
    ) -> Vec<f32> {
        let cells = |column: usize| rows.iter().map(move |&row| cell(column, row));
        let values: Vec<Vec<f32>> = self
            .terms
            .iter()
            .map(|term| cells(term.column).map(|cell| term.value(cell)).collect())
            .collect();
        let padded = rows.len().next_multiple_of(BLOCK);
        let mut codes = vec![0; padded * self.inputs.len()];
        let mut scores = vec![0.0; rows.len() * self.response.outputs()];
        for (number, booster) in boosters.iter().enumerate() {
            for ((input, statistics), codes) in
                self.inputs.iter().zip(&booster.statistics).zip(codes.chunks_mut(padded))
            {
                if number == 0 || matches!(input.binning, Binning::Statistic { .. }) {
                    codes
                        .iter_mut()
                        .zip(cells(input.column))
                        .for_each(|(code, cell)| *code = input.code(cell, statistics));
                }
            }
            dispatch!(level, simd => self.add_scores(simd, booster, &codes, &values, &mut scores));
        }
        scores.iter_mut().for_each(|score| *score /= boosters.len() as f32);
        self.response.invert(&mut scores);
        scores
    }

    #[inline(always)]
    fn add_scores<S: Simd>(
        &self,
        _: S,
        booster: &Booster,
        codes: &[u8],
        values: &[Vec<f32>],
        scores: &mut [f32],
    ) {
        let rows = scores.len() / booster.coefficients.len();
        for (scores, coefficients) in scores.chunks_mut(rows).zip(&booster.coefficients) {
            self.add_linear(coefficients, values, scores);
        }
        let (codes, blocks) = (codes.as_chunks::<BLOCK>().0, rows.div_ceil(BLOCK));
        let mut leaves = vec![[0; BLOCK]; blocks];
        for tree in &booster.trees {
            for (block, leaves) in leaves.iter_mut().enumerate() {
                *leaves = [0; BLOCK];
                for (level, split) in tree.splits.iter().enumerate() {
                    split.apply(level, &codes[split.input as usize * blocks + block], leaves);
                }
            }
            for (output, scores) in scores.chunks_exact_mut(rows).enumerate() {
                tree.add_scores(output, leaves.as_flattened(), scores);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_of_rows_get_what_each_row_gets_by_itself() {
        let mut random = fastrand::Rng::with_seed(0);
        let edges = Vec::from_iter((1..50).map(|edge| f64::from(edge) / 50.0));
        let input = |column| Input {
            column,
            binning: Binning::Ordered { edges: edges.clone(), period: None },
        };
        let response = Response::Classes { classes: vec![0.0, 1.0] };
        let basis = Basis { response, inputs: (0..3).map(input).collect(), terms: Vec::new() };
        let tree = |_| {
            let split =
                |_| Split { input: random.u32(..3), low: random.u8(..128), high: random.u8(128..) };
            let splits = (0..4).map(split).collect();
            Tree { splits, leaves: (0..3 << 4).map(|_| random.i8(..)).collect(), unit: 0.002 }
        };
        let trees = (0..20).map(tree).collect();
        let booster =
            Booster { statistics: vec![Vec::new(); 3], coefficients: vec![vec![0.3]; 3], trees };
        let cells: Vec<[f64; 3]> =
            (0..2 * BLOCK + 5).map(|_| [(); 3].map(|()| random.f64())).collect();
        let odds = |row: usize, output: usize| {
            let passes = |&Split { input, low, high }: &Split| {
                (low..=high)
                    .contains(&basis.inputs[input as usize].code(cells[row][input as usize], &[]))
            };
            let score = |tree: &Tree| {
                let leaf = tree
                    .splits
                    .iter()
                    .rev()
                    .fold(0, |leaf, split| 2 * leaf + usize::from(passes(split)));
                tree.unit * f32::from(tree.leaves[16 * output + leaf])
            };
            booster.trees.iter().map(score).sum::<f32>().exp()
        };

        let rows = Vec::from_iter(0..cells.len());
        for level in [Level::baseline(), Level::new()] {
            let means =
                basis.means(&[&booster, &booster], &|column, row| cells[row][column], &rows, level);
            for (at, mean) in means.into_iter().enumerate() {
                let (output, row) = (at / rows.len(), at % rows.len());
                let expected =
                    odds(row, output) / (0..3).map(|other| odds(row, other)).sum::<f32>();
                assert!((mean - expected).abs() < 1e-4, "row {row}: {mean}, not {expected}");
            }
        }
    }
}
