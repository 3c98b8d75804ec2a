//! The top splits of a k-d tree, which tell the region of a row or a query.

use crate::rows::{Element, Matrix};

/// Rows below `(value, row)` in this column go left.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    pub column: u32,
    pub row: u32,
    pub value: f64,
}

/// The top splits as a binary heap: the root is at 1, and node `n` has children `2n` and `2n + 1`.
pub(crate) struct Splits(pub(super) Vec<Split>);

impl Splits {
    pub(super) fn new(depth: u32) -> Self {
        Self(vec![Split { column: 0, row: 0, value: f64::INFINITY }; 1 << depth])
    }

    pub(super) fn set(&mut self, found: &[(usize, Split)]) {
        found.iter().for_each(|&(node, split)| self.0[node] = split);
    }

    pub fn regions(&self) -> usize {
        self.0.len()
    }

    /// Writes the region of each query.
    pub fn locate(&self, queries: &[f64], columns: usize, regions: &mut [u32]) {
        let is_right = |start, split: &Split| queries[start + split.column as usize] >= split.value;
        self.descend(regions, |query| query * columns, is_right);
    }

    /// The same for training rows, whose numbers break ties so that equal values still divide
    /// evenly.
    pub(super) fn locate_rows<T: Element>(&self, matrix: Matrix<T>, rows: &[u32], out: &mut [u32]) {
        let item = |at: usize| (rows[at] as usize * matrix.columns, rows[at]);
        self.descend(out, item, |(start, row), split| {
            let value: f64 = matrix.values[start + split.column as usize].into();
            (value > split.value) | ((value >= split.value) & (row >= split.row))
        });
    }

    /// Writes the region of each `item`, given whether it lies to the right of a split.
    #[inline(always)]
    fn descend<Item: Copy>(
        &self,
        regions: &mut [u32],
        item: impl Fn(usize) -> Item,
        is_right: impl Fn(Item, &Split) -> bool,
    ) {
        // Several items at a time, so that their loads overlap.
        const TOGETHER: usize = 8;
        let last = regions.len().saturating_sub(1);
        for (regions, first) in regions.chunks_mut(TOGETHER).zip((0..).step_by(TOGETHER)) {
            let items: [Item; TOGETHER] = std::array::from_fn(|at| item((first + at).min(last)));
            let mut nodes = [1; TOGETHER];
            for _ in 0..self.regions().ilog2() {
                for at in 0..TOGETHER {
                    nodes[at] =
                        2 * nodes[at] + usize::from(is_right(items[at], &self.0[nodes[at]]));
                }
            }
            for (region, node) in regions.iter_mut().zip(nodes) {
                *region = (node - self.regions()) as u32;
            }
        }
    }
}
