//! The arithmetic that formulas are written in, for one `f64` and for vectors of them.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::{ExtractToken, Select, Simd, SimdBase, SimdFloat, f64x8};

/// Every operation is exact or correctly rounded, so a lane's result equals the scalar one.
pub(crate) trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// `value` in every lane.
    fn all(self, value: f64) -> Self;
    fn magnitude(self) -> Self;
    fn root(self) -> Self;
    fn whole_part(self) -> Self;
    fn greater(self, other: Self) -> Self;
    fn lesser(self, other: Self) -> Self;
    /// `then` where `self` is 0, and `otherwise` elsewhere.
    fn if_zero(self, then: f64, otherwise: Self) -> Self;
    /// 0 where `self` is NaN, and `otherwise` elsewhere.
    fn unless_nan(self, otherwise: Self) -> Self;

    /// The quotient, or 0 where `denominator` is 0.
    #[inline(always)]
    fn over(self, denominator: Self) -> Self {
        denominator.if_zero(0.0, self / denominator)
    }
}

/// Implements the methods that both kinds of lanes already have under another name.
macro_rules! common_methods {
    () => {
        #[inline(always)]
        fn magnitude(self) -> Self {
            self.abs()
        }

        #[inline(always)]
        fn root(self) -> Self {
            self.sqrt()
        }

        #[inline(always)]
        fn whole_part(self) -> Self {
            self.floor()
        }

        #[inline(always)]
        fn greater(self, other: Self) -> Self {
            self.max(other)
        }

        #[inline(always)]
        fn lesser(self, other: Self) -> Self {
            self.min(other)
        }
    };
}

impl Lanes for f64 {
    common_methods!();

    #[inline(always)]
    fn all(self, value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn if_zero(self, then: f64, otherwise: Self) -> Self {
        if self == 0.0 { then } else { otherwise }
    }

    #[inline(always)]
    fn unless_nan(self, otherwise: Self) -> Self {
        if self.is_nan() { 0.0 } else { otherwise }
    }
}

impl<S: Simd> Lanes for f64x8<S> {
    common_methods!();

    #[inline(always)]
    fn all(self, value: f64) -> Self {
        Self::splat(self.token(), value)
    }

    #[inline(always)]
    fn if_zero(self, then: f64, otherwise: Self) -> Self {
        self.simd_eq(0.0).select(self.all(then), otherwise)
    }

    #[inline(always)]
    fn unless_nan(self, otherwise: Self) -> Self {
        self.is_nan().select(self.all(0.0), otherwise)
    }
}
