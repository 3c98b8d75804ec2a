//! Chooses a search path from the data, and builds it.
//!
//! The column count says little: a table of twenty columns may have three that matter. So the
//! planner builds a small tree on a sample, and counts the leaves that a few queries read.

use fearless_simd::{Level, dispatch};

use super::blocks::BLOCK_ROWS;
use super::collector::Collector;
use super::finder::{Batch, Finder, Share};
use super::goal::Goal;
use super::metric::{Formula, Sketch};
use super::sample::sample_rows;
use super::scan::Scan;
use super::screen::{Code, FEWEST_FOR_CELLS, Screen, has_vnni, multiplies_bytes};
use super::sorted::Sorted;
use super::tree::Tree;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::Executor;

/// A way of searching. Every path gives the same answer; they differ only in speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Path {
    /// Measures every row. For few rows, few queries, or a metric that allows nothing better.
    Scan,
    /// A sorted array, for one column.
    Sorted,
    /// A k-d tree, for data with few effective dimensions.
    Tree,
    /// Integer dot products that exclude nearly every row, for many dimensions. Euclidean only.
    Screen,
}

impl Default for Hints {
    fn default() -> Self {
        Self { path: None, k: 10, queries: usize::MAX, code: None, sketch: None }
    }
}

/// What is known about the searches to come.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hints {
    pub path: Option<Path>,
    pub k: usize,
    pub queries: usize,
    /// These two are forced only by tests.
    pub code: Option<Code>,
    pub sketch: Option<bool>,
}

/// Building any index takes longer than scanning for this many queries.
const FEW_QUERIES: usize = 24;
const FEW_ROWS: usize = 4 * BLOCK_ROWS;

pub(crate) fn build<T: Element>(
    matrix: Matrix<'_, T>,
    rows: Vec<u32>,
    formula: &Formula,
    hints: Hints,
    executor: &Executor,
) -> Result<Box<dyn Finder>> {
    let (count, columns) = (rows.len(), matrix.columns);
    let sortable = columns == 1 && formula.monotonic_within() == Some(1.0);
    let sketch = Sketch::new(formula).filter(|_| sketch_pays(count, columns, hints));
    let mut leaves_per_query = 2.0 * columns as f64;
    let path = match hints.path {
        _ if formula.monotonic_within().is_none() => Path::Scan,
        Some(Path::Screen) if !formula.is_euclidean() => Path::Scan,
        Some(Path::Sorted) if !sortable => Path::Tree,
        Some(path) => path,
        None if hints.queries <= FEW_QUERIES => Path::Scan,
        None if sortable => Path::Sorted,
        None if columns <= 4 => Path::Tree,
        None => {
            // Among many columns the screen's cells find what structure there is, without a trial.
            let is_hopeless = count <= FEW_ROWS || (formula.is_euclidean() && columns > 100);
            leaves_per_query = match is_hopeless {
                true => count.div_ceil(BLOCK_ROWS) as f64,
                false => estimate_leaves(matrix, &rows, formula, hints.k, executor)?,
            };
            cheapest(count, formula, sketch.is_some(), hints, leaves_per_query)
        }
    };
    Ok(match path {
        Path::Scan => Box::new(Scan::new(matrix, rows, sketch, executor)?),
        Path::Tree => {
            Box::new(Tree::new(matrix, rows, formula, sketch, leaves_per_query, executor)?)
        }
        Path::Sorted => Box::new(Sorted::new(matrix, rows, formula, executor)?),
        Path::Screen => {
            let best =
                |is_clustered| best_code(count, columns, hints.k, is_clustered, executor.level());
            let code = |is_clustered| hints.code.unwrap_or_else(|| best(is_clustered));
            Box::new(Screen::new(matrix, rows, formula, code, executor)?)
        }
    })
}

/// Whether a sketch excludes enough to repay its copy of the rows.
fn sketch_pays(rows: usize, columns: usize, hints: Hints) -> bool {
    let pays = columns > 4 && hints.queries > FEW_QUERIES && rows / BLOCK_ROWS >= hints.k;
    hints.sketch.unwrap_or(pays)
}

/// Compares nanoseconds per query, fitted to generated shapes and real arrays on a Zen 4.
fn cheapest(rows: usize, formula: &Formula, is_sketched: bool, hints: Hints, leaves: f64) -> Path {
    let (count, columns, k) = (rows as f64, formula.columns() as f64, hints.k as f64);
    // How often the k nearest so far are replaced, when rows come in no order.
    let (blocks, turnover) = (rows.div_ceil(BLOCK_ROWS) as f64, (count / k).ln());
    let (per_block, per_neighbour) = match is_sketched {
        true => (4.0 + 2.3 * columns, 12.0 + 2.2 * columns),
        false => (3.0 + 6.8 * columns, 1.2),
    };
    let scan = blocks * per_block + k * (9.0 + turnover * per_neighbour);

    // Leaves are read in no order, so they cost more as they outgrow the cache.
    let misses = 1.0 + 0.5 * (count * columns / 131_072.0).log2().max(0.0);
    let tree = leaves * (per_block + 8.0 + 0.5 * columns) * misses + k * (9.0 + per_neighbour);

    let every_row = blocks * (7.0 + 0.13 * columns);
    let placing_rows = 100.0 * count / hints.queries.min(rows.div_ceil(4)) as f64;
    let by_cells = 480.0 + leaves * (75.0 + 3.2 * columns) + placing_rows;
    let screen = match formula.is_euclidean() {
        true if rows < FEWEST_FOR_CELLS => every_row,
        true => (every_row + 260.0).min(by_cells),
        false => f64::INFINITY,
    };
    let screen = screen + 300.0 + 4.3 * columns + k * (9.0 + 0.6 * columns + 27.0 * turnover);

    let costs = [(tree, Path::Tree), (scan, Path::Scan), (screen, Path::Screen)];
    costs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Path::Scan, |(_, path)| path)
}

/// How many leaves of a tree over `rows` a query would read.
fn estimate_leaves<T: Element>(
    matrix: Matrix<'_, T>,
    rows: &[u32],
    formula: &Formula,
    k: usize,
    executor: &Executor,
) -> Result<f64> {
    const PROBES: usize = 16;
    let sample =
        sample_rows(rows, (rows.len() / 8).min((1 << 17) / matrix.columns).clamp(512, 8192));
    let leaves = sample.len().div_ceil(BLOCK_ROWS) as f64;
    let tree = Tree::new(matrix, sample, formula, None, 1.0, executor)?;

    let mut values = Vec::new();
    matrix.gather(sample_rows(rows, PROBES).into_iter().map(|row| row as usize), &mut values);
    let mut collectors: Vec<_> = Collector::several(&Goal::nearest(k.max(2)), PROBES);
    let batch = Batch { values: &values, formula, share: Share::ALL, executor };
    let mut read = tree.walk(&batch, &mut collectors) as f64 / PROBES as f64;

    // A tree that read a small share of its leaves has settled, and reads few more as it doubles.
    // One that read them all goes on doing so.
    let (mut leaves, all_leaves) = (leaves, rows.len().div_ceil(BLOCK_ROWS) as f64);
    while leaves < all_leaves {
        let growth = (all_leaves / leaves).min(2.0);
        (read, leaves) = (read * growth.powf(read / leaves), (2.0 * leaves).min(all_leaves));
    }
    Ok(read)
}

/// Byte codes multiply twice as fast, and leave more rows for the reference.
fn best_code(rows: usize, columns: usize, k: usize, is_clustered: bool, level: Level) -> Code {
    // With VNNI, 32-bit sums cost nothing more.
    let has_vnni = dispatch!(level, simd => has_vnni(simd));
    match columns {
        _ if !multiplies_bytes(level) || rows / k < 100 + columns / 8 => Code::Word,
        33.. if has_vnni => Code::ScaledByte,
        _ if rows / k < 1600 && columns <= 32 => Code::Word,
        ..=Code::MOST_BYTE_COLUMNS if !is_clustered => Code::Byte,
        ..=100 => Code::Word,
        _ => Code::ScaledByte,
    }
}
