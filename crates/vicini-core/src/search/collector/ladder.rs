//! For small k: the least keys so far, sorted in vector registers.
//!
//! A *rung* is 32 bits: the leading bits of a key, and then its place in the caller's list.
//! Inserting one takes no branch.

use fearless_simd::{Simd, SimdBase, u32x16};

const RUNGS_PER_VECTOR: usize = 16;
const MOST_VECTORS: usize = 4;
/// The low bits of a rung, which hold its place in the list.
pub(super) const PLACE: u32 = 0xff;
const NO_RUNG: u32 = u32::MAX;

#[derive(Clone)]
pub(crate) struct Ladder {
    k: usize,
    rungs: [[u32; RUNGS_PER_VECTOR]; MOST_VECTORS],
    vectors: usize,
}

impl Ladder {
    /// `None` if k is too large. There must be a rung past the k-th, to show whether that is tied.
    pub fn new(k: usize) -> Option<Self> {
        let vectors = k / RUNGS_PER_VECTOR + 1;
        (vectors <= MOST_VECTORS).then(|| Self {
            k,
            rungs: [[NO_RUNG; RUNGS_PER_VECTOR]; MOST_VECTORS],
            vectors: vectors.next_power_of_two(),
        })
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.rungs = [[NO_RUNG; RUNGS_PER_VECTOR]; MOST_VECTORS];
    }

    /// Takes keys that are not negative, whose places run from `first_place`.
    #[inline(always)]
    pub fn feed<S: Simd>(&mut self, simd: S, first_place: usize, keys: impl Iterator<Item = f64>) {
        match self.vectors {
            1 => self.insert::<S, 1>(simd, first_place, keys),
            2 => self.insert::<S, 2>(simd, first_place, keys),
            _ => self.insert::<S, MOST_VECTORS>(simd, first_place, keys),
        }
    }

    #[inline(always)]
    fn insert<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        mut place: usize,
        keys: impl Iterator<Item = f64>,
    ) {
        let mut ladder = [u32x16::splat(simd, 0); VECTORS];
        for (vector, rungs) in ladder.iter_mut().zip(&self.rungs) {
            *vector = u32x16::load_array_ref(simd, rungs);
        }
        for key in keys {
            let new = u32x16::splat(simd, rung(key, place));
            let mut below = u32x16::splat(simd, 0);
            for vector in &mut ladder {
                let shifted = below.slide::<{ RUNGS_PER_VECTOR - 1 }>(*vector);
                below = *vector;
                *vector = shifted.max(new).min(*vector);
            }
            place += 1;
        }
        for (vector, rungs) in ladder.iter().zip(&mut self.rungs) {
            vector.store_array(rungs);
        }
    }

    /// The greatest key with the k-th rung's leading bits; NaN while that rung is empty.
    #[inline(always)]
    pub fn ceiling(&self) -> f64 {
        let kth = self.rungs.as_flattened()[self.k - 1];
        f64::from_bits(u64::from(kth | PLACE) << 31 | ((1 << 31) - 1))
    }

    /// The places of the best k and of any that may tie with them, and whether that order is in doubt.
    /// `None` if the ties run off the top.
    #[inline(always)]
    pub fn contenders(&self) -> Option<(impl Iterator<Item = usize>, bool)> {
        let rungs = self.rungs[..self.vectors].as_flattened();
        let last = rungs[self.k - 1] | PLACE;
        let count = self.k + rungs[self.k..].iter().position(|&rung| rung > last)?;
        let pairs = rungs[..count].iter().zip(&rungs[1..count]);
        let in_doubt = pairs.fold(false, |tied, (lower, upper)| tied | (lower ^ upper <= PLACE));
        Some((rungs[..count].iter().map(|rung| (rung & PLACE) as usize), in_doubt))
    }
}

/// Keys are never negative, so their bits sort as they do and the sign bit can be dropped.
#[inline(always)]
fn rung(key: f64, place: usize) -> u32 {
    (key.to_bits() >> 31) as u32 & !PLACE | place as u32 & PLACE
}
