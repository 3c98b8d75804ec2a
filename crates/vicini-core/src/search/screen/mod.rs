//! The path for many dimensions: an integer screen for Euclidean distance.
//!
//! Rows are gathered into *cells* around centres. Each is kept as its length from its centre and
//! an integer code for its direction ([`code`]), in panels ordered by length ([`panels`]). A query
//! visits its own cell first, skips the cells and panels that the triangle inequality rules out,
//! and bounds the other rows' keys by integer dot products ([`kernel`], [`bound`]). The reference
//! decides among the few rows left ([`shortlist`]).

mod bound;
mod centres;
mod code;
mod instructions;
mod kernel;
mod panels;
mod route;
mod shortlist;
mod visit;

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use self::bound::Encoding;
pub(crate) use self::centres::FEWEST_FOR_CELLS;
use self::centres::{Centres, Home};
pub(crate) use self::code::Code;
use self::code::Encoder;
pub(crate) use self::instructions::{has_vnni, multiplies_bytes};
use self::panels::{PANEL_ROWS, Panels, place_in_panel};
use super::collector::Collector;
use super::finder::{Batch, Finder};
use super::grouping::Groups;
use super::metric::Formula;
use super::plan::Path;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::{Executor, memory};

pub(crate) struct Screen<T> {
    /// The rows as they were given, in slot order, for the reference.
    values: Vec<T>,
    columns: usize,
    rows: Vec<u32>,
    lengths: Vec<f64>,
    centres: Centres,
    /// At least the distance between each pair of centres.
    separations: Vec<f64>,
    /// For each cell, padded like the centres: see [`bound::gap_past_bisector`].
    overhangs: Vec<f64>,
    radii: Vec<f64>,
    cells: Vec<Cell>,
    panels: Panels,
    spans: Vec<Span>,
    /// For each panel, the least length from there to the end of its cell, and the greatest from
    /// the start of its cell to there.
    shortest: Vec<f64>,
    longest: Vec<f64>,
}

/// The rows around one centre.
struct Cell {
    panels: Range<usize>,
    /// Their greatest length, and their greatest error.
    encoding: Encoding,
}

/// The slots of one panel.
struct Span {
    centre: u32,
    first_slot: u32,
    slots: u32,
}

impl<T: Element> Screen<T> {
    /// `code` chooses the code, given whether the rows fell into several cells.
    pub fn new(
        matrix: Matrix<'_, T>,
        rows: Vec<u32>,
        formula: &Formula,
        code: impl FnOnce(bool) -> Code,
        executor: &Executor,
    ) -> Result<Self> {
        let (columns, scales) = (matrix.columns, formula.scales());
        let centres = Centres::choose(matrix, &rows, scales, executor)?;
        let (homes, overhangs) = centres.assign(matrix, &rows, scales, executor)?;
        let (rows, starts) = order_rows(rows, homes, centres.len(), executor)?;

        let (mut cells, mut spans) = (Vec::new(), Vec::new());
        for (cell, centre) in starts.windows(2).zip(0..) {
            let first_panel = spans.len();
            spans.extend((cell[0]..cell[1]).step_by(PANEL_ROWS).map(|first_slot| {
                let slots = (cell[1] - first_slot).min(PANEL_ROWS as u32);
                Span { centre, first_slot, slots }
            }));
            cells.push(Cell { panels: first_panel..spans.len(), encoding: Encoding::default() });
        }

        let mut screen = Self {
            values: memory::zeroed(rows.len() * columns)?,
            lengths: memory::zeroed(rows.len())?,
            panels: Panels::zeroed(code(centres.len() > 1), spans.len(), columns)?,
            separations: dispatch!(executor.level(), simd => centres.separations(simd, scales)),
            radii: vec![0.0; overhangs.len()],
            overhangs,
            shortest: Vec::new(),
            longest: Vec::new(),
            columns,
            rows,
            centres,
            cells,
            spans,
        };
        screen.fill(matrix, scales, executor)?;
        Ok(screen)
    }

    fn fill(&mut self, matrix: Matrix<'_, T>, scales: &[f64], executor: &Executor) -> Result<()> {
        let (rows, centres, columns) = (&self.rows, &self.centres, self.columns);
        let nanos = rows.len() as f64 * (20.0 + 1.5 * columns as f64);
        let panels_per_task = self.spans.len().div_ceil(16 * executor.threads_for(nanos)).min(256);
        let code = self.panels.code;
        let (mut values, mut lengths) = (&mut self.values[..], &mut self.lengths[..]);
        let mut panels = self.panels.panels_mut();
        let tasks = self.spans.chunks(panels_per_task).map(|spans| {
            let slots: usize = spans.iter().map(|span| span.slots as usize).sum();
            Stretch {
                rows: &rows[spans[0].first_slot as usize..][..slots],
                values: values.split_off_mut(..slots * columns).unwrap_or_default(),
                lengths: lengths.split_off_mut(..slots).unwrap_or_default(),
                panels: panels.by_ref().take(spans.len()).collect(),
                spans,
            }
        });
        let encodings = executor.map(nanos, tasks, |stretch| {
            Ok(dispatch!(executor.level(), simd => stretch.fill(simd, matrix, centres, scales, code)))
        })?;
        for (span, encoding) in self.spans.iter().zip(encodings.into_iter().flatten()) {
            let cell = &mut self.cells[span.centre as usize];
            cell.encoding = cell.encoding.widened_by(encoding);
            self.radii[span.centre as usize] = cell.encoding.length;
            let lengths = &self.lengths[span.first_slot as usize..][..span.slots as usize];
            self.shortest.push(lengths.iter().copied().fold(f64::INFINITY, f64::min));
            self.longest.push(cell.encoding.length);
        }
        for panel in self.cells.iter().flat_map(|cell| cell.panels.clone().rev().skip(1)) {
            self.shortest[panel] = self.shortest[panel].min(self.shortest[panel + 1]);
        }
        Ok(())
    }

    #[inline(always)]
    fn matrix(&self) -> Matrix<'_, T> {
        Matrix { values: &self.values, columns: self.columns }
    }
}

/// The rows by cell and then by length, and where each cell starts.
fn order_rows(
    rows: Vec<u32>,
    homes: Vec<Home>,
    cells: usize,
    executor: &Executor,
) -> Result<(Vec<u32>, Vec<u32>)> {
    let Groups { mut positions, starts } = Groups::new(&homes, |home| home.centre, cells)?;
    let mut rest = positions.as_mut_slice();
    let cells = starts.windows(2).map(|cell| rest.split_off_mut(..(cell[1] - cell[0]) as usize));
    executor.map(20.0 * rows.len() as f64, cells.flatten(), |cell| {
        let entry = |&at: &u32| {
            u64::from(homes[at as usize].short_length) << 32 | u64::from(rows[at as usize])
        };
        let mut entries: Vec<u64> = cell.iter().map(entry).collect();
        entries.sort_unstable();
        cell.iter_mut().zip(entries).for_each(|(row, entry)| *row = entry as u32);
        Ok(())
    })?;
    Ok((positions, starts))
}

/// The part of a screen that one task fills in.
struct Stretch<'a, T> {
    rows: &'a [u32],
    spans: &'a [Span],
    panels: Vec<&'a mut [i16]>,
    values: &'a mut [T],
    lengths: &'a mut [f64],
}

impl<T: Element> Stretch<'_, T> {
    /// Returns each panel's encoding.
    #[simd]
    fn fill<S: Simd>(
        self,
        simd: S,
        matrix: Matrix<'_, T>,
        centres: &Centres,
        scales: &[f64],
        code: Code,
    ) -> Vec<Encoding> {
        let mut encoder = Encoder::new(scales);
        let mut encodings = Vec::with_capacity(self.spans.len());
        let (mut rows, mut values, mut lengths) = (
            self.rows.iter(),
            self.values.chunks_exact_mut(matrix.columns),
            self.lengths.iter_mut(),
        );
        for (span, panel) in self.spans.iter().zip(self.panels) {
            // Copy the whole panel first, so that the trips to memory overlap.
            let mut copies: [&[T]; PANEL_ROWS] = [&[]; PANEL_ROWS];
            let copies = &mut copies[..span.slots as usize];
            for ((kept, &row), copy) in copies.iter_mut().zip(&mut rows).zip(&mut values) {
                copy.copy_from_slice(matrix.row(row as usize));
                *kept = copy;
            }
            let mut whole = Encoding::default();
            for (lane, (copy, length)) in copies.iter().zip(&mut lengths).enumerate() {
                *length = encoder.measure(simd, copy, centres.point(span.centre as usize));
                let (encoding, pairs) = encoder.encode_row(simd, code, *length);
                place_in_panel(code, panel, lane, (encoding, pairs));
                whole = whole.widened_by(encoding);
            }
            encodings.push(whole);
        }
        encodings
    }
}

impl<T: Element> Finder for Screen<T> {
    fn path(&self) -> Path {
        Path::Screen
    }

    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn copy_slot(&self, slot: usize, out: &mut Vec<f64>) {
        self.matrix().gather([slot].into_iter(), out);
    }

    fn nanos(&self, k: usize) -> f64 {
        let share_read = if self.cells.len() > 1 { 0.1 } else { 1.0 };
        let bytes = (self.spans.len() * self.panels.bytes_per_panel()) as f64;
        0.01 * bytes * share_read + (200.0 + self.columns as f64) * k as f64
    }

    fn batch_size(&self) -> usize {
        480
    }

    fn can_share(&self) -> bool {
        true
    }

    fn regions(&self) -> usize {
        self.cells.len()
    }

    fn locate(&self, batch: &Batch<'_>, regions: &mut [u32]) {
        dispatch!(batch.executor.level(), simd => route::locate(simd, &self.centres, batch, regions));
    }

    fn search(&self, batch: &Batch<'_>, collectors: &mut [Collector]) -> Result<()> {
        dispatch!(batch.executor.level(), simd => route::search(simd, self, batch, collectors))
    }
}
