//! The arithmetic that formulas are written in, for one `f64` and for vectors of them.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::{ExtractToken, Select, Simd, SimdBase, SimdFloat, f64x8};

/// Every operation is exact or correctly rounded, so a lane's result equals the scalar one.
pub(crate) trait Real:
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
    fn splat(self, value: f64) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn max(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    /// `then` where `self` is 0, and `otherwise` elsewhere.
    fn if_zero(self, then: f64, otherwise: Self) -> Self;
    /// 0 where `self` is NaN, and `otherwise` elsewhere.
    fn unless_nan(self, otherwise: Self) -> Self;

    /// The quotient, or 0 where `denominator` is 0.
    #[inline(always)]
    fn div_or_zero(self, denominator: Self) -> Self {
        denominator.if_zero(0.0, self / denominator)
    }
}

/// Implements methods by those of the same name that `$owner` provides.
macro_rules! forward {
    ($owner:ident: $($method:ident($($other:ident)?)),+) => {$(
        #[inline(always)]
        fn $method(self $(, $other: Self)?) -> Self {
            $owner::$method(self $(, $other)?)
        }
    )+};
}

impl Real for f64 {
    forward!(f64: abs(), sqrt(), floor(), max(other), min(other));

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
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

impl<S: Simd> Real for f64x8<S> {
    forward!(SimdBase: abs(), max(other), min(other));
    forward!(SimdFloat: sqrt(), floor());

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        SimdBase::splat(self.token(), value)
    }

    #[inline(always)]
    fn if_zero(self, then: f64, otherwise: Self) -> Self {
        self.simd_eq(0.0).select(self.splat(then), otherwise)
    }

    #[inline(always)]
    fn unless_nan(self, otherwise: Self) -> Self {
        self.is_nan().select(self.splat(0.0), otherwise)
    }
}
