//! Why the screen never excludes a true neighbour.
//!
//! Seen from a centre, with the column scales applied, a row is `X u` and a query is `Q v`, where
//! `u` and `v` have length 1. Their exact key is `X² + Q² - 2 X Q (u·v)`.
//!
//! The directions are rounded to integer codes, `u' ≈ M u` and `v' ≈ N v`, and the errors
//! `a = |u'/M - u|` and `b = |v'/N - v|` are measured. Integer dot products are exact, so by
//! Cauchy-Schwarz `u'·v' / (M N)` is within `a + b + a b` of `u·v`. The kernel may drop the low
//! bits of a dot product, which adds a unit or two of it to that error. For scaled codes it also adds
//! each row's own `a` to the product, which moves that term from the lower bound to the upper.
//!
//! Floating-point rounding, in the lengths, in the lines below and in the reference itself, moves
//! a key by less than `rounding × (X² + Q²)`. Underflow moves it by less than [`UNDERFLOW`]. So:
//!
//! ```text
//! |key - (X² + Q² - 2 X Q u'·v'/(M N))|  ≤  2 X Q (a + b + a b) + rounding (X² + Q²) + UNDERFLOW
//! ```
//!
//! The bound is relative to each row's own length, so an outlier blurs no row but itself. For a far
//! query it grows only as fast as the differences between keys do, unless the query is far in a
//! direction that the rows do not vary in.

use fearless_simd::{Simd, SimdBase, SimdFloat, SimdNarrow, SimdSplit, f64x8, i32x8};

use super::code::{Code, SCALED_UNIT};
use crate::search::blocks::LANES;

/// Shorter vectors, whose squares may underflow, are given this length and a code of zeros.
pub(super) const SHORTEST: f64 = 1e-140;
/// Covers those too: `2 X Q ≤ 1e-18 Q² + 1e18 X²`, and `rounding` has 1e-18 to spare.
const UNDERFLOW: f64 = 1e-260;

/// A vector's length, and how its direction was rounded.
#[derive(Clone, Copy, Default)]
pub(super) struct Encoding {
    pub length: f64,
    /// The length that the direction was stretched to before rounding: `M` or `N`.
    pub stretch: f64,
    /// At least the distance between the direction and its code: `a` or `b`.
    pub error: f64,
}

impl Encoding {
    /// Describes a set of rows: the longest of them, and their greatest error.
    #[inline(always)]
    pub fn widened_by(self, other: Self) -> Self {
        Self { length: self.length.max(other.length), error: self.error.max(other.error), ..other }
    }
}

/// With unit roundoff `r`, a sum of `n` squared, scaled differences is within `(n + 5) r` of exact,
/// relatively. That enters twice through the lengths and twice through the reference, as a key is
/// at most `2 (X² + Q²)`. The dozen operations that follow are covered by the constant.
pub(super) fn rounding(columns: usize) -> f64 {
    (3.0 * columns as f64 + 64.0) * f64::EPSILON
}

/// The bound for one query, against rows that share a centre.
#[derive(Clone, Copy, Default)]
pub(super) struct Bound {
    pub length: f64,
    /// `2 Q / (M N)`, in the unit of the kernel's dot products.
    per_dot: f64,
    /// `2 Q` times the error in the cosine.
    blur: f64,
    rounding: f64,
}

impl Bound {
    /// `rows` gives the stretch of the rows and their greatest error.
    #[inline(always)]
    pub fn new(code: Code, query: Encoding, rows: Encoding, rounding: f64) -> Self {
        let exact_unit = (query.stretch * rows.stretch).recip();
        let (unit, lost_units, row_error) = match code {
            Code::Word => (exact_unit * f64::from(1 << Code::DROPPED_BITS), 1.0, rows.error),
            Code::Byte => (exact_unit, 0.0, rows.error),
            Code::ScaledByte => (f64::from(SCALED_UNIT).recip(), 2.0, 0.0),
        };
        let error = query.error + row_error + query.error * rows.error + lost_units * unit;
        let [per_dot, blur] = [2.0 * query.length * unit, 2.0 * query.length * error];
        Self { length: query.length, per_dot, blur, rounding }
    }

    /// The least key that a row with this length and this dot product can have.
    #[inline(always)]
    pub fn least_key(&self, length: f64, dot: i16) -> f64 {
        self.key(length, dot.into(), -1.0)
    }

    /// `allowance` is what the kernel added to `dot` for the row's own error.
    #[inline(always)]
    pub fn greatest_key(&self, length: f64, dot: i16, allowance: f32) -> f64 {
        self.key(length, f64::from(dot) - 2.0 * f64::from(allowance), 1.0)
    }

    #[inline(always)]
    fn key(&self, length: f64, dot: f64, side: f64) -> f64 {
        let factor = 1.0 + side * self.rounding;
        let own = self.length * self.length * factor + side * UNDERFLOW;
        length * (length * factor + side * self.blur - dot * self.per_dot) + own
    }

    /// The same bound turned around, for eight bands of rows: the *bar* that a dot product must reach
    /// if a row with a length in `shortest..=longest` is to be within `limit`.
    #[inline(always)]
    pub fn bars<S: Simd>(&self, shortest: f64x8<S>, longest: f64x8<S>, limit: f64) -> [i32; LANES] {
        // A row of length X needs (X + room / X - blur) / per_dot, which is least at X² = room.
        let factor = 1.0 - self.rounding;
        let room = self.length * self.length * factor - UNDERFLOW - limit;
        let length = shortest.max(room.max(0.0).sqrt()).min(longest);
        let bars = (length * (length * factor - self.blur) + room) / (length * self.per_dot);
        // Neither rounding to `f32` nor truncating lifts a bar above an integer that reached it.
        let (low, high) = bars.max(f64::from(i16::MIN)).min(f64::from(i16::MAX)).split();
        low.narrow(high).to_int::<i32x8<S>>().to_array()
    }
}

/// At least the exact distance of any row whose reference key is within `limit`.
#[inline(always)]
pub(super) fn reach(limit: f64, rounding: f64) -> f64 {
    (limit + UNDERFLOW).sqrt() * (1.0 + rounding)
}

/// At most the exact distance between two points that are `far` and `near` from a third: the
/// triangle inequality.
#[inline(always)]
pub(super) fn gap_between_shells(far: f64, near: f64, rounding: f64) -> f64 {
    far * (1.0 - rounding) - near * (1.0 + rounding) - 2.0 * SHORTEST
}

/// The lengths that a row within `reach` of a query of this `length` can have, by the same rule.
#[inline(always)]
pub(super) fn lengths_within(length: f64, reach: f64, rounding: f64) -> (f64, f64) {
    let longest = (length + reach) * (1.0 + 2.0 * rounding);
    (gap_between_shells(length, reach, 2.0 * rounding), longest)
}

/// At most the exact distance from a query to any row of a cell, by way of another centre, *home*.
///
/// `f(p) = |p - centre|² - |p - home|²` is linear in `p`, with slope `2 |centre - home|`. The cell's
/// rows chose its centre over every other, so `f` is at most the cell's `overhang` there, while at
/// the query it is at least `least_key - home_length²`.
#[inline(always)]
pub(super) fn gap_past_bisector(
    least_key: f64,
    home_length: f64,
    overhang: f64,
    centres_apart: f64,
    rounding: f64,
) -> f64 {
    let home_side = (home_length * home_length + overhang) * (1.0 + rounding);
    (least_key * (1.0 - rounding) - home_side) / (2.0 * centres_apart)
}

/// At least the amount by which a row's key to its centre exceeds `least_key`.
#[inline(always)]
pub(super) fn overhang(length: f64, least_key: f64, rounding: f64) -> f64 {
    length * length * (1.0 + rounding) + UNDERFLOW - least_key
}
