//! An upper bound on the k-th least of a stream of distances, which costs less than a heap of them.

use fearless_simd::Simd;

use super::histogram::HistogramSelect;
use super::order::HasDistance;
use super::sorted::SortedTopK;

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "a box would cost each query an allocation")]
pub(crate) enum Threshold {
    Sorted(SortedTopK),
    Histogram(HistogramSelect),
    /// In a radius search, whose worst distance never moves.
    Fixed,
}

impl Threshold {
    /// For distances that are not negative.
    pub fn new(k: Option<usize>) -> Self {
        k.and_then(SortedTopK::new).map_or_else(|| Self::for_any_sign(k), Self::Sorted)
    }

    pub fn for_any_sign(k: Option<usize>) -> Self {
        k.map_or(Self::Fixed, |k| Self::Histogram(HistogramSelect::new(k)))
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        match self {
            Self::Sorted(sorted) => sorted.clear(),
            Self::Histogram(histogram) => histogram.clear(),
            Self::Fixed => {}
        }
    }

    /// Takes `list[fresh..]`, and lowers `worst` if k distances are now known to be below it. The
    /// earlier items must be ones that it has had, though not necessarily all of them.
    #[inline(always)]
    pub fn update<S: Simd, T: HasDistance>(
        &mut self,
        simd: S,
        list: &[T],
        fresh: usize,
        worst: &mut f64,
    ) {
        match self {
            Self::Sorted(top) => top.insert(simd, fresh, list[fresh..].iter().map(T::get), worst),
            Self::Histogram(histogram) => histogram.update(list, fresh, worst),
            Self::Fixed => {}
        }
    }
}
