//! Orders the rows of one bucket by median splits, down to leaves.
//!
//! Each split takes the column of greatest spread. Its median is found by histogram select: a
//! counting sort into bins, and then quickselect in the one bin that holds the middle.

use std::ops::Range;

use super::splits::Split;
use crate::index::{BLOCK_ROWS, BuildInput};
use crate::metric::Formula;
use crate::rows::{Element, Matrix, with_matrix};
use crate::runtime::LANES;
use crate::statistics::extent;
use crate::topk::{equal_bins, find_starts, ordered_bits, scatter};

const MOST_BINS: usize = 256;

struct Splitter<'a, T> {
    /// A compact copy of the rows. An *entry* is the number of a row in this copy.
    matrix: Matrix<'a, T>,
    rows: &'a [u32],
    formula: &'a Formula,
    spreads: Vec<f64>,
    bins: Vec<u8>,
    spare: Vec<u32>,
    keys: Vec<u128>,
    /// Splits of nodes below this number go to `found`.
    remembered: usize,
    found: Vec<(usize, Split)>,
}

/// The entries of a subtree, sorted into bins along one column.
struct Binned {
    column: usize,
    ends: [u32; MOST_BINS],
}

/// Orders `rows` as the subtree of `node`, and returns its splits of nodes below `remembered`.
pub(crate) fn order_subtree(
    input: &BuildInput<'_>,
    rows: &mut [u32],
    node: usize,
    remembered: usize,
) -> Vec<(usize, Split)> {
    let mut entries: Vec<u32> = (0..rows.len() as u32).collect();
    let found = with_matrix!(input.data, matrix => {
        let mut splitter = Splitter {
            matrix: Matrix { values: &compact_copy(matrix, rows), ..matrix },
            rows,
            formula: input.formula,
            spreads: vec![0.0; matrix.columns],
            bins: vec![0; rows.len()],
            spare: vec![0; rows.len()],
            keys: Vec::new(),
            remembered,
            found: Vec::new(),
        };
        splitter.split(node, &mut entries);
        splitter.found
    });
    entries.iter_mut().for_each(|entry| *entry = rows[*entry as usize]);
    rows.copy_from_slice(&entries);
    found
}

fn compact_copy<T: Element>(matrix: Matrix<'_, T>, rows: &[u32]) -> Vec<T> {
    let mut values = Vec::with_capacity(rows.len() * matrix.columns);
    for (at, &row) in rows.iter().enumerate() {
        if let Some(&ahead) = rows.get(at + BLOCK_ROWS) {
            matrix.prefetch(ahead as usize);
        }
        values.extend_from_slice(matrix.row(row as usize));
    }
    values
}

impl<T: Element> Splitter<'_, T> {
    fn split(&mut self, node: usize, entries: &mut [u32]) {
        if entries.len() > BLOCK_ROWS {
            let (column, times) = self.choose(entries);
            let binned = self.bin(column, entries);
            self.halve(node, entries, 0..entries.len(), &binned, times);
        }
    }

    /// Splits `part` of the binned entries, `times` times in their column and then in others.
    fn halve(
        &mut self,
        node: usize,
        entries: &mut [u32],
        part: Range<usize>,
        binned: &Binned,
        times: u32,
    ) {
        if times == 0 || part.len() <= BLOCK_ROWS {
            return self.split(node, &mut entries[part]);
        }
        // Only the entries in the bin that holds the middle may be on the wrong side of it.
        let (middle, Binned { column, ends }) = (part.start + left_size(part.len()), binned);
        let bin = ends.partition_point(|&end| end as usize <= middle);
        let start = part.start.max(bin.checked_sub(1).map_or(0, |before| ends[before] as usize));
        let unsure = &mut entries[start..part.end.min(ends[bin] as usize)];
        let (matrix, keys) = (self.matrix, &mut self.keys);
        let key = |&entry: &u32| {
            u128::from(ordered_bits(matrix.value(entry as usize, *column))) << 64
                | u128::from(entry)
        };
        keys.clear();
        keys.extend(unsure.iter().map(key));
        let entry = *keys.select_nth_unstable(middle - start).1 as u32;
        unsure.iter_mut().zip(&*keys).for_each(|(entry, &key)| *entry = key as u32);
        if node < self.remembered {
            let (row, value) = (self.rows[entry as usize], matrix.value(entry as usize, *column));
            self.found.push((node, Split { column: *column as u32, row, value }));
        }
        self.halve(2 * node, entries, part.start..middle, binned, times - 1);
        self.halve(2 * node + 1, entries, middle..part.end, binned, times - 1);
    }

    /// A counting sort, whose bins cover the values of a few of the entries.
    fn bin(&mut self, column: usize, entries: &mut [u32]) -> Binned {
        let (matrix, len) = (self.matrix, entries.len());
        let sampled =
            |eighth: usize| matrix.value(entries[(2 * eighth + 1) * len / 16] as usize, column);
        let range = extent((0..8).map(sampled));
        let count = (len / 2).min(MOST_BINS);
        let (bin_of, bins) = (equal_bins(range, count as u32 - 1), &mut self.bins[..len]);
        for (bin, &entry) in bins.iter_mut().zip(&*entries) {
            *bin = bin_of(matrix.value(entry as usize, column)) as u8;
        }
        let (spare, mut ends) = (&mut self.spare[..len], [len as u32; MOST_BINS]);
        spare.copy_from_slice(entries);
        ends[..count].fill(0);
        find_starts(bins, |&bin| bin.into(), &mut ends[..count]);
        scatter(bins, |&bin| bin.into(), &mut ends, |place, from| entries[place] = spare[from]);
        Binned { column, ends }
    }

    /// The widest column, and how many times to split in it: twice if its halves would soon be
    /// split in it again, which saves a counting sort.
    fn choose(&mut self, entries: &[u32]) -> (usize, u32) {
        let pairs = (entries.len() / 16).clamp(4, 64);
        let widest = self.widest_column(entries, pairs);
        let widest = widest.or_else(|| self.widest_column(entries, entries.len() / 2));
        let Some((column, widest)) = widest else { return (0, 2) };
        // The splits that columns wider than half of the widest would take first.
        let rivals = self.spreads.iter().filter(|&&spread| spread > 0.5 * widest).count();
        let splits_left = entries.len().div_ceil(BLOCK_ROWS).next_power_of_two().ilog2() as usize;
        (column, if rivals < splits_left && rivals <= 4 { 2 } else { 1 })
    }

    /// The column in which some pairs of rows differ most, and by how much, if any differs.
    fn widest_column(&mut self, entries: &[u32], pairs: usize) -> Option<(usize, f64)> {
        self.spreads.fill(0.0);
        // Pairs are half the subtree apart, since adjacent rows of a sorted table look alike.
        let (front, back) = entries.split_at(entries.len() / 2);
        for pair in (0..front.len()).step_by(front.len() / pairs) {
            let rows = [front[pair], back[pair]].map(|entry| self.matrix.row(entry as usize));
            for (spread, (&a, &b)) in self.spreads.iter_mut().zip(rows[0].iter().zip(rows[1])) {
                *spread += (a.into() - b.into()).abs();
            }
        }
        let mut widest = (0, 0.0);
        for (column, spread) in self.spreads.iter_mut().enumerate() {
            *spread = self.formula.abs_difference(column, *spread / pairs as f64);
            if *spread > widest.1 {
                widest = (column, *spread);
            }
        }
        (widest.1 > 0.0).then_some(widest)
    }
}

/// About half of `rows`, in whole children of the node that holds them.
fn left_size(rows: usize) -> usize {
    let mut child = BLOCK_ROWS;
    while child * LANES < rows {
        child *= LANES;
    }
    (rows + child) / (2 * child) * child
}
