//! Why the inverted file never excludes a true neighbour.
//!
//! Seen from a centroid, with the column scales applied, a row's residual is `X u` and a query's is
//! `Q v`, where `u` and `v` have norm 1. Their exact reduced distance is
//! `D = X² + Q² - 2 X Q (u·v)`.
//!
//! The directions are scaled and rounded to integer codes, `u' ≈ M u` and `v' ≈ N v`, and the
//! errors `a = |u'/M - u|` and `b = |v'/N - v|` are measured. Integer dot products are exact, so by
//! Cauchy-Schwarz `u'·v' / (M N)` is within `a + b + a b` of `u·v`. The low bits of a dot product
//! may be dropped, which adds a unit or two of it to that error. For scaled int8 codes, each row's
//! own `a` is added to the product, which moves that term from the lower bound to the upper.
//!
//! Floating-point rounding, in the norms, in the lines below and in the reference itself, moves `D`
//! by less than `rounding × (X² + Q²)`. Underflow moves it by less than [`UNDERFLOW`]. So:
//!
//! ```text
//! |D - (X² + Q² - 2 X Q u'·v'/(M N))|  ≤  2 X Q (a + b + a b) + rounding (X² + Q²) + UNDERFLOW
//! ```
//!
//! The bound is relative to each row's own norm, so an outlier loosens it for no row but itself.
//! For a far query it grows only as fast as the differences between distances do, unless the query
//! is far in a direction that the rows do not vary in.

use fearless_simd::{Simd, SimdBase, SimdFloat, SimdNarrow, SimdSplit, f64x8, i32x8};

use super::quantise::{Encoding, INT16_SHIFT, LEAST_NORM, SCALED_UNIT};
use crate::index::Quantisation;
use crate::runtime::LANES;

/// Also covers residuals below [`LEAST_NORM`]: `2 X Q ≤ 1e-18 Q² + 1e18 X²`, and `rounding` has
/// 1e-18 to spare.
const UNDERFLOW: f64 = 1e-260;
/// The sign that the errors take in a bound from each side.
pub(super) const LOWER: f64 = -1.0;
pub(super) const UPPER: f64 = 1.0;

/// With unit roundoff `r`, a sum of `n` squared, scaled differences is within `(n + 5) r` of exact,
/// relatively. That enters twice through the norms and twice through the reference, as `D` is at
/// most `2 (X² + Q²)`. The dozen operations that follow are covered by the constant.
pub(super) fn rounding(columns: usize) -> f64 {
    (3.0 * columns as f64 + 64.0) * f64::EPSILON
}

/// Turns dot products into bounds on reduced distances, for one query and the rows of one list.
#[derive(Clone, Copy, Default)]
pub(super) struct DotBound {
    /// The query's residual norm, `Q`.
    pub norm: f64,
    /// `2 Q / (M N)`, in the unit of the dot products.
    per_dot: f64,
    /// `2 Q` times the error bound of the cosine.
    error: f64,
    rounding: f64,
}

impl DotBound {
    /// `rows` gives the scale of the rows' codes and their greatest error.
    #[inline(always)]
    pub fn new(quantisation: Quantisation, query: Encoding, rows: Encoding, rounding: f64) -> Self {
        let exact_unit = (query.scale * rows.scale).recip();
        let (unit, lost_units, row_error) = match quantisation {
            Quantisation::Int16 => (exact_unit * f64::from(1 << INT16_SHIFT), 1.0, rows.error),
            Quantisation::Int8 => (exact_unit, 0.0, rows.error),
            Quantisation::ScaledInt8 => (f64::from(SCALED_UNIT).recip(), 2.0, 0.0),
        };
        let error = query.error + row_error + query.error * rows.error + lost_units * unit;
        let [per_dot, error] = [2.0 * query.norm * unit, 2.0 * query.norm * error];
        Self { norm: query.norm, per_dot, error, rounding }
    }

    /// The least reduced distance that a row with this norm and this dot product can have.
    #[inline(always)]
    pub fn lower(&self, norm: f64, dot: i16) -> f64 {
        self.on_side(LOWER, norm, dot.into())
    }

    /// The greatest. `row_error` is what was added to `dot` for the row's own error.
    #[inline(always)]
    pub fn upper(&self, norm: f64, dot: i16, row_error: f32) -> f64 {
        self.on_side(UPPER, norm, f64::from(dot) - 2.0 * f64::from(row_error))
    }

    #[inline(always)]
    pub fn on_side(&self, side: f64, norm: f64, dot: f64) -> f64 {
        let factor = 1.0 + side * self.rounding;
        let own = self.norm * self.norm * factor + side * UNDERFLOW;
        norm * (norm * factor + side * self.error - dot * self.per_dot) + own
    }

    /// The lower bound solved for the dot product, for eight bands of rows: the threshold that it
    /// must meet if a row with a norm in `least..=greatest` is to be within `worst`.
    #[inline(always)]
    pub fn thresholds<S: Simd>(
        &self,
        least: f64x8<S>,
        greatest: f64x8<S>,
        worst: f64,
    ) -> [i32; LANES] {
        // A row of norm X needs (X + room / X - error) / per_dot, which is least at X² = room.
        let factor = 1.0 - self.rounding;
        let room = self.norm * self.norm * factor - UNDERFLOW - worst;
        let norm = least.max(room.max(0.0).sqrt()).min(greatest);
        let needed = (norm * (norm * factor - self.error) + room) / (norm * self.per_dot);
        // Neither rounding to `f32` nor truncating lifts a threshold above an integer that met
        // it.
        let (low, high) = needed.max(f64::from(i16::MIN)).min(f64::from(i16::MAX)).split();
        low.narrow(high).to_int::<i32x8<S>>().to_array()
    }
}

/// At least the exact distance of any row whose reference is within `worst`.
#[inline(always)]
pub(super) fn radius(worst: f64, rounding: f64) -> f64 {
    (worst + UNDERFLOW).sqrt() * (1.0 + rounding)
}

/// At most the exact distance between two points that are `far` and `near` from a third: the
/// triangle inequality.
#[inline(always)]
pub(super) fn by_triangle(far: f64, near: f64, rounding: f64) -> f64 {
    far * (1.0 - rounding) - near * (1.0 + rounding) - 2.0 * LEAST_NORM
}

/// The norms that a row within `radius` of a query with this `norm` can have, by the same rule.
#[inline(always)]
pub(super) fn norms_within(norm: f64, radius: f64, rounding: f64) -> (f64, f64) {
    (by_triangle(norm, radius, 2.0 * rounding), (norm + radius) * (1.0 + 2.0 * rounding))
}

/// At most the exact distance from a query to any row of a list: its distance to the bisector
/// between the list's centroid `c` and the query's nearest centroid `n`, which are `apart`.
///
/// `f(p) = |p - c|² - |p - n|²` is linear in `p`, with slope `2 |c - n|`. The list's rows chose `c`
/// over every other centroid, so `f` is at most the list's `slack` there. At the query it is at
/// least `to_centroid - nearest_norm²`.
#[inline(always)]
pub(super) fn by_bisector(
    to_centroid: f64,
    nearest_norm: f64,
    slack: f64,
    apart: f64,
    rounding: f64,
) -> f64 {
    let near_side = (nearest_norm * nearest_norm + slack) * (1.0 + rounding);
    (to_centroid * (1.0 - rounding) - near_side) / (2.0 * apart)
}

/// How far a row may lie on the wrong side of a bisector, since it was assigned by bounds: at least
/// the amount by which its reduced distance to its own centroid exceeds `to_any`, a lower bound on
/// that to every centroid.
#[inline(always)]
pub(super) fn bisector_slack(norm: f64, to_any: f64, rounding: f64) -> f64 {
    norm * norm * (1.0 + rounding) + UNDERFLOW - to_any
}
