//! Takes one query through the tree: depth first, the nearest box first.
//!
//! **Bound.** A box's key is the key of its point nearest to the query. In every column, each row in
//! the box is at least as far from the query as that point, and keys are monotonic in each column
//! ([`Formula::monotonic_within`]). So no row's key is below its box's.

use fearless_simd::{Bytes, Select, Simd, SimdBase, SimdMask, f64x8, i32x8, u64x8};
use fearless_simd_macros::simd;

use super::Tree;
use super::level::CHILDREN;
use crate::rows::Element;
use crate::search::collector::Collector;
use crate::search::finder::Batch;
use crate::search::metric::{Formula, Sketch};

/// Enough for 2^32 rows, however they fall into buckets.
const MOST_LEVELS: usize = 16;
/// Each key is tagged with its lane, so that the least of them names its own box.
const LANE_BITS: usize = CHILDREN - 1;
/// A sketch that wrongly suspects this many leaves is too blurred for the query.
const MOST_FALSE_ALARMS: usize = 12;

/// Returns how many leaves the queries read.
#[simd]
pub(super) fn walk_all<S: Simd, T: Element>(
    simd: S,
    tree: &Tree<T>,
    batch: &Batch<'_>,
    collectors: &mut [Collector],
) -> usize {
    let (formula, mut leaves_read) = (batch.formula, 0);
    let mut cells = vec![0.0; tree.sketch.as_ref().map_or(0, |_| formula.columns())];
    for (query, collector) in batch.queries().zip(collectors) {
        let exact = Exact { formula, query };
        if let Some(sketch) = &tree.sketch
            && let Some(blur) = sketch.place(query, &mut cells)
        {
            let limit = sketch.limit(collector.limit(), blur);
            let ruler = Sketched { exact, sketch, cells: &cells, blur, limit, false_alarms: 0 };
            if walk(simd, tree, ruler, collector, &mut leaves_read) {
                continue;
            }
            collector.forget_rows();
        }
        walk(simd, tree, exact, collector, &mut leaves_read);
    }
    leaves_read
}

/// Returns whether the ruler saw it through.
#[inline(always)]
fn walk<S: Simd, T: Element, R: Ruler<S>>(
    simd: S,
    tree: &Tree<T>,
    mut ruler: R,
    collector: &mut Collector,
    leaves_read: &mut usize,
) -> bool {
    let root = tree.levels.len() - 1;
    // For each ancestor of the current node: the boxes not yet visited, and the first child.
    let mut trail = [(R::none(simd), 0); MOST_LEVELS];
    let (mut level, mut node) = (root, 0);
    loop {
        let children = tree.levels[level].children(node);
        let (mut boxes, mut first_child) =
            (ruler.boxes(simd, tree, level, node, children.len()), children.start);
        while level == 0 && ruler.any_within(boxes, collector) {
            let lane = R::nearest(boxes);
            boxes = R::without(simd, boxes, lane);
            *leaves_read += 1;
            if !ruler.read(simd, tree, first_child + lane, collector) {
                return false;
            }
        }
        while level == 0 || !ruler.any_within(boxes, collector) {
            if level == root {
                return true;
            }
            level += 1;
            (boxes, first_child) = trail[level];
        }
        let lane = R::nearest(boxes);
        trail[level] = (R::without(simd, boxes, lane), first_child);
        (level, node) = (level - 1, first_child + lane);
    }
}

/// Measures boxes and leaves from one query.
trait Ruler<S: Simd> {
    /// The tagged keys of a node's boxes.
    type Boxes: Copy;

    fn none(simd: S) -> Self::Boxes;

    fn boxes<T: Element>(
        &self,
        simd: S,
        tree: &Tree<T>,
        level: usize,
        node: usize,
        count: usize,
    ) -> Self::Boxes;

    fn any_within(&self, boxes: Self::Boxes, collector: &Collector) -> bool;

    fn nearest(boxes: Self::Boxes) -> usize;

    fn without(simd: S, boxes: Self::Boxes, lane: usize) -> Self::Boxes;

    /// Offers a leaf's rows, and returns whether to go on.
    fn read<T: Element>(
        &mut self,
        simd: S,
        tree: &Tree<T>,
        leaf: usize,
        collector: &mut Collector,
    ) -> bool;
}

#[derive(Clone, Copy)]
struct Exact<'a> {
    formula: &'a Formula,
    query: &'a [f64],
}

impl<S: Simd> Ruler<S> for Exact<'_> {
    type Boxes = f64x8<S>;

    #[inline(always)]
    fn none(simd: S) -> f64x8<S> {
        f64x8::splat(simd, f64::INFINITY)
    }

    #[inline(always)]
    fn boxes<T: Element>(
        &self,
        simd: S,
        tree: &Tree<T>,
        level: usize,
        node: usize,
        count: usize,
    ) -> f64x8<S> {
        let keys = tree.levels[level].keys(simd, node, self.formula, self.query);
        let keys = (keys * self.formula.monotonic_within().unwrap_or(0.0)).min(f64::MAX);
        let lanes = u64x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let tagged: f64x8<S> = (keys.bitcast::<u64x8<S>>() & !(LANE_BITS as u64) | lanes).bitcast();
        match count {
            CHILDREN => tagged,
            _ => lanes.simd_lt(count as u64).select(tagged, Self::none(simd)),
        }
    }

    #[inline(always)]
    fn any_within(&self, boxes: f64x8<S>, collector: &Collector) -> bool {
        let limit = collector.limit().min(f64::MAX).to_bits() | LANE_BITS as u64;
        boxes.simd_le(f64::from_bits(limit)).any_true()
    }

    #[inline(always)]
    fn nearest(boxes: f64x8<S>) -> usize {
        boxes.reduce_min().to_bits() as usize & LANE_BITS
    }

    #[inline(always)]
    fn without(simd: S, boxes: f64x8<S>, lane: usize) -> f64x8<S> {
        let lanes = u64x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        lanes.simd_eq(lane as u64).select(Self::none(simd), boxes)
    }

    #[inline(always)]
    fn read<T: Element>(
        &mut self,
        simd: S,
        tree: &Tree<T>,
        leaf: usize,
        collector: &mut Collector,
    ) -> bool {
        tree.leaves.offer(simd, leaf, self.formula, self.query, collector);
        true
    }
}

struct Sketched<'a> {
    exact: Exact<'a>,
    sketch: &'a Sketch,
    cells: &'a [f32],
    blur: f64,
    limit: f32,
    false_alarms: usize,
}

/// Sketched keys are finite and not negative, so their bits order as they do.
impl<S: Simd> Ruler<S> for Sketched<'_> {
    type Boxes = i32x8<S>;

    #[inline(always)]
    fn none(simd: S) -> i32x8<S> {
        i32x8::splat(simd, i32::MAX)
    }

    #[inline(always)]
    fn boxes<T: Element>(
        &self,
        simd: S,
        tree: &Tree<T>,
        level: usize,
        node: usize,
        count: usize,
    ) -> i32x8<S> {
        let keys = tree.levels[level].sketched_keys(simd, node, self.sketch, self.cells);
        let lanes = i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let tagged = keys.bitcast::<i32x8<S>>() & !(LANE_BITS as i32) | lanes;
        lanes.simd_lt(count as i32).select(tagged, Self::none(simd))
    }

    #[inline(always)]
    fn any_within(&self, boxes: i32x8<S>, _: &Collector) -> bool {
        boxes.simd_le(self.limit.to_bits().cast_signed() | LANE_BITS as i32).any_true()
    }

    #[inline(always)]
    fn nearest(boxes: i32x8<S>) -> usize {
        boxes.reduce_min() as usize & LANE_BITS
    }

    #[inline(always)]
    fn without(simd: S, boxes: i32x8<S>, lane: usize) -> i32x8<S> {
        let lanes = i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        lanes.simd_eq(lane as i32).select(Self::none(simd), boxes)
    }

    #[inline(always)]
    fn read<T: Element>(
        &mut self,
        simd: S,
        tree: &Tree<T>,
        leaf: usize,
        collector: &mut Collector,
    ) -> bool {
        let Exact { formula, query } = self.exact;
        let suspects = tree.leaves.suspects(simd, leaf, self.sketch, self.cells, self.limit);
        if suspects != 0 {
            let found =
                tree.leaves.offer_suspects(simd, (leaf, suspects), formula, query, collector);
            self.false_alarms += usize::from(!found);
            self.limit = self.sketch.limit(collector.limit(), self.blur);
        }
        self.false_alarms < MOST_FALSE_ALARMS
    }
}
