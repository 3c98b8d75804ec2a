//! The inverted lists: how the rows are stored, and how that is built.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::coarse::{Assignment, Centroids};
use super::instructions::{BYTE_MULTIPLY_BITS, VNNI_BITS, vector_bits};
use super::kmeans::train_centroids;
use super::panels::{PANEL_ROWS, Panels};
use super::quantise::{Encoding, Quantiser};
use crate::error::Result;
use crate::index::{BuildInput, Quantisation};
use crate::rows::{Element, Matrix, OwnedRows, with_matrix};
use crate::runtime::memory::{self, take};
use crate::topk::Groups;

pub(crate) struct IvfIndex {
    /// For each slot: the values as they were given, the row's number, and its residual norm. Slots
    /// are ordered by list and then by norm.
    pub(super) values: OwnedRows,
    pub(super) rows: Vec<u32>,
    pub(super) norms: Vec<f64>,
    pub(super) centroids: Centroids,
    /// At least the distance between each pair of centroids.
    pub(super) separations: Vec<f64>,
    pub(super) lists: Vec<List>,
    /// For each list, padded like the centroids: its greatest norm, and its
    /// [bisector slack](super::bound::bisector_slack).
    pub(super) radii: Vec<f64>,
    pub(super) slacks: Vec<f64>,
    pub(super) panels: Panels,
    pub(super) panel_slots: Vec<PanelSlots>,
    /// For each panel, the least norm from there to the end of its list, and the greatest from the
    /// start of its list to there. Rows are sorted by a rounded norm, and these stay true whatever
    /// that does.
    pub(super) least_norms: Vec<f64>,
    pub(super) greatest_norms: Vec<f64>,
}

/// The rows of one centroid.
pub(super) struct List {
    pub panels: Range<usize>,
    /// Their greatest norm, and their greatest error.
    pub encoding: Encoding,
}

#[derive(Clone, Copy)]
pub(super) struct PanelSlots {
    list: u32,
    pub first: u32,
    pub count: u32,
}

impl IvfIndex {
    pub fn new(input: &BuildInput<'_>, rows: Vec<u32>) -> Result<Self> {
        let centroids = train_centroids(input, &rows)?;
        let assignment = centroids.assign(input, &rows)?;
        let Groups { positions: rows, starts } = sort_by_list(input, rows, &assignment)?;
        // Frees the rest of the assignment before the large copies are made.
        let slacks = { assignment }.slacks;

        let (mut lists, mut panel_slots) = (Vec::new(), Vec::new());
        for list in 0..centroids.len {
            let (first_panel, end) = (panel_slots.len(), starts[list + 1]);
            for first in (starts[list]..end).step_by(PANEL_ROWS) {
                let count = (end - first).min(PANEL_ROWS as u32);
                panel_slots.push(PanelSlots { list: list as u32, first, count });
            }
            let panels = first_panel..panel_slots.len();
            lists.push(List { panels, encoding: Encoding::default() });
        }
        let best = || best_quantisation(input, rows.len(), lists.len() > 1);
        let quantisation = input.hints.quantisation.unwrap_or_else(best);
        let mut index = Self {
            values: OwnedRows::F32(Vec::new(), 0),
            norms: memory::zeroed(rows.len())?,
            panels: Panels::zeroed(quantisation, panel_slots.len(), input.data.columns())?,
            separations: centroids.separations(input),
            radii: vec![0.0; slacks.len()],
            least_norms: Vec::new(),
            greatest_norms: Vec::new(),
            slacks,
            rows,
            centroids,
            lists,
            panel_slots,
        };
        with_matrix!(input.data, matrix => index.fill(input, matrix))?;
        Ok(index)
    }

    /// Copies and encodes the rows.
    fn fill<T: Element>(&mut self, input: &BuildInput<'_>, matrix: Matrix<'_, T>) -> Result<()> {
        let Self { rows, norms, centroids, panels, panel_slots, .. } = self;
        let (executor, kind, columns) = (input.executor, panels.quantisation, matrix.columns);
        let nanos = rows.len() as f64 * (20.0 + 1.5 * columns as f64);
        let per_job = panel_slots.len().div_ceil(16 * executor.threads_for(nanos)).min(256);
        let mut values = memory::zeroed::<T>(rows.len() * columns)?;
        let (mut values_left, mut norms_left) = (&mut values[..], &mut norms[..]);
        let jobs = panel_slots.chunks(per_job).zip(panels.chunks_mut(per_job)).map(|job| {
            let count: usize = job.0.iter().map(|slots| slots.count as usize).sum();
            (job, take(&mut values_left, count * columns), take(&mut norms_left, count))
        });
        let each = executor.map(nanos, jobs, |((slots, mut panels), mut values, mut norms)| {
            let mut quantiser = Quantiser::new(kind, input.formula, executor);
            let (panel_size, mut encodings) = (panels.len() / slots.len(), Vec::new());
            for &PanelSlots { list, first, count } in slots {
                // Copy the whole panel first, so that the cache misses overlap.
                let (count, centroid) = (count as usize, centroids.point(list as usize));
                let copies = take(&mut values, count * columns);
                for (copy, &row) in copies.chunks_mut(columns).zip(&rows[first as usize..]) {
                    copy.copy_from_slice(matrix.row(row as usize));
                }
                let copies = Matrix { values: copies, columns }.erase();
                let (panel, norms) = (take(&mut panels, panel_size), take(&mut norms, count));
                encodings.push(quantiser.fill_panel(copies, centroid, panel, norms));
            }
            Ok(encodings)
        })?;
        self.values = OwnedRows::new(values, columns);
        self.summarise(&each.concat());
        Ok(())
    }

    /// Works out the ranges of norms that let a query skip lists and panels.
    fn summarise(&mut self, encodings: &[Encoding]) {
        for (panel, &PanelSlots { list, first, count }) in self.panel_slots.iter().enumerate() {
            let all = &mut self.lists[list as usize].encoding;
            *all = all.merge(encodings[panel]);
            self.radii[list as usize] = all.norm;
            let norms = &self.norms[first as usize..][..count as usize];
            self.least_norms.push(norms.iter().copied().fold(f64::INFINITY, f64::min));
            self.greatest_norms.push(all.norm);
        }
        for List { panels, .. } in &self.lists {
            let least = &mut self.least_norms[panels.clone()];
            (1..least.len()).rev().for_each(|at| least[at - 1] = least[at - 1].min(least[at]));
        }
    }
}

/// The rows, grouped by list and then ordered by norm.
fn sort_by_list(input: &BuildInput, rows: Vec<u32>, assigned: &Assignment) -> Result<Groups> {
    let mut groups = Groups::new(&assigned.lists, assigned.slacks.len())?;
    let mut rest = groups.positions.as_mut_slice();
    let jobs = groups.starts.windows(2).map(|list| take(&mut rest, (list[1] - list[0]) as usize));
    input.executor.map(20.0 * rows.len() as f64, jobs, |list| {
        let key =
            |&at: &u32| u64::from(assigned.norms[at as usize]) << 32 | u64::from(rows[at as usize]);
        let mut keys: Vec<u64> = list.iter().map(key).collect();
        keys.sort_unstable();
        list.iter_mut().zip(keys).for_each(|(row, key)| *row = key as u32);
        Ok(())
    })?;
    Ok(groups)
}

/// Int8 codes multiply twice as fast as int16 codes, but leave more candidates for the reference.
fn best_quantisation(input: &BuildInput<'_>, rows: usize, has_lists: bool) -> Quantisation {
    fn bits_of<S: Simd>(_: S) -> usize {
        vector_bits::<S>()
    }
    let (columns, rows_per_neighbour) = (input.data.columns(), rows / input.hints.k);
    let bits = dispatch!(input.executor.level(), simd => bits_of(simd));
    match columns {
        _ if bits < BYTE_MULTIPLY_BITS => Quantisation::Int16,
        _ if rows_per_neighbour < 100 + columns / 8 => Quantisation::Int16,
        // With VNNI, 32-bit sums cost nothing more.
        33.. if bits == VNNI_BITS => Quantisation::ScaledInt8,
        ..=32 if rows_per_neighbour < 1600 => Quantisation::Int16,
        ..=Quantisation::MOST_INT8_COLUMNS if !has_lists => Quantisation::Int8,
        ..=100 => Quantisation::Int16,
        _ => Quantisation::ScaledInt8,
    }
}
