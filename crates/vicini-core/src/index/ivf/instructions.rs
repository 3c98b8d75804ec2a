//! The byte multiplications that portable SIMD lacks, each with a portable equal.
//!
//! Vectors are typed as `i16`, and each lane holds two bytes.

use fearless_simd::{Simd, SimdBase, SimdInt, SimdIntWiden};

/// With vectors this wide (AVX2), [`multiply_bytes`] is one instruction. Narrower ones emulate it,
/// so that int8 codes gain nothing.
pub(super) const BYTE_MULTIPLY_BITS: usize = 256;
/// With these (AVX-512), so is [`add_byte_products`].
pub(super) const VNNI_BITS: usize = 512;

pub(super) const fn vector_bits<S: Simd>() -> usize {
    8 * S::u8s::LEN
}

/// In each lane, two unsigned bytes times two signed bytes, summed. The sum must fit.
#[inline(always)]
pub(super) fn multiply_bytes<S: Simd, V: SimdInt<S, Element = i16>>(
    simd: S,
    unsigned: V,
    signed: V,
) -> V {
    #[cfg(target_arch = "x86_64")]
    if const { vector_bits::<S>() >= BYTE_MULTIPLY_BITS } {
        use std::arch::x86_64::{__m256i, __m512i, _mm256_maddubs_epi16, _mm512_maddubs_epi16};

        fearless_simd::kernel!(
            #[inline(always)]
            fn multiply_512(_avx512: Avx512, unsigned: __m512i, signed: __m512i) -> __m512i {
                _mm512_maddubs_epi16(unsigned, signed)
            }
        );
        fearless_simd::kernel!(
            #[inline(always)]
            fn multiply_256(_avx2: Avx2, unsigned: __m256i, signed: __m256i) -> __m256i {
                _mm256_maddubs_epi16(unsigned, signed)
            }
        );
        let (mut sums, unsigned, signed) = (unsigned, unsigned.as_slice(), signed.as_slice());
        if let Some(avx512) = simd.level().as_avx512() {
            return vector(simd, multiply_512(avx512, register(unsigned), register(signed)));
        } else if let Some(avx2) = simd.level().as_avx2() {
            for first in (0..V::LEN).step_by(16) {
                let lanes = first..first + 16;
                let (unsigned, signed) = (&unsigned[lanes.clone()], &signed[lanes.clone()]);
                let part = multiply_256(avx2, register(unsigned), register(signed));
                sums.as_mut_slice()[lanes].copy_from_slice(bytemuck::cast_slice(&[part]));
            }
            return sums;
        }
    }
    let byte = V::splat(simd, 0xff);
    (unsigned & byte) * (signed << 8 >> 8) + (unsigned >> 8 & byte) * (signed >> 8)
}

/// Adds to each of `sums` four unsigned bytes times four signed bytes.
#[inline(always)]
pub(super) fn add_byte_products<S: Simd>(
    simd: S,
    sums: S::i32s,
    unsigned: S::i16s,
    signed: S::i16s,
) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        use std::arch::x86_64::{__m512i, _mm512_dpbusd_epi32};

        fearless_simd::kernel!(
            #[inline(always)]
            fn add(_avx512: Avx512, sums: __m512i, unsigned: __m512i, signed: __m512i) -> __m512i {
                _mm512_dpbusd_epi32(sums, unsigned, signed)
            }
        );
        let (unsigned, signed) = (register(unsigned.as_slice()), register(signed.as_slice()));
        return vector(simd, add(avx512, register(sums.as_slice()), unsigned, signed));
    }
    sums + multiply_bytes(simd, unsigned, signed).pairwise_widening_add()
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn register<Lane: bytemuck::Pod, Register: bytemuck::Pod>(lanes: &[Lane]) -> Register {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(lanes))
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn vector<S: Simd, V: SimdBase<S, Element: bytemuck::Pod>>(
    simd: S,
    register: impl bytemuck::Pod,
) -> V {
    V::from_slice(simd, bytemuck::cast_slice(&[register]))
}
