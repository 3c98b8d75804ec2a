//! Chooses a search path from the data, and builds it.
//!
//! The column count says little: a table of twenty columns may have three that matter. So the
//! planner builds a small tree on a sample, and counts the leaves that a few queries read.

use fearless_simd::Level;

use super::blocks::BLOCK_ROWS;
use super::collector::Collector;
use super::finder::{Batch, Finder, Share};
use super::goal::Goal;
use super::metric::Formula;
use super::sample::sample_rows;
use super::scan::Scan;
use super::screen::{Code, FEWEST_FOR_CELLS, Screen};
use super::sorted::Sorted;
use super::tree::Tree;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::Crew;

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

/// What is known about the searches to come.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hints {
    pub path: Option<Path>,
    pub k: usize,
    pub queries: usize,
    /// Forced only by tests.
    pub code: Option<Code>,
}

/// Building any index takes longer than scanning for this many queries.
const FEW_QUERIES: usize = 24;
const FEW_ROWS: usize = 4 * BLOCK_ROWS;

pub(crate) fn build<T: Element>(
    matrix: Matrix<'_, T>,
    rows: Vec<u32>,
    formula: &Formula,
    hints: Hints,
    crew: &Crew,
) -> Result<Box<dyn Finder>> {
    let mut leaves_per_query = 2.0 * matrix.columns as f64;
    let sortable = matrix.columns == 1 && formula.monotonic_within() == Some(1.0);
    let path = match hints.path {
        _ if formula.monotonic_within().is_none() => Path::Scan,
        Some(Path::Screen) if !formula.is_euclidean() => Path::Scan,
        Some(Path::Sorted) if !sortable => Path::Tree,
        Some(path) => path,
        None if hints.queries <= FEW_QUERIES => Path::Scan,
        None if sortable && rows.len() > FEW_ROWS => Path::Sorted,
        None if matrix.columns <= 4 && rows.len() > FEW_ROWS => Path::Tree,
        None => {
            // Among many columns the screen's cells find what structure there is, without a trial.
            let is_hopeless =
                rows.len() <= FEW_ROWS || (formula.is_euclidean() && matrix.columns > 100);
            leaves_per_query = match is_hopeless {
                true => rows.len().div_ceil(BLOCK_ROWS) as f64,
                false => estimate_leaves(matrix, &rows, formula, hints.k, crew)?,
            };
            cheapest(rows.len(), formula, hints.k, leaves_per_query)
        }
    };
    Ok(match path {
        Path::Scan => Box::new(Scan::new(matrix, rows, crew)?),
        Path::Tree => Box::new(Tree::new(matrix, rows, formula, leaves_per_query, crew)?),
        Path::Sorted => Box::new(Sorted::new(matrix.values, rows, crew)?),
        Path::Screen => {
            let count = rows.len();
            let code = |clustered: bool| {
                let bytes = !clustered && bytes_pay(count, matrix.columns, hints.k, crew.level());
                hints.code.unwrap_or(if bytes { Code::Byte } else { Code::Word })
            };
            Box::new(Screen::new(matrix, rows, formula, code, crew)?)
        }
    })
}

/// Compares rough nanoseconds per query, fitted to the benchmark's shapes and real arrays.
fn cheapest(rows: usize, formula: &Formula, k: usize, leaves_per_query: f64) -> Path {
    let columns = formula.columns() as f64;
    let tree = leaves_per_query * (30.0 + 5.0 * columns);
    let scan = rows.div_ceil(BLOCK_ROWS) as f64 * (5.0 + 3.0 * columns);
    // Choosing among cells is part of the screen's fixed cost, and a small table has none.
    let fixed = if rows < FEWEST_FOR_CELLS { 1200.0 } else { 3800.0 };
    let screen = match formula.is_euclidean() {
        true => {
            fixed + k as f64 * (100.0 + 0.5 * columns) + leaves_per_query * (4.0 + 0.5 * columns)
        }
        false => f64::INFINITY,
    };
    let costs = [(tree, Path::Tree), (scan, Path::Scan), (screen, Path::Screen)];
    costs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Path::Scan, |(_, path)| path)
}

/// How many leaves of a tree over `rows` a query would read.
fn estimate_leaves<T: Element>(
    matrix: Matrix<'_, T>,
    rows: &[u32],
    formula: &Formula,
    k: usize,
    crew: &Crew,
) -> Result<f64> {
    const PROBES: usize = 16;
    let sample =
        sample_rows(rows, (rows.len() / 8).min((1 << 17) / matrix.columns).clamp(512, 8192));
    let (sampled, leaves) = (sample.len(), sample.len().div_ceil(BLOCK_ROWS) as f64);
    let tree = Tree::new(matrix, sample, formula, 1.0, crew)?;

    let mut values = Vec::new();
    matrix.gather(sample_rows(rows, PROBES).into_iter().map(|row| row as usize), &mut values);
    let mut collectors: Vec<_> = Collector::several(&Goal::nearest(k.max(2)), PROBES);
    let batch = Batch { values: &values, formula, share: Share::ALL, crew };
    let read = tree.walk(&batch, &mut collectors) as f64 / PROBES as f64;

    // A tree that read a small share of its leaves has settled, and reads few more as it grows.
    // One that read them all goes on doing so.
    let growth = (read / leaves).powf(0.75);
    Ok(read * (rows.len() as f64 / sampled as f64).powf(growth))
}

/// Whether the doubled rate of byte codes outweighs their extra survivors.
fn bytes_pay(rows: usize, columns: usize, k: usize, level: Level) -> bool {
    #[cfg(target_arch = "x86_64")]
    let doubled = matches!(level, Level::Avx2(_));
    #[cfg(not(target_arch = "x86_64"))]
    let doubled = {
        _ = level;
        false
    };
    doubled && columns <= Code::MOST_BYTE_COLUMNS && rows >= 1000 * k
}
