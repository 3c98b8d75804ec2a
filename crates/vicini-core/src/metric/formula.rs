//! Distances that are a fold over the columns, written once for single numbers and for vectors.
//!
//! The fold runs from the first column to the last, in `f64`, with differences taken before
//! anything else and no fused multiply-add. Each lane of a vector performs the same operations as
//! the scalar code, so both give the same bits on every CPU.

use super::boolean::BooleanMetric;
use super::real::Real;
use crate::error::{Error, Result};
use crate::rows::{AllowedValues, LARGEST_VALUE};

/// A norm of the columns' scaled differences. L2 and its square have the same reduced distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Norm {
    L1,
    L2,
    SquaredL2,
    LInfinity,
}

/// How the columns add up to a reduced distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fold {
    Norm(Norm),
    /// The sum of absolute differences raised to a power below 8, which is given in quarters.
    Powers(u8),
    NanL2,
    Hamming,
    Canberra,
    BrayCurtis,
    Boolean(BooleanMetric),
}

/// A fold bound to the columns of one table.
#[derive(Clone, Debug)]
pub(crate) struct Formula {
    pub fold: Fold,
    /// What each column's difference is multiplied by, `unit` included.
    pub scales: Vec<f64>,
    /// The values that rows and queries may hold without overflow or underflow.
    pub allowed: AllowedValues,
    /// A power of two that keeps squares clear of overflow and underflow. It alters no rounding.
    unit: f64,
    total_scale: f64,
    /// The most that each column's scaled difference can be: infinity, unless it holds categories.
    pub(super) caps: Vec<f64>,
    pub(super) has_caps: bool,
    /// The greatest absolute value among the training rows.
    pub(super) largest: f64,
}

/// Folds the values of `N` vectors of rows into a state each, and finishes each state if asked.
/// Closures in its place would each need an attribute to be inlined into the SIMD code.
macro_rules! fold {
    ($query:ident, $load:ident, $start:expr, |$state:pat, $x:ident, $at:ident| $step:expr) => {{
        let mut states = [$start; N];
        for $at in 0..$query.len() {
            let values = $load($at);
            for row in 0..N {
                let ($state, $x) = (states[row], values[row]);
                states[row] = $step;
            }
        }
        states
    }};
    ($states:expr, $zero:ident, |$state:pat_param| $finish:expr) => {{
        let (states, mut reduced) = ($states, [$zero; N]);
        for row in 0..N {
            let $state = states[row];
            reduced[row] = $finish;
        }
        reduced
    }};
}

impl Formula {
    /// `largest` is the greatest absolute value among the training rows.
    pub fn new(fold: Fold, mut scales: Vec<f64>, largest: f64) -> Result<Self> {
        let widest = scales.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        if largest * widest > LARGEST_VALUE {
            let expected = format!("small enough to keep the rows below {LARGEST_VALUE:e}");
            return Err(Error::parameter("a column's scale", expected, format!("{widest:e}")));
        }
        let (unit, largest_difference) = match fold {
            Fold::Norm(Norm::L2 | Norm::SquaredL2) | Fold::NanL2 => {
                (unit_for_squares(largest * widest, widest), 1.5e150)
            }
            _ => (1.0, LARGEST_VALUE),
        };
        scales.iter_mut().for_each(|scale| *scale *= unit);
        let allowed = AllowedValues {
            largest: (largest_difference / (widest * unit)).min(LARGEST_VALUE),
            // Shrinking huge values must not make the squares of the others underflow.
            smallest: if unit < 1.0 { largest * 1e-200 } else { 0.0 },
            nan: fold == Fold::NanL2,
        };
        let (caps, total_scale) = (vec![f64::INFINITY; scales.len()], scales.iter().sum());
        Ok(Self { fold, scales, allowed, unit, total_scale, caps, has_caps: false, largest })
    }

    /// Caps the differences in these columns at 1, so that any two whole numbers in them are
    /// equally far apart.
    pub fn with_categories(mut self, columns: &[usize]) -> Self {
        columns.iter().for_each(|&column| self.caps[column] = self.scales[column]);
        Self { has_caps: !columns.is_empty(), ..self }
    }

    #[inline]
    pub fn columns(&self) -> usize {
        self.scales.len()
    }

    /// Whether the reduced distance is a plain sum of squares.
    pub fn is_euclidean(&self) -> bool {
        matches!(self.fold, Fold::Norm(Norm::L2 | Norm::SquaredL2)) && !self.has_caps
    }

    pub fn takes_root(&self) -> bool {
        self.fold == Fold::Norm(Norm::L2)
    }

    /// If the reduced distance never falls as a value moves away from the query's, the factor that
    /// keeps that true after rounding. Rounding is monotonic, so only a division needs one below 1.
    #[inline(always)]
    pub fn monotonic_factor(&self) -> Option<f64> {
        match self.fold {
            Fold::Norm(_) | Fold::Powers(_) | Fold::Hamming => Some(1.0),
            Fold::Canberra => Some(1.0 - self.rounding()),
            _ => None,
        }
    }

    /// At least twice the relative error of a reduced distance.
    fn rounding(&self) -> f64 {
        (self.columns() as f64 + 64.0) * 2.0 * f64::EPSILON
    }

    /// A difference in one column: scaled, made positive and capped.
    #[inline(always)]
    pub fn abs_difference<V: Real>(&self, column: usize, difference: V) -> V {
        (difference * self.scales[column]).abs().min(difference.splat(self.caps[column]))
    }

    /// The reference: the reduced distance between one row and one query.
    pub fn reference(&self, row: &[f64], query: &[f64]) -> f64 {
        self.reduce(0.0, query, |column| [row[column]])[0]
    }

    /// The reduced distances from `query` to `N` vectors of rows, whose columns `load` gives.
    ///
    /// This is large, and is inlined for every instruction set, so it should have few callers.
    #[inline(always)]
    pub fn reduce<V: Real, const N: usize>(
        &self,
        zero: V,
        query: &[f64],
        load: impl Fn(usize) -> [V; N],
    ) -> [V; N] {
        let (scales, columns) = (&self.scales[..query.len()], zero.splat(query.len() as f64));
        match self.fold {
            Fold::Norm(norm) => self.reduce_norm(norm, zero, query, load),
            Fold::Powers(quarters) => fold!(query, load, zero, |sum, x, at| {
                sum + power(((x - query[at]) * scales[at]).abs(), quarters)
            }),
            Fold::NanL2 => {
                let sums = fold!(query, load, (zero, zero), |(sum, present), x, at| {
                    let difference = (x - query[at]) * scales[at];
                    let square = difference.unless_nan(difference * difference);
                    (sum + square, present + difference.unless_nan(zero.splat(1.0)))
                });
                fold!(sums, zero, |(sum, present)| {
                    present.if_zero(f64::INFINITY, sum * (columns / present))
                })
            }
            Fold::Hamming => {
                let sums = fold!(query, load, zero, |sum, x, at| {
                    sum + (x - query[at]).if_zero(0.0, zero.splat(scales[at]))
                });
                fold!(sums, zero, |sum| sum.div_or_zero(zero.splat(self.total_scale)))
            }
            Fold::Canberra => fold!(query, load, zero, |sum, x, at| {
                sum + (x - query[at]).abs().div_or_zero(x.abs() + query[at].abs())
            }),
            Fold::BrayCurtis => {
                let sums = fold!(query, load, (zero, zero), |(differences, sizes), x, at| {
                    (differences + (x - query[at]).abs(), sizes + (x.abs() + query[at].abs()))
                });
                fold!(sums, zero, |(differences, sizes)| differences.div_or_zero(sizes))
            }
            Fold::Boolean(metric) => {
                // One sum holds two counts: the row's true values, and in its fraction those that
                // are true in the query too.
                const BOTH: f64 = 1.0 / (1 << 24) as f64;
                let in_query = query.iter().filter(|&&value| value != 0.0).count() as f64;
                let sums = fold!(query, load, zero, |sum, x, at| {
                    let step = if query[at] == 0.0 { 1.0 } else { 1.0 + BOTH };
                    sum + x.if_zero(0.0, zero.splat(step))
                });
                fold!(sums, zero, |sum| {
                    let both = (sum - sum.floor()) * BOTH.recip();
                    metric.evaluate(columns, both, sum.floor() - both, zero.splat(in_query) - both)
                })
            }
        }
    }

    /// [`Formula::reduce`], for a caller that knows that the fold is this `norm`.
    #[inline(always)]
    pub fn reduce_norm<V: Real, const N: usize>(
        &self,
        norm: Norm,
        zero: V,
        query: &[f64],
        load: impl Fn(usize) -> [V; N],
    ) -> [V; N] {
        let scales = &self.scales[..query.len()];
        match (norm, self.has_caps) {
            (Norm::L2 | Norm::SquaredL2, false) => self.add_squares([zero; N], query, 0, load),
            (Norm::L2 | Norm::SquaredL2, true) => fold!(query, load, zero, |sum, x, at| {
                let difference = self.abs_difference(at, x - query[at]);
                sum + difference * difference
            }),
            (Norm::L1, false) => {
                fold!(query, load, zero, |sum, x, at| sum + ((x - query[at]) * scales[at]).abs())
            }
            (Norm::L1, true) => {
                fold!(query, load, zero, |sum, x, at| sum + self.abs_difference(at, x - query[at]))
            }
            (Norm::LInfinity, _) => fold!(query, load, zero, |max, x, at| {
                max.max(self.abs_difference(at, x - query[at]))
            }),
        }
    }

    /// The Euclidean fold alone, carried on from `sums` over the part of a query that starts at
    /// `first_column`.
    #[inline(always)]
    pub fn add_squares<V: Real, const N: usize>(
        &self,
        mut sums: [V; N],
        query: &[f64],
        first_column: usize,
        load: impl Fn(usize) -> [V; N],
    ) -> [V; N] {
        let scales = &self.scales[first_column..][..query.len()];
        for at in 0..query.len() {
            let values = load(at);
            for row in 0..N {
                let difference = (values[row] - query[at]) * scales[at];
                sums[row] = sums[row] + difference * difference;
            }
        }
        sums
    }

    /// The distance that a reduced distance stands for.
    #[inline(always)]
    pub fn distance(&self, reduced: f64) -> f64 {
        match self.fold {
            Fold::Norm(Norm::SquaredL2) => self.square(reduced),
            Fold::Norm(Norm::L2) | Fold::NanL2 => reduced.sqrt() * self.unit.recip(),
            _ => reduced,
        }
    }

    /// The sum of squares that a reduced L2 distance stands for.
    #[inline(always)]
    pub fn square(&self, reduced: f64) -> f64 {
        reduced * self.unit.recip() * self.unit.recip()
    }

    /// For a proxy: at least the reduced distance of every row whose exact distance is within
    /// `radius`.
    pub fn reduced_radius(&self, radius: f64) -> f64 {
        let reduced = match self.fold {
            Fold::Norm(Norm::L2 | Norm::SquaredL2) => (radius * self.unit) * (radius * self.unit),
            Fold::Powers(quarters) => power(radius, quarters),
            _ => radius,
        };
        reduced * (1.0 + self.rounding()) + 1e-290
    }
}

/// `base` to the power `quarters / 4`, by squaring and square roots.
#[inline(always)]
fn power<V: Real>(base: V, quarters: u8) -> V {
    let (mut product, square) = (base.splat(1.0), base * base);
    if quarters & 3 != 0 {
        let root = base.sqrt();
        if quarters & 1 != 0 {
            product = root.sqrt();
        }
        if quarters & 2 != 0 {
            product = product * root;
        }
    }
    for (bit, factor) in [(4, base), (8, square), (16, square * square)] {
        if quarters & bit != 0 {
            product = product * factor;
        }
    }
    product
}

/// Ordinary data is scaled by about 1e50, which resolves differences down to 1e-200 and admits
/// queries up to 1e100. Huge data is brought into that range. Tiny data is raised only to 1e-90, so
/// that it admits ordinary queries for as long as its squares allow.
fn unit_for_squares(largest: f64, widest_scale: f64) -> f64 {
    let exponent = |value: f64| (value.to_bits() >> 52) as i64 - 1023;
    let size = if largest == 0.0 { 0 } else { exponent(largest) };
    let shift = 166.clamp(-300 - size, 400 - size).min(1000).min(1000 - exponent(widest_scale));
    f64::from_bits(((shift + 1023) as u64) << 52)
}
