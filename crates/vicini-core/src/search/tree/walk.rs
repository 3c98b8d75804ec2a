//! Takes queries through the tree: depth first, the nearest box first.
//!
//! **Bound.** A box's key is the key of its point nearest to the query. In every column, each row in
//! the box is at least as far from the query as that point, and keys are monotonic in each column
//! ([`Formula::monotonic_within`](crate::search::Formula::monotonic_within)). So no row's key is
//! below its box's.
//!
//! Each step of a walk waits for the one before, and no CPU can predict its branches. So several
//! queries walk together, each taking one step in a round, and their waits overlap.

use fearless_simd::{Select, Simd, SimdBase, SimdMask, u32x8, u32x16};
use fearless_simd_macros::simd;

use super::Tree;
use super::level::CHILDREN;
use super::ruler::{Exact, Ruler, Sketched};
use crate::rows::Element;
use crate::search::blocks::first_bits;
use crate::search::collector::{Collector, set_bits};
use crate::search::finder::Batch;

/// A set of walkers is the bits of a `u32`.
pub(super) const MOST_WALKERS: usize = u32::BITS as usize;
/// Enough for 2^32 rows, however they fall into buckets.
const MOST_LEVELS: usize = 16;
/// A box's *mark* is its rank, with its lane in these bits. The least mark then names its own box.
const LANE_BITS: u32 = CHILDREN as u32 - 1;
const NO_BOX: u32 = u32::MAX;

/// Returns how many leaves the queries read.
#[simd]
pub(super) fn walk_all<S: Simd, T: Element>(
    simd: S,
    tree: &Tree<T>,
    batch: &Batch<'_>,
    collectors: &mut [Collector],
) -> usize {
    let (mut leaves_read, mut unanswered) = (0, first_bits(collectors.len()));
    if let Some(sketch) = &tree.sketch {
        let (mut ruler, placed) = Sketched::new(batch, sketch);
        leaves_read += walk(simd, tree, &mut ruler, collectors, placed);
        unanswered = unanswered & !placed | ruler.given_up();
        set_bits(unanswered).for_each(|query| collectors[query].forget_rows());
    }
    if unanswered != 0 {
        let mut ruler = Exact::new(simd, batch, &tree.levels[tree.levels.len() - 1]);
        leaves_read += walk(simd, tree, &mut ruler, collectors, unanswered);
    }
    leaves_read
}

/// One query's place in the tree.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Walker {
    /// For each level, the least mark that it has yet to visit in its [`Fork`] there.
    fronts: [u32; MOST_LEVELS],
    /// The greatest mark that is worth a visit.
    limit: u32,
    /// The node or leaf that it visits next, and the level that has that as a child.
    next: u32,
    parent_level: u32,
    suspects: u32,
}

/// The node that a walker last entered on one level.
#[derive(Clone, Copy, Default)]
struct Fork {
    marks: [u32; CHILDREN],
    first_child: u32,
}

#[simd]
fn walk<S: Simd, T: Element, R: Ruler>(
    simd: S,
    tree: &Tree<T>,
    ruler: &mut R,
    collectors: &mut [Collector],
    queries: u32,
) -> usize {
    let depth = tree.levels.len();
    let at_root = |(query, collector)| Walker {
        fronts: [NO_BOX; MOST_LEVELS],
        limit: ruler.limit(query, collector) | LANE_BITS,
        next: 0,
        parent_level: depth as u32,
        suspects: 0,
    };
    let mut walkers: Vec<_> = collectors.iter().enumerate().map(at_root).collect();
    let mut forks = vec![Fork::default(); walkers.len() * depth];
    let (mut at_nodes, mut at_leaves, mut leaves_read) = (queries, 0_u32, 0);
    while at_nodes | at_leaves != 0 {
        for query in set_bits(at_nodes) {
            let walker = &mut walkers[query];
            let (level, node) = (walker.parent_level as usize - 1, walker.next as usize);
            let ranks = ruler.boxes(simd, query, &tree.levels[level], node);
            let fork = &mut forks[query * depth + level];
            walker.enter(simd, fork, ranks, tree.levels[level].children(node));
        }

        let mut with_suspects = 0;
        for query in set_bits(at_leaves) {
            let walker = &mut walkers[query];
            let leaf = (&tree.leaves, walker.next as usize);
            walker.suspects = ruler.suspects(simd, query, leaf, &collectors[query]);
            with_suspects |= u32::from(walker.suspects != 0) << query;
        }
        for query in set_bits(with_suspects) {
            let (walker, collector) = (&mut walkers[query], &mut collectors[query]);
            let leaf = (&tree.leaves, walker.next as usize);
            ruler.offer(simd, query, leaf, walker.suspects, collector);
            walker.limit = ruler.limit(query, collector) | LANE_BITS;
        }
        leaves_read += at_leaves.count_ones() as usize;

        let walking = (at_nodes | at_leaves) & !ruler.given_up();
        (at_nodes, at_leaves) = (0, 0);
        for query in set_bits(walking) {
            let open_levels = walkers[query].advance(simd, &forks[query * depth..]);
            at_leaves |= (open_levels & 1) << query;
            at_nodes |= u32::from(open_levels != 0) << query;
        }
        at_nodes &= !at_leaves;
    }
    leaves_read
}

impl Walker {
    #[inline(always)]
    fn enter<S: Simd>(
        &mut self,
        simd: S,
        fork: &mut Fork,
        ranks: u32x8<S>,
        children: std::ops::Range<usize>,
    ) {
        let lanes = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let is_child = lanes.simd_lt(children.len() as u32);
        let marks = is_child.select(ranks & !LANE_BITS | lanes, u32x8::splat(simd, NO_BOX));
        *fork = Fork { marks: marks.to_array(), first_child: children.start as u32 };
        self.set_front(simd, self.parent_level - 1, marks.reduce_min());
    }

    /// Moves to the nearest box of the lowest level that has one within the limit. Returns those
    /// levels, as bits; if there are none, the walk is over.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, forks: &[Fork]) -> u32 {
        let fronts = u32x16::load_array_ref(simd, &self.fronts);
        let open_levels = fronts.simd_le(self.limit).to_bitmask() as u32;
        let level = open_levels.trailing_zeros() % MOST_LEVELS as u32;
        let (front, fork) = (self.fronts[level as usize], &forks[level as usize]);
        (self.next, self.parent_level) = (fork.first_child + (front & LANE_BITS), level);
        // The marks up to the front wrap around, and so come last.
        let after = front.wrapping_add(1);
        let gaps = u32x8::load_array_ref(simd, &fork.marks) - after;
        self.set_front(simd, level, gaps.reduce_min().saturating_add(after));
        open_levels
    }

    /// Stores the whole vector, since later loads would wait for the address of one lane.
    #[inline(always)]
    fn set_front<S: Simd>(&mut self, simd: S, level: u32, mark: u32) {
        let levels = u32x16::load_array(simd, std::array::from_fn(|level| level as u32));
        let fronts = u32x16::load_array_ref(simd, &self.fronts);
        levels
            .simd_eq(level)
            .select(u32x16::splat(simd, mark), fronts)
            .store_array(&mut self.fronts);
    }
}
