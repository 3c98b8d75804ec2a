//! Large allocations: fallible, and on huge pages where the system offers them.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::Zeroable;

use crate::error::{Error, Result};

/// Zeros, or an error where `vec!` would abort the process.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    let mut values =
        bytemuck::allocation::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { bytes })?;
    prefer_huge_pages(&mut values);
    Ok(values)
}

/// The same with room to spare, so that the first values appended do not copy the rest.
pub fn zeroed_with_room<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let mut values = zeroed(len.saturating_add(len / 16))?;
    values.truncate(len);
    Ok(values)
}

pub(crate) fn copy<T: Zeroable + Copy>(values: &[T]) -> Result<Vec<T>> {
    let mut copy = zeroed(values.len())?;
    copy.copy_from_slice(values);
    Ok(copy)
}

/// Faulting in 4 kB pages one by one would take longer than building most indexes.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn prefer_huge_pages<T>(values: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let bytes = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        // SAFETY: the range lies within `values`, and this advice changes neither its contents
        // nor its mapping's validity. A refusal only costs speed.
        unsafe { libc::madvise(start.wrapping_add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}

/// Zeroed values that start on a cache line, so that no vector load straddles two.
pub(crate) struct Aligned<T> {
    storage: Vec<T>,
    used: Range<usize>,
}

impl<T: Zeroable> Aligned<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        const CACHE_LINE: usize = 64;
        let spare = CACHE_LINE / size_of::<T>();
        let storage = zeroed::<T>(len.saturating_add(spare))?;
        let start = storage.as_ptr().align_offset(CACHE_LINE).min(spare);
        Ok(Self { storage, used: start..start + len })
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.used.clone()]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.used.clone()]
    }
}

/// Starts fetching `value` from memory. Where there is no such hint, nothing is lost but speed.
#[inline(always)]
#[allow(unsafe_code, unused_unsafe, reason = "older Rust counts the hint as unsafe")]
pub(crate) fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

        // SAFETY: every x86-64 CPU has the instruction, and it reads and writes nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast()) };
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: likewise for every 64-bit Arm CPU, and the instruction cannot fault.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) value, options(nostack, preserves_flags));
    }
    let _ = value;
}

/// Splits the first `len` values off `rest`.
pub fn take<'a, T>(rest: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    rest.split_off_mut(..len).unwrap_or_default()
}
