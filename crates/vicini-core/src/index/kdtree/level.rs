//! One level of the tree. A node holds the bounding boxes of up to 8 children, column by column, so
//! that one vector measures them all:
//!
//! ```text
//! | column 0: 8 lows, 8 highs | column 1: 8 lows, 8 highs | ...
//! ```

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdFloat, dispatch, f32x8, f64x8};

use crate::error::Result;
use crate::index::{BuildInput, cut_runs, to_f32};
use crate::metric::{F32Filter, Formula};
use crate::rows::{Element, Matrix, Rows, with_matrix};
use crate::runtime::memory::Aligned;
use crate::runtime::{LANES, widen};

pub(crate) const CHILDREN: usize = LANES;

/// The lows and the highs of one column of a node.
pub(crate) type Edges<T> = [[T; CHILDREN]; 2];

pub(crate) struct TreeLevel {
    /// A node with fewer children is padded with repeats. Boxes are few beside the rows, so they
    /// are `f64` whatever the rows are.
    boxes: Aligned<f64>,
    /// A rounded copy, if there is an `f32` filter.
    narrow: Aligned<f32>,
    /// The first child of each node, and then the number of children.
    starts: Vec<u32>,
}

impl TreeLevel {
    /// Each row of `children` is a leaf or a node, whose values lie column by column. They come in
    /// `runs`, which share no node.
    pub fn new(input: &BuildInput, children: Rows, runs: &[usize], filters: bool) -> Result<Self> {
        const NODES_PER_JOB: usize = 16;
        let (starts, columns) = (cut_runs(runs, CHILDREN), input.data.columns());
        let mut boxes = Aligned::zeroed((starts.len() - 1) * columns * 2 * CHILDREN)?;
        let (nanos, level) = (5.0 * boxes.len() as f64, input.executor.level());
        let edges: &mut [Edges<f64>] = boxes.as_chunks_mut().0.as_chunks_mut().0;
        let jobs = edges.chunks_mut(NODES_PER_JOB * columns).enumerate();
        input.executor.map(nanos, jobs, |(job, nodes)| {
            for (at, node) in nodes.chunks_mut(columns).enumerate() {
                let starts = &starts[job * NODES_PER_JOB + at..];
                for lane in 0..CHILDREN {
                    let child = (starts[0] as usize + lane).min(starts[1] as usize - 1);
                    with_matrix!(children, children => {
                        dispatch!(level, simd => enclose(simd, children.row(child), node, lane))
                    });
                }
            }
            Ok(())
        })?;
        let narrow = to_f32(if filters { &boxes } else { &[] }, input.executor)?;
        Ok(Self { boxes, narrow, starts })
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The boxes, with a whole node to each row of the view.
    pub fn nodes(&self) -> Rows<'_> {
        Matrix { values: &self.boxes, columns: self.boxes.len() / self.len() }.erase()
    }

    #[inline(always)]
    pub fn children(&self, node: usize) -> Range<usize> {
        self.starts[node] as usize..self.starts[node + 1] as usize
    }

    /// The boxes of a node's children, column by column.
    #[inline(always)]
    pub fn edges(&self, node: usize, columns: usize) -> &[Edges<f64>] {
        edges(&self.boxes, node, columns)
    }

    /// The reference distance to each box's point nearest to the query.
    #[inline(always)]
    pub fn measure<S: Simd>(
        &self,
        simd: S,
        node: usize,
        formula: &Formula,
        query: &[f64],
    ) -> f64x8<S> {
        let edges = self.edges(node, query.len());
        formula.reduce(
            f64x8::splat(simd, 0.0),
            query,
            #[inline(always)]
            |column| {
                let [lows, highs] = &edges[column];
                [widen(simd, lows).max(query[column]).min(widen(simd, highs))]
            },
        )[0]
    }

    /// The filter's distance to the same points.
    #[inline(always)]
    pub fn filter<S: Simd>(
        &self,
        simd: S,
        node: usize,
        filter: &F32Filter,
        query: &[f32],
    ) -> f32x8<S> {
        let edges = edges(&self.narrow, node, query.len());
        filter.reduce(
            simd,
            query,
            #[inline(always)]
            |column, scale: f32x8<S>, query| {
                let [lows, highs] = &edges[column];
                let to_low = f32x8::load_array_ref(simd, lows).mul_sub(scale, query);
                [to_low.max(0.0).min(f32x8::load_array_ref(simd, highs).mul_sub(scale, query))]
            },
        )[0]
    }
}

#[inline(always)]
fn edges<T>(boxes: &[T], node: usize, columns: usize) -> &[Edges<T>] {
    &boxes.as_chunks().0.as_chunks().0[node * columns..][..columns]
}

/// Writes the bounding box of `child`, which has whole vectors of each column, to one lane of
/// `node`.
#[inline(always)]
fn enclose<S: Simd, T: Element>(simd: S, child: &[T], node: &mut [Edges<f64>], lane: usize) {
    let vectors = child.as_chunks::<LANES>().0;
    for (vectors, [lows, highs]) in vectors.chunks(vectors.len() / node.len()).zip(node) {
        let (mut low, mut high) = (widen(simd, &vectors[0]), widen(simd, &vectors[0]));
        for vector in &vectors[1..] {
            (low, high) = (low.min(widen(simd, vector)), high.max(widen(simd, vector)));
        }
        (lows[lane], highs[lane]) = (low.reduce_min(), high.reduce_max());
    }
}
