//! The choice of instruction set.

use std::sync::LazyLock;

use fearless_simd::{Level, Simd, SimdBase, f64x8};

use crate::error::{Error, Result};

/// How many `f64` the engine handles as one vector, on any instruction set.
pub(crate) const LANES: usize = 8;

/// An instruction set that the search can run on. Every level gives the same answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SimdLevel {
    /// What every CPU of the target has: SSE2 on x86-64, NEON on 64-bit Arm.
    Baseline,
    /// x86-64-v2.
    Sse4,
    /// x86-64-v3.
    Avx2,
    /// AVX-512 with VNNI, as on Ice Lake, Zen 4 and later.
    Avx512,
    /// 64-bit Arm.
    Neon,
}

impl SimdLevel {
    const ALL: [Self; 5] = [Self::Baseline, Self::Sse4, Self::Avx2, Self::Avx512, Self::Neon];

    /// The levels that this CPU has, the best last.
    pub fn available() -> Vec<Self> {
        Self::ALL.into_iter().filter(|level| level.detect().is_some()).collect()
    }

    /// The name that `VICINI_SIMD` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Sse4 => "sse4",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        }
    }

    fn detect(self) -> Option<Level> {
        match self {
            Self::Baseline => Some(Level::baseline()),
            #[cfg(target_arch = "x86_64")]
            Self::Sse4 => Level::new().as_sse4_2().map(Simd::level),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => Level::new().as_avx2().map(Simd::level),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => Level::new().as_avx512().map(Simd::level),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => Level::new().as_neon().map(Simd::level),
            _ => None,
        }
    }
}

/// The forced level, else the one that `VICINI_SIMD` names, else the best.
pub(super) fn resolve(forced: Option<SimdLevel>) -> Result<Level> {
    static DEFAULT: LazyLock<Result<Level>> =
        LazyLock::new(|| match std::env::var("VICINI_SIMD") {
            Ok(name) if !name.is_empty() => by_name("VICINI_SIMD", &name),
            _ => Ok(Level::new()),
        });
    forced.map_or_else(|| DEFAULT.clone(), |level| by_name("the SIMD level", level.name()))
}

fn by_name(setting: &'static str, name: &str) -> Result<Level> {
    let named = SimdLevel::ALL.into_iter().find(|level| level.name().eq_ignore_ascii_case(name));
    named.and_then(SimdLevel::detect).ok_or_else(|| {
        let names: Vec<_> = SimdLevel::available().into_iter().map(SimdLevel::name).collect();
        Error::parameter(setting, format!("one that this CPU has ({})", names.join(", ")), name)
    })
}

/// Loads eight values as `f64`, which is exact.
#[inline(always)]
pub(crate) fn widen<S: Simd, T: Copy + Into<f64>>(simd: S, values: &[T; LANES]) -> f64x8<S> {
    let mut wide = [0.0; LANES];
    for lane in 0..LANES {
        wide[lane] = values[lane].into();
    }
    f64x8::load_array(simd, wide)
}
