//! Distances that are a fold over the columns, written once for single numbers and for vectors.
//!
//! The fold runs from the first column to the last, in `f64`, with differences taken before anything
//! else and no fused multiply-add. Each lane of a vector performs the same operations as the scalar
//! code, so both give the same bits on every CPU.

use super::BooleanMetric;
use super::lanes::Lanes;
use crate::error::{Error, Result};
use crate::rows::Cell;

/// No value may exceed this, so that differences and their sums stay finite.
pub(crate) const LARGEST_VALUE: f64 = 1e300;

/// How the columns add up to a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fold {
    /// `root` says whether the distance is the root of the key.
    Squares {
        root: bool,
    },
    Magnitudes,
    Greatest,
    /// Magnitudes raised to `quarters / 4`, below 8. Only a proxy.
    Powers {
        quarters: u8,
    },
    PresentSquares,
    Hamming,
    Canberra,
    BrayCurtis,
    Boolean(BooleanMetric),
}

impl Fold {
    pub const EUCLIDEAN: Self = Self::Squares { root: true };
}

/// A fold bound to the columns of one table.
///
/// It computes *keys*: distances before their final root, by which neighbours are ordered.
#[derive(Clone, Debug)]
pub(crate) struct Formula {
    pub(super) fold: Fold,
    /// What each column's difference is multiplied by, `unit` included.
    scales: Vec<f64>,
    /// A power of two that keeps squares clear of overflow and underflow. It alters no rounding.
    unit: f64,
    total_scale: f64,
    /// The greatest that each column's gap can be: infinity, unless it holds categories.
    pub(super) caps: Vec<f64>,
    pub(super) has_caps: bool,
    pub(super) largest_row: f64,
    largest_query: f64,
    smallest_value: f64,
}

impl Formula {
    /// `largest` is the greatest magnitude among the training rows.
    pub fn new(fold: Fold, mut scales: Vec<f64>, largest: f64) -> Result<Self> {
        let widest = scales.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        if largest * widest > LARGEST_VALUE {
            let expected = format!("small enough to keep the rows below {LARGEST_VALUE:e}");
            return Err(Error::parameter("a column's scale", expected, format!("{widest:e}")));
        }
        let (unit, largest_difference) = match fold {
            Fold::Squares { .. } | Fold::PresentSquares => {
                (unit_for_squares(largest * widest, widest), 1.5e150)
            }
            _ => (1.0, LARGEST_VALUE),
        };
        scales.iter_mut().for_each(|scale| *scale *= unit);
        // Shrinking huge values must not make the squares of the others underflow.
        let smallest_value = if unit < 1.0 { largest * 1e-200 } else { 0.0 };
        let largest_query = (largest_difference / (widest * unit)).min(LARGEST_VALUE);
        Ok(Self {
            fold,
            caps: vec![f64::INFINITY; scales.len()],
            has_caps: false,
            total_scale: scales.iter().sum(),
            scales,
            unit,
            largest_row: largest,
            largest_query,
            smallest_value,
        })
    }

    /// Makes a gap of 1 the most that these columns can have, so that any two whole numbers in them
    /// are equally far apart.
    pub fn with_categories(mut self, columns: &[usize]) -> Self {
        columns.iter().for_each(|&column| self.caps[column] = self.scales[column]);
        Self { has_caps: !columns.is_empty(), ..self }
    }

    /// The gap that a difference in one column makes.
    #[inline(always)]
    pub fn gap<V: Lanes>(&self, column: usize, difference: V) -> V {
        (difference * self.scales[column]).magnitude().lesser(difference.all(self.caps[column]))
    }

    pub fn is_euclidean(&self) -> bool {
        matches!(self.fold, Fold::Squares { .. }) && !self.has_caps
    }

    pub fn takes_root(&self) -> bool {
        self.fold == Fold::EUCLIDEAN
    }

    /// If a key never shrinks as a cell moves away from the query's, the factor that keeps that true
    /// after rounding. Rounding is itself monotonic, so only a division needs one below 1.
    #[inline(always)]
    pub fn monotonic_within(&self) -> Option<f64> {
        match self.fold {
            Fold::PresentSquares | Fold::BrayCurtis | Fold::Boolean(_) => None,
            Fold::Canberra => Some(1.0 - self.rounding()),
            _ => Some(1.0),
        }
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

    /// What rows and queries may hold.
    pub fn allowed(&self) -> Cell {
        Cell {
            largest: self.largest_query,
            smallest: self.smallest_value,
            nan: self.fold == Fold::PresentSquares,
        }
    }

    /// At least twice the relative error of a key.
    fn rounding(&self) -> f64 {
        (self.columns() as f64 + 64.0) * 2.0 * f64::EPSILON
    }

    /// The reference: the key between one row and one query.
    #[inline]
    pub fn key<T: Copy + Into<f64>>(&self, row: &[T], query: &[f64]) -> f64 {
        self.keys(
            0.0,
            query,
            #[inline(always)]
            |column| [row[column].into()],
        )[0]
    }

    /// The keys between `query` and the rows whose cells `column` loads.
    #[inline(always)]
    pub fn keys<V: Lanes, const N: usize>(
        &self,
        zero: V,
        query: &[f64],
        column: impl Fn(usize) -> [V; N],
    ) -> [V; N] {
        let scales = &self.scales[..query.len()];
        // Folds each row's cells into a state, and then finishes that state into a key.
        macro_rules! fold {
            ($start:expr, |$state:pat_param, $cell:ident, $at:ident| $step:expr, |$end:pat_param| $key:expr) => {{
                let mut states = [$start; N];
                for $at in 0..query.len() {
                    let cells = column($at);
                    for row in 0..N {
                        let ($state, $cell) = (states[row], cells[row]);
                        states[row] = $step;
                    }
                }
                let mut keys = [zero; N];
                for row in 0..N {
                    let $end = states[row];
                    keys[row] = $key;
                }
                keys
            }};
        }
        macro_rules! fold_gaps {
            (|$total:ident, $gap:ident| $step:expr) => {
                fold!(
                    zero,
                    |$total, cell, at| {
                        let $gap = self.gap(at, cell - query[at]);
                        $step
                    },
                    |total| total
                )
            };
        }
        let columns = zero.all(query.len() as f64);
        match self.fold {
            Fold::Squares { .. } if !self.has_caps => {
                self.add_squares([zero; N], (query, 0), column)
            }
            Fold::Magnitudes if !self.has_caps => {
                fold!(
                    zero,
                    |total, cell, at| total + ((cell - query[at]) * scales[at]).magnitude(),
                    |total| total
                )
            }
            Fold::Squares { .. } => fold_gaps!(|total, gap| total + gap * gap),
            Fold::Magnitudes => fold_gaps!(|total, gap| total + gap),
            Fold::Greatest => fold_gaps!(|total, gap| total.greater(gap)),
            Fold::Powers { quarters } => fold_gaps!(|total, gap| total + power(gap, quarters)),
            Fold::PresentSquares => fold!(
                (zero, zero),
                |(total, present), cell, at| {
                    let gap = (cell - query[at]) * scales[at];
                    (total + gap.unless_nan(gap * gap), present + gap.unless_nan(zero.all(1.0)))
                },
                |(total, present)| present.if_zero(f64::INFINITY, total * (columns / present))
            ),
            Fold::Hamming => fold!(
                zero,
                |differ, cell, at| differ + (cell - query[at]).if_zero(0.0, zero.all(scales[at])),
                |differ| differ.over(zero.all(self.total_scale))
            ),
            Fold::Canberra => fold!(
                zero,
                |total, cell, at| {
                    total + (cell - query[at]).magnitude().over(cell.magnitude() + query[at].abs())
                },
                |total| total
            ),
            Fold::BrayCurtis => fold!(
                (zero, zero),
                |(gaps, sizes), cell, at| {
                    (
                        gaps + (cell - query[at]).magnitude(),
                        sizes + (cell.magnitude() + query[at].abs()),
                    )
                },
                |(gaps, sizes)| gaps.over(sizes)
            ),
            Fold::Boolean(metric) => {
                // One sum holds two counts: the row's true cells, and in its fraction the shared ones.
                const SHARED: f64 = 1.0 / (1 << 24) as f64;
                let in_query = query.iter().filter(|&&value| value != 0.0).count() as f64;
                fold!(
                    zero,
                    |counts, cell, at| {
                        counts
                            + cell.if_zero(
                                0.0,
                                zero.all(if query[at] == 0.0 { 1.0 } else { 1.0 + SHARED }),
                            )
                    },
                    |counts| {
                        let both = (counts - counts.whole_part()) * SHARED.recip();
                        boolean(
                            metric,
                            columns,
                            both,
                            counts.whole_part() - both,
                            zero.all(in_query) - both,
                        )
                    }
                )
            }
        }
    }

    /// The Euclidean fold alone, carried on from `totals` over the part of a query that starts at
    /// `first_column`.
    #[inline(always)]
    pub fn add_squares<V: Lanes, const N: usize>(
        &self,
        mut totals: [V; N],
        (query, first_column): (&[f64], usize),
        column: impl Fn(usize) -> [V; N],
    ) -> [V; N] {
        let scales = &self.scales[first_column..][..query.len()];
        for at in 0..query.len() {
            let cells = column(at);
            for row in 0..N {
                let gap = (cells[row] - query[at]) * scales[at];
                totals[row] = totals[row] + gap * gap;
            }
        }
        totals
    }

    /// The distance that a key stands for.
    #[inline(always)]
    pub fn distance(&self, key: f64) -> f64 {
        match self.fold {
            Fold::Squares { root: false } => self.square(key),
            Fold::Squares { root: true } | Fold::PresentSquares => key.sqrt() * self.unit.recip(),
            _ => key,
        }
    }

    /// The sum of squares that a key of squares stands for.
    #[inline(always)]
    pub fn square(&self, key: f64) -> f64 {
        key * self.unit.recip() * self.unit.recip()
    }

    /// For a proxy: at least the key of every row whose exact distance is within `reach`.
    pub fn key_covering(&self, reach: f64) -> f64 {
        let key = match self.fold {
            Fold::Squares { .. } => (reach * self.unit) * (reach * self.unit),
            Fold::Powers { quarters } => power(reach, quarters),
            _ => reach,
        };
        key * (1.0 + self.rounding()) + 1e-290
    }
}

#[inline(always)]
fn power<V: Lanes>(base: V, quarters: u8) -> V {
    let (mut product, square) = (base.all(1.0), base * base);
    if quarters & 3 != 0 {
        let root = base.root();
        if quarters & 1 != 0 {
            product = root.root();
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

#[inline(always)]
fn boolean<V: Lanes>(metric: BooleanMetric, columns: V, both: V, first: V, second: V) -> V {
    let differ = first + second;
    let (numerator, denominator) = match metric {
        BooleanMetric::Jaccard => (differ, both + differ),
        BooleanMetric::Dice => (differ, both * 2.0 + differ),
        BooleanMetric::Kulsinski => (differ - both + columns, differ + columns),
        BooleanMetric::Matching => (differ, columns),
        BooleanMetric::RogersTanimoto => (differ * 2.0, columns + differ),
        BooleanMetric::RussellRao => (columns - both, columns),
        BooleanMetric::SokalSneath => (differ * 2.0, both + differ * 2.0),
        BooleanMetric::Yule => {
            (first * second * 2.0, both * (columns - both - differ) + first * second)
        }
    };
    numerator.over(denominator)
}

/// Ordinary data is scaled by about 1e50, which resolves differences down to 1e-200 and admits
/// queries up to 1e100. Data that is itself huge or tiny is brought into that range.
fn unit_for_squares(largest: f64, widest_scale: f64) -> f64 {
    let exponent = |value: f64| (value.to_bits() >> 52) as i64 - 1023;
    let size = if largest == 0.0 { 0 } else { exponent(largest) };
    let shift = 166.clamp(-size, 400 - size).min(1000).min(1000 - exponent(widest_scale));
    f64::from_bits(((shift + 1023) as u64) << 52)
}
