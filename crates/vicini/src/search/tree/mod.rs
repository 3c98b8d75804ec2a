//! The path for few effective dimensions: a k-d tree with tight boxes.
//!
//! Median splits order the rows so that each block of 32 is a leaf, and each aligned run of 8, 64,
//! 512... leaves is a subtree. A node holds the bounding boxes of its 8 children, column by column,
//! so one vector measures them all. The tree is implicit, with no pointers:
//!
//! ```text
//! level 1   node 0: boxes of level 0's nodes 0..8
//! level 0   node 0: boxes of leaves 0..8      node 1: boxes of leaves 8..16     ...
//! a node    | column 0: 8 lows, 8 highs | column 1: 8 lows, 8 highs | ...
//! ```
//!
//! **Bound.** A box's key is the reference key of its point nearest to the query. In every column,
//! each row in the box is at least as far from the query as that point, and keys are monotonic
//! in each column ([`Formula::monotonic_within`]). So no row's key is below its box's.

mod split;

use fearless_simd::{Bytes, Select, Simd, SimdBase, dispatch, f64x8, u64x8};
use fearless_simd_macros::simd;

use self::split::Splits;
use super::blocks::{Blocks, LANES, widen};
use super::collector::Collector;
use super::finder::{Batch, Finder};
use super::metric::Formula;
use super::plan::Path;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::Crew;
use crate::runtime::memory::Aligned;

const CHILDREN: usize = LANES;
const LANE_BITS: u64 = CHILDREN as u64 - 1;
/// Enough for 2^32 rows.
const MOST_LEVELS: usize = 10;

pub(crate) struct Tree<T> {
    leaves: Blocks<T>,
    /// From the leaves' parents up to the root.
    levels: Vec<Level<T>>,
    splits: Splits,
    leaves_per_query: f64,
}

struct Level<T> {
    boxes: Aligned<T>,
    /// How many boxes are real. The last node is padded with repeats.
    children: usize,
}

/// The lows and the highs of one column of a node.
type Edges<T> = [[T; CHILDREN]; 2];

impl<T: Element> Level<T> {
    /// `cells` gives values that span one column of one child.
    fn new<'a>(
        children: usize,
        columns: usize,
        crew: &Crew,
        cells: impl Fn(usize, usize) -> &'a [T] + Sync,
    ) -> Result<Self> {
        const NODES_PER_TASK: usize = 64;
        let mut boxes = Aligned::zeroed(children.div_ceil(CHILDREN) * columns * 2 * CHILDREN)?;
        let edges: &mut [Edges<T>] = boxes.as_chunks_mut().0.as_chunks_mut().0;
        let tasks = edges.chunks_mut(NODES_PER_TASK * columns).zip((0..).step_by(NODES_PER_TASK));
        crew.map(20.0 * (children * columns) as f64, tasks, |(nodes, first_node)| {
            for (edges, node) in nodes.chunks_mut(columns).zip(first_node..) {
                for lane in 0..CHILDREN {
                    let child = (node * CHILDREN + lane).min(children - 1);
                    for (column, [lows, highs]) in edges.iter_mut().enumerate() {
                        (lows[lane], highs[lane]) = span(cells(child, column));
                    }
                }
            }
            Ok(())
        })?;
        Ok(Self { boxes, children })
    }

    #[inline(always)]
    fn node(&self, node: usize, columns: usize) -> &[Edges<T>] {
        &self.boxes.as_chunks().0.as_chunks().0[node * columns..][..columns]
    }

    /// The keys of a node's boxes. Infinity marks a lane that holds no box.
    #[inline(always)]
    fn keys<S: Simd>(&self, simd: S, node: usize, formula: &Formula, query: &[f64]) -> f64x8<S> {
        let edges = self.node(node, query.len());
        let [keys] = formula.keys(
            f64x8::splat(simd, 0.0),
            query,
            #[inline(always)]
            |column| {
                let [lows, highs] = &edges[column];
                [widen(simd, lows).max(query[column]).min(widen(simd, highs))]
            },
        );
        // Tagging each key with its lane makes the least of them name its own box.
        let lanes = u64x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let tagged: f64x8<S> = ((keys * formula.monotonic_within().unwrap_or(0.0))
            .min(f64::MAX)
            .bitcast::<u64x8<S>>()
            & !LANE_BITS
            | lanes)
            .bitcast();
        match self.children - node * CHILDREN {
            real @ ..CHILDREN => {
                lanes.simd_lt(real as u64).select(tagged, f64x8::splat(simd, f64::INFINITY))
            }
            _ => tagged,
        }
    }
}

/// The least and the greatest of `values`, whose length is a multiple of 8.
fn span<T: Element>(values: &[T]) -> (T, T) {
    let lesser = |a: T, b: T| if b < a { b } else { a };
    let greater = |a: T, b: T| if b > a { b } else { a };
    let vectors = values.as_chunks::<LANES>().0;
    let (mut lows, mut highs) = (vectors[0], vectors[0]);
    for vector in vectors {
        for lane in 0..LANES {
            lows[lane] = lesser(lows[lane], vector[lane]);
            highs[lane] = greater(highs[lane], vector[lane]);
        }
    }
    (lows.into_iter().fold(lows[0], lesser), highs.into_iter().fold(highs[0], greater))
}

impl<T: Element> Tree<T> {
    /// `leaves_per_query` is the planner's estimate, and only decides when threads are used.
    pub fn new(
        matrix: Matrix<'_, T>,
        mut rows: Vec<u32>,
        formula: &Formula,
        leaves_per_query: f64,
        crew: &Crew,
    ) -> Result<Self> {
        let columns = matrix.columns;
        let splits = split::order_rows(matrix, &mut rows, formula, crew)?;
        let leaves = Blocks::new(matrix, rows, crew)?;
        let mut levels = vec![Level::new(leaves.len(), columns, crew, |leaf, column| {
            &leaves.block(leaf)[column]
        })?];
        while let Some(below) = levels.last().filter(|level| level.children > CHILDREN) {
            let cells = |node, column: usize| below.node(node, columns)[column].as_flattened();
            levels.push(Level::new(below.children.div_ceil(CHILDREN), columns, crew, cells)?);
        }
        Ok(Self { leaves, levels, splits, leaves_per_query })
    }

    /// Searches as [`Finder::search`] does, and returns how many leaves that took.
    pub fn walk(&self, batch: &Batch<'_>, collectors: &mut [Collector]) -> usize {
        dispatch!(batch.crew.level(), simd => walk(simd, self, batch, collectors))
    }
}

impl<T: Element> Finder for Tree<T> {
    fn path(&self) -> Path {
        Path::Tree
    }

    fn rows(&self) -> &[u32] {
        self.leaves.rows()
    }

    fn copy_slot(&self, slot: usize, out: &mut Vec<f64>) {
        self.leaves.copy_slot(slot, out);
    }

    fn nanos(&self, k: usize) -> f64 {
        2.0 * self.leaves_per_query * self.leaves.nanos_per_block() + 30.0 * k as f64
    }

    fn regions(&self) -> usize {
        self.splits.regions()
    }

    fn locate(&self, batch: &Batch<'_>, regions: &mut [u32]) {
        self.splits.locate(batch.values, self.leaves.columns(), regions);
    }

    fn search(&self, batch: &Batch<'_>, collectors: &mut [Collector]) -> Result<()> {
        self.walk(batch, collectors);
        Ok(())
    }
}

/// Depth first, the nearest box first.
#[simd]
fn walk<S: Simd, T: Element>(
    simd: S,
    tree: &Tree<T>,
    batch: &Batch<'_>,
    collectors: &mut [Collector],
) -> usize {
    let visited = f64x8::splat(simd, f64::INFINITY);
    let root = tree.levels.len() - 1;
    // The box keys of the current node and of its ancestors.
    let mut trail = [visited; MOST_LEVELS];
    let mut leaves_read = 0;
    for (query, collector) in batch.queries().zip(collectors) {
        let (mut level, mut node, mut entered) = (root, 0, true);
        while level <= root {
            if std::mem::take(&mut entered) {
                trail[level] = tree.levels[level].keys(simd, node, batch.formula, query);
            }
            let keys = trail[level];
            let nearest = keys.reduce_min();
            if f64::from_bits(nearest.to_bits() & !LANE_BITS) > collector.limit().min(f64::MAX) {
                (level, node) = (level + 1, node / CHILDREN);
                continue;
            }
            trail[level] = keys.simd_eq(nearest).select(visited, keys);
            let child = node * CHILDREN + (nearest.to_bits() & LANE_BITS) as usize;
            if level == 0 {
                tree.leaves.offer(simd, child, batch.formula, query, collector);
                leaves_read += 1;
            } else {
                (level, node, entered) = (level - 1, child, true);
            }
        }
    }
    leaves_read
}
