//! A norm in single precision, which excludes rows and boxes at a quarter of the reference's cost.
//! This is the filter step of filter and refine: the reference then measures the candidates.
//!
//! **Bound.** A column's scaled difference is `d = (x - q) s`. The filter computes `x s - q s` in
//! `f32`, with unit roundoff `e`. As `|x s| ≤ |d| + |q s|`, that is at most
//! `|d| (1 + 6 e) + 6 e |q s|`, capped or not. The distance is a norm of the differences, so by the
//! triangle inequality
//!
//! ```text
//! f32 distance  ≤  distance (1 + rounding) + error bound,     error bound = 6 e Σ |q s|
//! ```
//!
//! where `rounding` also covers the two sums. Rows are scaled to 2^40 at most, and queries
//! to 2^50, so no difference overflows, and underflow moves each by less than [`UNDERFLOW`].

use fearless_simd::{Simd, SimdFloat};

use super::formula::{Fold, Formula, Norm};

const ROUNDOFF: f64 = f32::EPSILON as f64 / 2.0;
const LARGEST_ROW: f64 = (1_u64 << 40) as f64;
const LARGEST_QUERY: f64 = (1_u64 << 50) as f64;
const UNDERFLOW: f64 = 1e-11;

pub(crate) struct F32Filter {
    pub norm: Norm,
    /// What the formula's differences are multiplied by, to bring them into the range of `f32`.
    unit: f64,
    exact_scales: Vec<f64>,
    scales: Vec<f32>,
    /// Empty if no column has one.
    caps: Vec<f32>,
    rounding: f64,
}

impl F32Filter {
    /// `None` for a formula that is no norm, and for rows near the ends of the range of `f32`.
    pub fn new(formula: &Formula) -> Option<Self> {
        let Fold::Norm(norm) = formula.fold else { return None };
        let largest_scaled = formula.largest * formula.scales.iter().copied().fold(0.0, f64::max);
        let unit = LARGEST_ROW / largest_scaled;
        let narrow = |values: &[f64]| values.iter().map(|value| (value * unit) as f32).collect();
        let fits = (1e-20..1e30).contains(&formula.largest);
        (fits && (1e-100..1e200).contains(&largest_scaled)).then(|| Self {
            norm,
            unit,
            exact_scales: formula.scales.iter().map(|scale| scale * unit).collect(),
            scales: narrow(&formula.scales),
            caps: if formula.has_caps { narrow(&formula.caps) } else { Vec::new() },
            rounding: (formula.columns() as f64 + 16.0) * 2.0 * ROUNDOFF,
        })
    }

    /// Writes the query's scaled values, and returns its error bound; or `None` if it is too large.
    #[inline(always)]
    pub fn scale_query(&self, query: &[f64], scaled: &mut [f32]) -> Option<f64> {
        let mut size = 0.0;
        for ((scaled, value), scale) in scaled.iter_mut().zip(query).zip(&self.exact_scales) {
            *scaled = (value * scale) as f32;
            size += (value * scale).abs();
        }
        (size < LARGEST_QUERY).then_some(6.0 * ROUNDOFF * size + UNDERFLOW * query.len() as f64)
    }

    /// At least what [`F32Filter::reduce`] gives for any row whose reference is within `worst`.
    #[inline(always)]
    pub fn threshold(&self, worst: f64, error_bound: f64) -> f32 {
        let widened = |distance: f64| (distance * self.unit + error_bound) * (1.0 + self.rounding);
        (match self.norm {
            Norm::L2 | Norm::SquaredL2 => widened(worst.max(0.0).sqrt()).powi(2),
            Norm::L1 | Norm::LInfinity => widened(worst),
        }) as f32
    }

    /// The `f32` reduced distances of `N` vectors of rows. `differences` is given a column, its
    /// scale and the query's scaled value there.
    #[inline(always)]
    pub fn reduce<S: Simd, V: SimdFloat<S, Element = f32>, const N: usize>(
        &self,
        simd: S,
        query: &[f32],
        differences: impl Fn(usize, V, V) -> [V; N],
    ) -> [V; N] {
        let (mut totals, scales) = ([V::splat(simd, 0.0); N], &self.scales[..query.len()]);
        macro_rules! fold {
            (|$total:ident, $d:ident| $step:expr) => {
                if self.caps.is_empty() {
                    fold!(|$total, $d, _at| $step)
                } else {
                    fold!(|$total, $d, at| {
                        let $d = $d.abs().min(self.caps[at]);
                        $step
                    })
                }
            };
            (|$total:ident, $d:ident, $at:ident| $step:expr) => {
                for $at in 0..query.len() {
                    let (scale, query) = (V::splat(simd, scales[$at]), V::splat(simd, query[$at]));
                    let differences = differences($at, scale, query);
                    for row in 0..N {
                        let ($total, $d) = (totals[row], differences[row]);
                        totals[row] = $step;
                    }
                }
            };
        }
        match self.norm {
            Norm::L2 | Norm::SquaredL2 => fold!(|total, d| d.mul_add(d, total)),
            Norm::L1 => fold!(|total, d| total + d.abs()),
            Norm::LInfinity => fold!(|total, d| total.max(d.abs())),
        }
        totals
    }
}
