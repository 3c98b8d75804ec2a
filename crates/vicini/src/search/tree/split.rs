//! Orders rows into leaves by median splits. The order affects only speed: boxes are computed from
//! the rows that end up in them.

use super::CHILDREN;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::Crew;
use crate::runtime::memory::{self, prefetch};
use crate::search::blocks::BLOCK_ROWS;
use crate::search::collector::ordered_bits;
use crate::search::metric::Formula;

/// Splits are remembered down to this depth, to locate queries.
const DEEPEST: u32 = 14;

#[derive(Clone, Copy)]
struct Split {
    column: usize,
    value: f64,
}

/// The top splits as a binary heap: the root is at 1, and node `n` has children `2n` and `2n + 1`.
pub(super) struct Splits(Vec<Split>);

impl Splits {
    pub fn regions(&self) -> usize {
        self.0.len()
    }

    pub fn locate(&self, queries: &[f64], columns: usize, regions: &mut [u32]) {
        regions.fill(1);
        // A level at a time, so that the queries' loads overlap.
        for _ in 0..self.regions().ilog2() {
            for (query, node) in queries.chunks_exact(columns).zip(&mut *regions) {
                let split = self.0[*node as usize];
                *node = 2 * *node + u32::from(query[split.column] >= split.value);
            }
        }
        regions.iter_mut().for_each(|node| *node -= self.regions() as u32);
    }
}

/// The rows of one subtree. Each entry is a sort key in its high half and a row in its low half.
struct Subtree<'a> {
    node: usize,
    entries: &'a mut [u64],
}

pub(super) fn order_rows<T: Element>(
    matrix: Matrix<'_, T>,
    rows: &mut [u32],
    formula: &Formula,
    crew: &Crew,
) -> Result<Splits> {
    let mut entries = memory::zeroed::<u64>(rows.len())?;
    entries.iter_mut().zip(&*rows).for_each(|(entry, &row)| *entry = row.into());
    let depth = rows.len().div_ceil(BLOCK_ROWS).ilog2();
    let mut splits = vec![Split { column: 0, value: f64::INFINITY }; 1 << depth.min(DEEPEST)];
    let remembered = splits.len();

    // Large subtrees are split a level at a time, until there are enough to share among threads.
    let nanos = 5.0 * rows.len() as f64 * f64::from(depth);
    let task_size = (rows.len() / (4 * crew.threads_for(nanos))).min(1 << 18);
    let mut pending = vec![Subtree { node: 1, entries: &mut entries }];
    while !pending.is_empty() {
        let results = crew.map(nanos, pending.into_iter(), |subtree| {
            let mut splitter =
                Splitter { formula, spreads: Vec::new(), remembered, found: Vec::new() };
            let unfinished = match subtree.entries.len() {
                len if len <= task_size => {
                    splitter.split_fully(matrix, subtree);
                    Vec::new()
                }
                _ => splitter.split(matrix, subtree).into_iter().flatten().collect(),
            };
            Ok((unfinished, splitter.found))
        })?;
        pending = Vec::new();
        for (unfinished, found) in results {
            pending.extend(unfinished);
            found.into_iter().for_each(|(node, split)| splits[node] = split);
        }
    }
    rows.iter_mut().zip(&entries).for_each(|(row, &entry)| *row = entry as u32);
    Ok(Splits(splits))
}

/// About half of `rows`, in whole children of the node that holds them.
fn left_size(rows: usize) -> usize {
    let mut child = BLOCK_ROWS;
    while child * CHILDREN < rows {
        child *= CHILDREN;
    }
    (rows + child) / (2 * child) * child
}

struct Splitter<'a> {
    formula: &'a Formula,
    spreads: Vec<f64>,
    /// Splits of nodes below this number go to `found`.
    remembered: usize,
    found: Vec<(usize, Split)>,
}

impl Splitter<'_> {
    fn split_fully<T: Element>(&mut self, matrix: Matrix<'_, T>, subtree: Subtree<'_>) {
        const CACHE_BYTES: usize = 256 << 10;
        let row_bytes = matrix.columns * size_of::<T>();
        let fits_cache = subtree.entries.len() * row_bytes <= CACHE_BYTES;
        if !fits_cache || matrix.len() * row_bytes <= 4 * CACHE_BYTES {
            for half in self.split(matrix, subtree).into_iter().flatten() {
                self.split_fully(matrix, half);
            }
            return;
        }
        // These rows are scattered over memory, so the levels below work on a compact copy.
        let rows: Vec<u32> = subtree.entries.iter().map(|&entry| entry as u32).collect();
        let mut values = Vec::with_capacity(rows.len() * matrix.columns);
        for rows in rows.chunks(BLOCK_ROWS) {
            rows.iter().for_each(|&row| prefetch(&matrix.row(row as usize)[0]));
            rows.iter().for_each(|&row| values.extend_from_slice(matrix.row(row as usize)));
        }
        let Subtree { node, entries } = subtree;
        entries.iter_mut().zip(0..).for_each(|(entry, copy)| *entry = copy);
        self.split_fully(Matrix { values: &values, ..matrix }, Subtree { node, entries });
        entries.iter_mut().for_each(|entry| *entry = rows[*entry as u32 as usize].into());
    }

    /// The two halves, unless the subtree is a leaf.
    fn split<'e, T: Element>(
        &mut self,
        matrix: Matrix<'_, T>,
        subtree: Subtree<'e>,
    ) -> Option<[Subtree<'e>; 2]> {
        let Subtree { node, entries } = subtree;
        if entries.len() <= BLOCK_ROWS {
            return None;
        }
        let middle = left_size(entries.len());
        let split = self.partition(matrix, entries, middle);
        if node < self.remembered {
            self.found.push((node, split));
        }
        let (left, right) = entries.split_at_mut(middle);
        Some([
            Subtree { node: 2 * node, entries: left },
            Subtree { node: 2 * node + 1, entries: right },
        ])
    }

    /// Moves the `middle` lowest rows in the widest column to the front.
    fn partition<T: Element>(
        &mut self,
        matrix: Matrix<'_, T>,
        entries: &mut [u64],
        middle: usize,
    ) -> Split {
        let sampled = (entries.len() / 8).clamp(8, 128);
        let widest = self.widest_column(matrix, entries, entries.len() / sampled);
        let column = widest.or_else(|| self.widest_column(matrix, entries, 1)).unwrap_or(0);
        let Matrix { values, columns } = matrix;
        let cell = |entry: u64| values[entry as u32 as usize * columns + column].into();

        // Keys are short, so they are taken from a typical value: an offset then costs no precision.
        let [a, b, c]: [f64; 3] = [0, middle, entries.len() - 1].map(|at| cell(entries[at]));
        let origin = a.max(b).min(a.min(b).max(c));
        for entries in entries.chunks_mut(64) {
            // Loads alone, so that as many as possible are on their way at once.
            let mut cells = [0.0; 64];
            cells.iter_mut().zip(&*entries).for_each(|(value, &entry)| *value = cell(entry));
            for (entry, value) in entries.iter_mut().zip(cells) {
                *entry = ordered_bits(value - origin) >> 32 << 32 | u64::from(*entry as u32);
            }
        }
        Split { column, value: cell(*entries.select_nth_unstable(middle).1) }
    }

    /// The column in which every `step`-th row differs most from another, if any differs.
    fn widest_column<T: Element>(
        &mut self,
        matrix: Matrix<'_, T>,
        entries: &[u64],
        step: usize,
    ) -> Option<usize> {
        self.spreads.clear();
        self.spreads.resize(matrix.columns, 0.0);
        let row = |entry: &u64| matrix.row(*entry as u32 as usize);
        // Pairs are half the subtree apart, since adjacent rows of a sorted table look alike.
        let (front, back) = entries.split_at(entries.len() / 2);
        for (first, second) in front.iter().zip(back).step_by(step.div_ceil(2)) {
            for (spread, (&a, &b)) in
                self.spreads.iter_mut().zip(row(first).iter().zip(row(second)))
            {
                *spread += (a.into() - b.into()).abs();
            }
        }
        let pairs = front.len().div_ceil(step.div_ceil(2)) as f64;
        let gaps = self
            .spreads
            .iter()
            .enumerate()
            .map(|(column, spread)| (column, self.formula.gap(column, spread / pairs)));
        let (column, spread) = gaps.max_by(|a, b| a.1.total_cmp(&b.1))?;
        (spread > 0.0).then_some(column)
    }
}
