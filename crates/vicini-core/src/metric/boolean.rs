//! Dissimilarities of rows of true and false.

use super::real::Real;

/// Dissimilarities of boolean rows. Of `n` columns, `both` are true in both rows, `neither` in
/// neither, and `differ = first + second` in only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum BooleanMetric {
    /// `differ / (both + differ)`.
    Jaccard,
    /// `differ / (2 both + differ)`.
    Dice,
    /// `(differ - both + n) / (differ + n)`.
    Kulsinski,
    /// `differ / n`.
    Matching,
    /// `2 differ / (n + differ)`, also named after Sokal and Michener.
    RogersTanimoto,
    /// `(n - both) / n`.
    RussellRao,
    /// `2 differ / (both + 2 differ)`.
    SokalSneath,
    /// `2 first second / (both neither + first second)`.
    Yule,
}

impl BooleanMetric {
    #[inline(always)]
    pub(super) fn evaluate<V: Real>(self, columns: V, both: V, first: V, second: V) -> V {
        let differ = first + second;
        let (numerator, denominator) = match self {
            Self::Jaccard => (differ, both + differ),
            Self::Dice => (differ, both * 2.0 + differ),
            Self::Kulsinski => (differ - both + columns, differ + columns),
            Self::Matching => (differ, columns),
            Self::RogersTanimoto => (differ * 2.0, columns + differ),
            Self::RussellRao => (columns - both, columns),
            Self::SokalSneath => (differ * 2.0, both + differ * 2.0),
            Self::Yule => (first * second * 2.0, both * (columns - both - differ) + first * second),
        };
        numerator.div_or_zero(denominator)
    }
}
