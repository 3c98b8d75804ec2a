//! Chooses an algorithm from the data, and builds it.
//!
//! The column count says little: a table of twenty columns may have three that matter. So the
//! planner builds a small k-d tree on a sample, and counts the leaves that a few queries read.

use std::sync::Arc;

use super::blocks::{BLOCK_ROWS, Blocks};
use super::ivf::{FEWEST_FOR_LISTS, IvfIndex};
use super::kdtree::KdTreeIndex;
use super::plan::Path;
use super::raw::{BuildInput, QueryBatch, RawIndex};
use super::sorted::SortedIndex;
use crate::error::Result;
use crate::metric::F32Filter;
use crate::rows::{sample_rows, with_matrix};
use crate::topk::{Collector, Goal};

/// Building any index takes longer than brute force does for this many queries.
const FEW_QUERIES: usize = 24;
const FEW_ROWS: usize = 4 * BLOCK_ROWS;

pub(super) fn build_raw(input: &BuildInput<'_>, rows: Vec<u32>) -> Result<Arc<dyn RawIndex>> {
    let BuildInput { formula, hints, .. } = *input;
    let (count, columns) = (rows.len(), formula.columns());
    let is_sortable = columns == 1 && formula.monotonic_factor() == Some(1.0);
    // The filter must exclude enough rows to repay its copy of them.
    let filter_pays = columns > 4 && hints.queries > FEW_QUERIES && count / BLOCK_ROWS >= hints.k;
    let filter = hints.f32_filter.unwrap_or(filter_pays).then(|| F32Filter::new(formula)).flatten();
    let mut leaves_per_query = 2.0 * columns as f64;
    let path = match hints.path {
        _ if formula.monotonic_factor().is_none() => Path::Brute,
        Some(Path::Ivf) if !formula.is_euclidean() => Path::Brute,
        Some(Path::Sorted) if !is_sortable => Path::KdTree,
        Some(path) => path,
        None if hints.queries <= FEW_QUERIES => Path::Brute,
        None if is_sortable => Path::Sorted,
        None if columns <= 4 => Path::KdTree,
        None => {
            // Among many columns, an inverted file finds what structure there is without a trial.
            let is_hopeless = count <= FEW_ROWS || (formula.is_euclidean() && columns > 100);
            leaves_per_query = match is_hopeless {
                true => count.div_ceil(BLOCK_ROWS) as f64,
                false => estimate_leaves(input, &rows)?,
            };
            cheapest(input, count, filter.is_some(), leaves_per_query)
        }
    };
    Ok(match path {
        Path::Brute => Arc::new(Blocks::new(input, rows, &[count], filter)?),
        Path::KdTree => Arc::new(KdTreeIndex::new(input, rows, filter, leaves_per_query)?),
        Path::Sorted => with_matrix!(input.data, matrix => {
            Arc::new(SortedIndex::new(input, matrix, rows)?) as Arc<dyn RawIndex>
        }),
        Path::Ivf => Arc::new(IvfIndex::new(input, rows)?),
    })
}

/// A cost model in nanoseconds per query, fitted to generated shapes and real arrays on a Zen 4.
fn cheapest(input: &BuildInput<'_>, rows: usize, has_filter: bool, leaves: f64) -> Path {
    let BuildInput { formula, hints, .. } = input;
    let (count, columns, k) = (rows as f64, formula.columns() as f64, hints.k as f64);
    // How often the k nearest so far are replaced, when rows come in no order.
    let (blocks, turnover) = (rows.div_ceil(BLOCK_ROWS) as f64, (count / k).ln());
    let (per_block, per_neighbour) = match has_filter {
        true => (4.0 + 2.3 * columns, 12.0 + 2.2 * columns),
        false => (3.0 + 6.8 * columns, 1.2),
    };
    let brute = blocks * per_block + k * (9.0 + turnover * per_neighbour);

    // Leaves are read in no order, so they cost more as they outgrow the cache.
    let misses = 1.0 + 0.5 * (count * columns / 131_072.0).log2().max(0.0);
    let tree = leaves * (per_block + 8.0 + 0.5 * columns) * misses + k * (9.0 + per_neighbour);

    let one_list = blocks * (7.0 + 0.13 * columns);
    let assigning_rows = 100.0 * count / hints.queries.min(rows.div_ceil(4)) as f64;
    let several_lists = 480.0 + leaves * (75.0 + 3.2 * columns) + assigning_rows;
    let ivf = match formula.is_euclidean() {
        true if rows < FEWEST_FOR_LISTS => one_list,
        true => (one_list + 260.0).min(several_lists),
        false => f64::INFINITY,
    };
    let ivf = ivf + 300.0 + 4.3 * columns + k * (9.0 + 0.6 * columns + 27.0 * turnover);

    let costs = [(tree, Path::KdTree), (brute, Path::Brute), (ivf, Path::Ivf)];
    costs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Path::Brute, |(_, path)| path)
}

/// How many leaves of a k-d tree over `rows` a query would read.
fn estimate_leaves(input: &BuildInput<'_>, rows: &[u32]) -> Result<f64> {
    const QUERIES: usize = 16;
    let size = (rows.len() / 8).min((1 << 17) / input.data.columns()).clamp(512, 8192);
    let sample = sample_rows(rows, size);
    let mut leaves = sample.len().div_ceil(BLOCK_ROWS) as f64;
    let tree = KdTreeIndex::new(input, sample, None, 1.0)?;

    let queries = input.data.select(&sample_rows(rows, QUERIES));
    let mut collectors = vec![Collector::new(&Goal::nearest(input.hints.k.max(2))); QUERIES];
    let batch = QueryBatch::new(&queries, input.formula, input.executor);
    let mut read = tree.count_leaves(&batch, &mut collectors)? as f64 / QUERIES as f64;

    // Extrapolate by doubling the rows. A tree that read a small fraction of its leaves reads few
    // more when it doubles, and one that read them all goes on doing so.
    let all_leaves = rows.len().div_ceil(BLOCK_ROWS) as f64;
    while leaves < all_leaves {
        let growth = (all_leaves / leaves).min(2.0);
        (read, leaves) = (read * growth.powf(read / leaves), (2.0 * leaves).min(all_leaves));
    }
    Ok(read)
}
