//! One level of the tree. A node holds the bounding boxes of up to 8 children, column by column, so
//! that one vector measures them all:
//!
//! ```text
//! | column 0: 8 lows, 8 highs | column 1: 8 lows, 8 highs | ...
//! ```

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdFloat, dispatch, f32x8, f64x8};

use crate::error::Result;
use crate::rows::Element;
use crate::runtime::Executor;
use crate::runtime::memory::Aligned;
use crate::search::blocks::{LANES, cut, widen};
use crate::search::metric::{Formula, Sketch};
use crate::search::narrowed::Narrowed;

pub(super) const CHILDREN: usize = LANES;

/// The lows and the highs of one column of a node.
type Edges<T> = [[T; CHILDREN]; 2];

pub(super) struct Level<T> {
    /// A node with fewer children is padded with repeats.
    boxes: Narrowed<T>,
    /// The first child of each node, and then the number of children.
    starts: Vec<u32>,
}

impl<T: Element> Level<T> {
    /// Children come in `runs`, which share no node. `cells` gives values that span one column of
    /// one child.
    pub fn new<'a>(
        runs: &[usize],
        columns: usize,
        is_sketched: bool,
        executor: &Executor,
        cells: impl Fn(usize, usize) -> &'a [T] + Sync,
    ) -> Result<Self> {
        const NODES_PER_TASK: usize = 16;
        let starts = cut(runs, CHILDREN);
        let mut boxes = Aligned::zeroed((starts.len() - 1) * columns * 2 * CHILDREN)?;
        let nanos = 5.0 * boxes.len() as f64;
        let edges: &mut [Edges<T>] = boxes.as_chunks_mut().0.as_chunks_mut().0;
        let tasks = edges.chunks_mut(NODES_PER_TASK * columns).zip((0..).step_by(NODES_PER_TASK));
        executor.map(nanos, tasks, |(nodes, first_node)| {
            dispatch!(executor.level(), simd => {
                for (edges, children) in nodes.chunks_mut(columns).zip(starts[first_node..].windows(2)) {
                    for lane in 0..CHILDREN {
                        let child = (children[0] as usize + lane).min(children[1] as usize - 1);
                        for (column, [lows, highs]) in edges.iter_mut().enumerate() {
                            (lows[lane], highs[lane]) = span(simd, cells(child, column));
                        }
                    }
                }
            });
            Ok(())
        })?;
        Ok(Self { boxes: Narrowed::new(boxes, is_sketched, executor)?, starts })
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn children(&self, node: usize) -> Range<usize> {
        self.starts[node] as usize..self.starts[node + 1] as usize
    }

    #[inline(always)]
    pub fn node(&self, node: usize, columns: usize) -> &[Edges<T>] {
        node_in(self.boxes.exact(), node, columns)
    }

    /// The reference key of each box's point nearest to the query.
    #[inline(always)]
    pub fn keys<S: Simd>(
        &self,
        simd: S,
        node: usize,
        formula: &Formula,
        query: &[f64],
    ) -> f64x8<S> {
        let edges = self.node(node, query.len());
        formula.keys(
            f64x8::splat(simd, 0.0),
            query,
            #[inline(always)]
            |column| {
                let [lows, highs] = &edges[column];
                [widen(simd, lows).max(query[column]).min(widen(simd, highs))]
            },
        )[0]
    }

    /// The sketched key of the same points.
    #[inline(always)]
    pub fn sketched_keys<S: Simd>(
        &self,
        simd: S,
        node: usize,
        sketch: &Sketch,
        query: &[f32],
    ) -> f32x8<S> {
        let edges = node_in(self.boxes.narrow(), node, query.len());
        sketch.keys(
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
fn node_in<T>(boxes: &[T], node: usize, columns: usize) -> &[Edges<T>] {
    &boxes.as_chunks().0.as_chunks().0[node * columns..][..columns]
}

/// The least and the greatest of `values`, whose length is a multiple of 8.
#[inline(always)]
fn span<S: Simd, T: Element>(simd: S, values: &[T]) -> (T, T) {
    let vectors = values.as_chunks::<LANES>().0;
    let (mut lows, mut highs) = (widen(simd, &vectors[0]), widen(simd, &vectors[0]));
    for vector in &vectors[1..] {
        (lows, highs) = (lows.min(widen(simd, vector)), highs.max(widen(simd, vector)));
    }
    (T::narrow(lows.reduce_min()), T::narrow(highs.reduce_max()))
}
