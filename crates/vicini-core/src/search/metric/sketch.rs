//! A formula in single precision, for excluding rows and boxes at a quarter of the reference's cost.
//!
//! **Bound.** A column's gap is `g = (x - q) s`, and the sketch's is `x s - q s` in `f32`, with unit
//! roundoff `e`. As `|x s| ≤ |g| + |q s|`, the sketch's gap is at most `|g| (1 + 6 e) + 6 e |q s|`,
//! capped or not. Each of the three distances is a norm of the gaps, so by the triangle inequality
//!
//! ```text
//! sketched distance  ≤  distance (1 + rounding) + blur,     blur = 6 e Σ |q s|
//! ```
//!
//! where `rounding` also covers the two sums. Rows are scaled to 2^40 at most, and queries
//! to 2^50, so no gap overflows, and underflow moves each by less than [`UNDERFLOW`].

use fearless_simd::{Simd, SimdFloat};

use super::{Fold, Formula};

const ROUNDOFF: f64 = f32::EPSILON as f64 / 2.0;
const LARGEST_CELL: f64 = (1_u64 << 40) as f64;
const LARGEST_QUERY: f64 = (1_u64 << 50) as f64;
const UNDERFLOW: f64 = 1e-11;

#[derive(Clone, Copy)]
enum Norm {
    Squares,
    Magnitudes,
    Greatest,
}

pub(crate) struct Sketch {
    norm: Norm,
    /// What the formula's gaps are multiplied by.
    unit: f64,
    exact_scales: Vec<f64>,
    scales: Vec<f32>,
    /// Empty if no column has one.
    caps: Vec<f32>,
    rounding: f64,
}

impl Sketch {
    /// `None` for other formulas, and for rows near the ends of the range of `f32`.
    pub fn new(formula: &Formula) -> Option<Self> {
        let norm = match formula.fold {
            Fold::Squares { .. } => Norm::Squares,
            Fold::Magnitudes => Norm::Magnitudes,
            Fold::Greatest => Norm::Greatest,
            _ => return None,
        };
        let largest_gap =
            formula.largest_row * formula.scales().iter().copied().fold(0.0, f64::max);
        if !((1e-20..1e30).contains(&formula.largest_row) && (1e-100..1e200).contains(&largest_gap))
        {
            return None;
        }
        let unit = LARGEST_CELL / largest_gap;
        let narrow = |values: &[f64]| values.iter().map(|value| (value * unit) as f32).collect();
        Some(Self {
            norm,
            unit,
            exact_scales: formula.scales().iter().map(|scale| scale * unit).collect(),
            scales: narrow(formula.scales()),
            caps: if formula.has_caps { narrow(&formula.caps) } else { Vec::new() },
            rounding: (formula.columns() as f64 + 16.0) * 2.0 * ROUNDOFF,
        })
    }

    /// Writes the query's scaled cells, and returns its blur; or `None` if it is too far away.
    #[inline(always)]
    pub fn place(&self, query: &[f64], cells: &mut [f32]) -> Option<f64> {
        let mut size = 0.0;
        for ((cell, value), scale) in cells.iter_mut().zip(query).zip(&self.exact_scales) {
            *cell = (value * scale) as f32;
            size += (value * scale).abs();
        }
        (size < LARGEST_QUERY).then_some(6.0 * ROUNDOFF * size + UNDERFLOW * query.len() as f64)
    }

    /// At least the sketched key of every row whose reference key is within `limit`.
    #[inline(always)]
    pub fn limit(&self, limit: f64, blur: f64) -> f32 {
        let widened = |distance: f64| (distance * self.unit + blur) * (1.0 + self.rounding);
        (match self.norm {
            Norm::Squares => widened(limit.max(0.0).sqrt()).powi(2),
            Norm::Magnitudes | Norm::Greatest => widened(limit),
        }) as f32
    }

    /// The sketched keys of `N` vectors. `gaps` gets a column, its scale and the query's scaled cell.
    #[inline(always)]
    pub fn keys<S: Simd, V: SimdFloat<S, Element = f32>, const N: usize>(
        &self,
        simd: S,
        query: &[f32],
        gaps: impl Fn(usize, V, V) -> [V; N],
    ) -> [V; N] {
        let (mut totals, scales) = ([V::splat(simd, 0.0); N], &self.scales[..query.len()]);
        macro_rules! fold {
            (|$total:ident, $gap:ident| $step:expr) => {
                if self.caps.is_empty() {
                    fold!(|$total, $gap, _at| $step)
                } else {
                    fold!(|$total, $gap, at| {
                        let $gap = $gap.abs().min(self.caps[at]);
                        $step
                    })
                }
            };
            (|$total:ident, $gap:ident, $at:ident| $step:expr) => {
                for $at in 0..query.len() {
                    let gaps = gaps($at, V::splat(simd, scales[$at]), V::splat(simd, query[$at]));
                    for row in 0..N {
                        let ($total, $gap) = (totals[row], gaps[row]);
                        totals[row] = $step;
                    }
                }
            };
        }
        match self.norm {
            Norm::Squares => fold!(|total, gap| gap.mul_add(gap, total)),
            Norm::Magnitudes => fold!(|total, gap| total + gap.abs()),
            Norm::Greatest => fold!(|total, gap| total.max(gap.abs())),
        }
        totals
    }
}
