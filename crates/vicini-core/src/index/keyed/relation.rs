//! How a row's keys must stand to a query's, tested on one row, on a block of rows, or on boxes.
//!
//! **Bound.** Each test is monotonic in a key's distance from the query's, and so is rounding. So
//! some row of a box can pass only if its likeliest corner does, and all pass if its least likely does.

use fearless_simd::{Select, Simd, SimdBase, SimdMask, f64x8};

use crate::index::BLOCK_ROWS;
use crate::index::kdtree::Edges;
use crate::runtime::{LANES, widen};

/// What a row's key must be. A key that is NaN, the row's or the query's, passes only `NotSame`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    /// At most this far from the query's. With 0, the same.
    Within(f64),
    /// For a point in three keys: at most this far from the query's, squared.
    WithinSquare(f64),
    /// No greater than the query's.
    AtMost,
    /// Known to differ from the query's.
    Different,
    /// Not known to be the query's.
    NotSame,
}

/// One key of each row of a block.
pub(crate) type KeyBlock = [[f64; LANES]; BLOCK_ROWS / LANES];

impl Relation {
    /// How many keys it reads.
    #[inline(always)]
    pub(crate) fn width(self) -> usize {
        if let Self::WithinSquare(_) = self { 3 } else { 1 }
    }

    /// The reference.
    #[inline]
    pub(crate) fn holds(self, row: &[f64], query: &[f64]) -> bool {
        let square = |key: usize| (row[key] - query[key]) * (row[key] - query[key]);
        match self {
            Self::Within(most) => (row[0] - query[0]).abs() <= most,
            Self::WithinSquare(most) => square(0) + square(1) + square(2) <= most,
            Self::AtMost => row[0] <= query[0],
            Self::Different => row[0].partial_cmp(&query[0]).is_some_and(|order| order.is_ne()),
            Self::NotSame => row[0] != query[0],
        }
    }

    /// The same for eight rows, as bits.
    #[inline(always)]
    fn holds_for<S: Simd>(self, keys: impl Fn(usize) -> f64x8<S>, query: &[f64]) -> u32 {
        let first = keys(0);
        let lanes = match self {
            Self::Within(most) => (first - query[0]).abs().simd_le(most),
            Self::WithinSquare(most) => {
                let (x, y, z) = (first - query[0], keys(1) - query[1], keys(2) - query[2]);
                (x * x + y * y + z * z).simd_le(most)
            }
            Self::AtMost => first.simd_le(query[0]),
            Self::Different => first.simd_lt(query[0]) | first.simd_gt(query[0]),
            Self::NotSame => !first.simd_eq(query[0]),
        };
        lanes.to_bitmask() as u32
    }
}

/// Each relation, with the position of its first key.
#[inline(always)]
pub(crate) fn placed(relations: &[Relation]) -> impl Iterator<Item = (Relation, usize)> {
    relations.iter().scan(0, |end, &relation| {
        *end += relation.width();
        Some((relation, *end - relation.width()))
    })
}

/// The rows of a block that pass every relation.
#[inline(always)]
pub(crate) fn passing_rows<S: Simd>(
    simd: S,
    relations: &[Relation],
    block: &[KeyBlock],
    query: &[f64],
) -> u32 {
    let mut passing = u32::MAX;
    for (relation, first) in placed(relations) {
        let (block, query, mut own) = (&block[first..], &query[first..], 0);
        #[expect(clippy::needless_range_loop, reason = "each key has its own list of vectors")]
        for vector in 0..BLOCK_ROWS / LANES {
            let lanes = relation.holds_for(
                #[inline(always)]
                |key| widen(simd, &block[key][vector]),
                query,
            );
            own |= lanes << (vector * LANES);
        }
        passing &= own;
    }
    passing
}

/// Of eight boxes, as bits: those in which a row may pass, and those in which every row does.
#[derive(Clone, Copy)]
pub(super) struct Passing {
    pub some: u32,
    pub all: u32,
}

impl Passing {
    pub const EVERY: Self = Self { some: 0xff, all: 0xff };

    #[inline(always)]
    pub fn of<S: Simd>(
        simd: S,
        relations: &[Relation],
        boxes: &[Edges<f64>],
        query: &[f64],
    ) -> Self {
        let mut passing = Self::EVERY;
        for (relation, first) in placed(relations) {
            let (boxes, query) = (&boxes[first..], &query[first..]);
            let nearest = relation.holds_for(
                #[inline(always)]
                |key| widen(simd, &boxes[key][0]).max(query[key]).min(widen(simd, &boxes[key][1])),
                query,
            );
            let farthest = relation.holds_for(
                #[inline(always)]
                |key| {
                    let (low, high) = (widen(simd, &boxes[key][0]), widen(simd, &boxes[key][1]));
                    match relation {
                        Relation::AtMost => high,
                        _ => (low - query[key])
                            .abs()
                            .simd_gt((high - query[key]).abs())
                            .select(low, high),
                    }
                },
                query,
            );
            let (some, all) = match relation {
                Relation::Different | Relation::NotSame => (farthest, nearest),
                _ => (nearest, farthest),
            };
            passing = Self { some: passing.some & some, all: passing.all & all };
        }
        passing
    }
}
