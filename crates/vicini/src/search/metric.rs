//! The definition of each distance, written once for single numbers and for vectors.
//!
//! A distance is a fold over the columns, first to last, in `f64`, with differences taken before
//! anything else and no fused multiply-add. Each lane of a vector performs the same operations
//! as the scalar code, so both give the same bits on every CPU.

use std::ops::{Add, Mul, Sub};

use fearless_simd::{Simd, SimdBase, f64x8};

use crate::error::{Error, Result};

/// How the distance between two rows is measured.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Metric {
    /// The square root of the sum of squared differences.
    #[default]
    Euclidean,
    /// The sum of absolute differences.
    Manhattan,
}

/// One `f64`, or several that are treated alike.
pub(crate) trait Lanes:
    Copy + Add<Output = Self> + Mul<Output = Self> + Sub<f64, Output = Self> + Mul<f64, Output = Self>
{
    fn magnitude(self) -> Self;
}

impl Lanes for f64 {
    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }
}

impl<S: Simd> Lanes for f64x8<S> {
    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }
}

/// No value may exceed this, so that differences and their sums stay finite.
pub(crate) const LARGEST_VALUE: f64 = 1e300;

/// A metric bound to the columns of one table.
///
/// It computes *keys*: distances before their final root, by which neighbours are ordered.
#[derive(Clone, Debug)]
pub(crate) struct Formula {
    metric: Metric,
    /// What each column's difference is multiplied by, `unit` included.
    scales: Vec<f64>,
    /// A power of two that keeps squares clear of overflow and underflow. It alters no rounding.
    unit: f64,
    largest_query: f64,
}

impl Formula {
    /// `largest` is the greatest magnitude among the training rows.
    pub fn new(metric: &Metric, mut scales: Vec<f64>, largest: f64) -> Result<Self> {
        let widest = scales.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        if largest * widest > LARGEST_VALUE {
            let expected = format!("small enough to keep the rows below {LARGEST_VALUE:e}");
            return Err(Error::parameter("a column's scale", expected, format!("{widest:e}")));
        }
        let (unit, largest_difference) = match metric {
            Metric::Euclidean => (unit_for_squares(largest * widest, widest), 1.5e150),
            Metric::Manhattan => (1.0, LARGEST_VALUE),
        };
        scales.iter_mut().for_each(|scale| *scale *= unit);
        let largest_query = (largest_difference / (widest * unit)).min(LARGEST_VALUE);
        Ok(Self { metric: metric.clone(), scales, unit, largest_query })
    }

    pub fn is_euclidean(&self) -> bool {
        self.metric == Metric::Euclidean
    }

    pub fn columns(&self) -> usize {
        self.scales.len()
    }

    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The greatest magnitude that a query may hold without overflowing a key.
    pub fn largest_query(&self) -> f64 {
        self.largest_query
    }

    /// The reference: the key between one row and one query.
    #[inline(always)]
    pub fn key<T: Copy + Into<f64>>(&self, row: &[T], query: &[f64]) -> f64 {
        self.keys(
            0.0,
            query,
            #[inline(always)]
            |column| [row[column].into()],
        )[0]
    }

    /// The keys between `query` and the rows whose cells `column` loads.
    ///
    /// Rounding is monotonic, so a key never shrinks when a cell moves away from the query's.
    /// The tree relies on that.
    #[inline(always)]
    pub fn keys<V: Lanes, const N: usize>(
        &self,
        zero: V,
        query: &[f64],
        column: impl Fn(usize) -> [V; N],
    ) -> [V; N] {
        macro_rules! fold {
            (|$total:ident, $difference:ident| $step:expr) => {{
                let mut totals = [zero; N];
                let scales = &self.scales[..query.len()];
                for index in 0..query.len() {
                    let cells = column(index);
                    for lane in 0..N {
                        let $difference = (cells[lane] - query[index]) * scales[index];
                        let $total = totals[lane];
                        totals[lane] = $step;
                    }
                }
                totals
            }};
        }
        match self.metric {
            Metric::Euclidean => fold!(|total, difference| total + difference * difference),
            Metric::Manhattan => fold!(|total, difference| total + difference.magnitude()),
        }
    }

    /// The distance that a key stands for.
    #[inline(always)]
    pub fn distance(&self, key: f64) -> f64 {
        match self.metric {
            Metric::Euclidean => key.sqrt() * self.unit.recip(),
            Metric::Manhattan => key,
        }
    }
}

/// Ordinary data is scaled by about 1e50, which resolves differences down to 1e-200 and admits
/// queries up to 1e100. Data that is itself huge or tiny is brought into that range.
fn unit_for_squares(largest: f64, widest_scale: f64) -> f64 {
    let exponent = |value: f64| (value.to_bits() >> 52) as i64 - 1023;
    let size = if largest == 0.0 { 0 } else { exponent(largest) };
    let shift = 166.clamp(-size, 400 - size).min(1000).min(1000 - exponent(widest_scale));
    f64::from_bits(((shift + 1023) as u64) << 52)
}
