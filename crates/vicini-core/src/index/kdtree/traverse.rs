//! Takes queries through the tree: depth first, the nearest box first.
//!
//! **Bound.** A box's distance is that of its point nearest to the query. In every column, each row
//! in the box is at least as far from the query as that point, and the formula is monotonic in each
//! column ([`monotonic_factor`](crate::metric::Formula::monotonic_factor)). So no row is nearer
//! than its box. A query that uses the `f32` filter measures that same point with it.
//!
//! Boxes are compared by 32-bit *bounds*, which never fall as the distance grows: the bits of an
//! `f32` distance, or the leading bits of an `f64` one. The lowest three bits are replaced by the
//! box's lane, so that the least bound of a node names its own box.
//!
//! Each step of a traversal waits for the one before, and no CPU can predict its branches. So the
//! queries of a batch take their steps in turn, and their waits overlap.

use std::ops::Range;

use fearless_simd::{Bytes, Select, Simd, SimdBase, SimdMask, SimdNarrow, SimdSplit};
use fearless_simd::{u32x8, u32x16, u64x8};

use super::level::{CHILDREN, TreeLevel};
use crate::index::BlockScan;
use crate::runtime::{MASK_BITS, first_bits, set_bits};

/// Enough for 2^32 rows, however they fall into buckets.
const MOST_LEVELS: usize = 16;
const LANE_BITS: u32 = CHILDREN as u32 - 1;
const NO_BOX: u32 = u32::MAX;
/// Distances are not negative, so a bound can drop the sign of an `f64` with its low bits.
const DROPPED_BITS: u32 = 31;
/// If the `f32` filter wrongly passes this many leaves, it is too coarse for the query, which
/// starts again without it.
const MOST_FALSE_POSITIVES: u32 = 12;

/// One query's place in the tree.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Cursor {
    /// For each level, the least bound that it has yet to visit in its [`OpenNode`] there.
    pending: [u32; MOST_LEVELS],
    /// The greatest bound that is worth a visit.
    worst: u32,
    /// The level that has its next node or leaf as a child.
    parent_level: u32,
    false_positives: u32,
    /// The least distance to the root's boxes. Bounds of `f64` distances count from there, or else
    /// those of a far query would all be equal.
    origin: f64,
}

/// The node that a cursor last entered on one level.
#[derive(Clone, Copy, Default)]
struct OpenNode {
    bounds: [u32; CHILDREN],
    first_child: u32,
}

/// Returns how many leaves the queries read. `scan.next` is each one's next node or leaf.
#[inline(always)]
pub(super) fn traverse<S: Simd>(simd: S, levels: &[TreeLevel], scan: &mut BlockScan<'_>) -> usize {
    let (batch, queries, depth) = (scan.batch, scan.collectors.len(), levels.len());
    let (formula, columns) = (batch.formula, batch.formula.columns());
    let factor = formula.monotonic_factor().unwrap_or(0.0);
    let at_root = Cursor {
        pending: [NO_BOX; MOST_LEVELS],
        worst: 0,
        parent_level: depth as u32,
        false_positives: 0,
        origin: 0.0,
    };
    let mut cursors = [at_root; MASK_BITS];
    let mut open = vec![OpenNode::default(); queries * depth];
    let (mut at_nodes, mut at_leaves) = (first_bits(queries), 0);
    // The queries whose worst distance has yet to be turned into a bound.
    let (mut stale, mut leaves_read) = (at_nodes, 0);
    while at_nodes | at_leaves != 0 {
        for query in set_bits(at_nodes) {
            let cursor = &mut cursors[query];
            let (level, node) = (cursor.parent_level as usize - 1, scan.next[query] as usize);
            let bounds = match &scan.blocks.filter {
                Some(filter) if scan.filtered.mask >> query & 1 == 1 => {
                    let scaled = &scan.filtered.scaled[query * columns..][..columns];
                    levels[level].filter(simd, node, filter, scaled).bitcast()
                }
                _ => {
                    let reduced = levels[level].measure(simd, node, formula, batch.query(query));
                    if level + 1 == depth {
                        cursor.origin = reduced.reduce_min().min(f64::MAX);
                    }
                    let bits: u64x8<S> = (reduced * factor - cursor.origin).max(0.0).bitcast();
                    let (low, high) = (bits >> DROPPED_BITS).split();
                    low.narrow(high)
                }
            };
            open[query * depth + level] = cursor.enter(bounds, levels[level].children(node));
        }

        let mut restarted = 0;
        if at_leaves != 0 {
            let outcome = scan.run(simd, at_leaves, 1);
            stale |= outcome.offered;
            leaves_read += at_leaves.count_ones() as usize;
            for query in set_bits(outcome.false_positives) {
                cursors[query].false_positives += 1;
                if cursors[query].false_positives == MOST_FALSE_POSITIVES {
                    scan.collectors[query].forget_rows();
                    (cursors[query], scan.next[query]) = (at_root, 0);
                    restarted |= 1 << query;
                }
            }
            scan.filtered.mask &= !restarted;
        }
        for query in set_bits(stale & scan.filtered.mask) {
            cursors[query].worst = scan.filtered.thresholds[query].max(0.0).to_bits() | LANE_BITS;
        }
        for query in set_bits(stale & !scan.filtered.mask) {
            let worst = (scan.collectors[query].worst() - cursors[query].origin).max(0.0);
            cursors[query].worst = (worst.to_bits() >> DROPPED_BITS) as u32 | LANE_BITS;
        }

        let moving = (at_nodes | at_leaves) & !restarted;
        (at_nodes, at_leaves, stale) = (restarted, 0, restarted);
        for query in set_bits(moving) {
            let open_levels =
                cursors[query].advance(simd, &open[query * depth..], &mut scan.next[query]);
            at_leaves |= (open_levels & 1) << query;
            at_nodes |= u32::from(open_levels != 0) << query;
        }
        at_nodes &= !at_leaves;
    }
    leaves_read
}

impl Cursor {
    #[inline(always)]
    fn enter<S: Simd>(&mut self, bounds: u32x8<S>, children: Range<usize>) -> OpenNode {
        let simd = bounds.simd;
        let lanes = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let is_child = lanes.simd_lt(children.len() as u32);
        let bounds = is_child.select(bounds & !LANE_BITS | lanes, u32x8::splat(simd, NO_BOX));
        self.set_pending(simd, self.parent_level - 1, bounds.reduce_min());
        OpenNode { bounds: bounds.to_array(), first_child: children.start as u32 }
    }

    /// Moves `next` to the nearest box of the lowest level that has one within the worst distance.
    /// Returns all such levels, as bits; if there are none, the traversal is over.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, open: &[OpenNode], next: &mut u32) -> u32 {
        let pending = u32x16::load_array_ref(simd, &self.pending);
        let open_levels = pending.simd_le(self.worst).to_bitmask() as u32;
        let level = open_levels.trailing_zeros() % MOST_LEVELS as u32;
        let (nearest, node) = (self.pending[level as usize], &open[level as usize]);
        (*next, self.parent_level) = (node.first_child + (nearest & LANE_BITS), level);
        // The bounds that have been visited wrap around in this subtraction, and so come last.
        let after = nearest.wrapping_add(1);
        let later = u32x8::load_array_ref(simd, &node.bounds) - after;
        self.set_pending(simd, level, later.reduce_min().saturating_add(after));
        open_levels
    }

    /// Stores the whole vector, since later loads would wait for the address of one lane.
    #[inline(always)]
    fn set_pending<S: Simd>(&mut self, simd: S, level: u32, bound: u32) {
        const LEVELS: [u32; MOST_LEVELS] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
        let is_level = u32x16::load_array(simd, LEVELS).simd_eq(level);
        let pending = u32x16::load_array_ref(simd, &self.pending);
        is_level.select(u32x16::splat(simd, bound), pending).store_array(&mut self.pending);
    }
}
