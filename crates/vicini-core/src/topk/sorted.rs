//! Sorted top-k, for small k: the least distances so far, kept in order in vector registers.
//!
//! Each is a 32-bit *tag*: the leading bits of the distance, and then its place in the caller's
//! list. Insertion shifts the greater tags up by one lane with a `min` and a `max`, and no branch.

use fearless_simd::{Simd, SimdBase, u32x16};

use super::order::Candidate;

const TAGS_PER_VECTOR: usize = 16;
const MOST_VECTORS: usize = 4;
/// The low bits of a tag, which hold its place in the list.
pub(super) const PLACE: u32 = 0xff;
const EMPTY: [[u32; TAGS_PER_VECTOR]; MOST_VECTORS] = [[u32::MAX; TAGS_PER_VECTOR]; MOST_VECTORS];

#[derive(Clone)]
pub(crate) struct SortedTopK {
    k: usize,
    tags: [[u32; TAGS_PER_VECTOR]; MOST_VECTORS],
    vectors: usize,
}

impl SortedTopK {
    /// `None` if k is too large. There must be a tag past the k-th, to show whether that is tied.
    pub fn new(k: usize) -> Option<Self> {
        let vectors = (k / TAGS_PER_VECTOR + 1).next_power_of_two();
        (vectors <= MOST_VECTORS).then_some(Self { k, tags: EMPTY, vectors })
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.tags = EMPTY;
    }

    /// Fills an empty top-k from a list of at most k.
    pub fn fill(&mut self, list: &[Candidate]) {
        let tags = &mut self.tags.as_flattened_mut()[..list.len()];
        (0..list.len()).for_each(|place| tags[place] = tag(list[place].reduced, place));
        tags.sort_unstable();
    }

    /// Takes distances that are not negative, whose places run from `first`, and lowers `worst` to
    /// the greatest distance with the leading bits of the k-th.
    #[inline(always)]
    pub fn insert<S: Simd>(
        &mut self,
        simd: S,
        first: usize,
        distances: impl Iterator<Item = f64>,
        worst: &mut f64,
    ) {
        match self.vectors {
            1 => self.insert_in::<S, 1>(simd, first, distances),
            2 => self.insert_in::<S, 2>(simd, first, distances),
            _ => self.insert_in::<S, MOST_VECTORS>(simd, first, distances),
        }
        // NaN until there are k, which fails the comparison.
        let kth = self.tags.as_flattened()[self.k - 1];
        let upper_bound = f64::from_bits(u64::from(kth | PLACE) << 31 | ((1 << 31) - 1));
        if upper_bound < *worst {
            *worst = upper_bound;
        }
    }

    #[inline(always)]
    fn insert_in<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        mut place: usize,
        distances: impl Iterator<Item = f64>,
    ) {
        let mut vectors = [u32x16::splat(simd, 0); VECTORS];
        for (vector, tags) in vectors.iter_mut().zip(&self.tags) {
            *vector = u32x16::load_array_ref(simd, tags);
        }
        for distance in distances {
            let new = u32x16::splat(simd, tag(distance, place));
            let mut below = u32x16::splat(simd, 0);
            for vector in &mut vectors {
                let shifted = below.slide::<{ TAGS_PER_VECTOR - 1 }>(*vector);
                below = *vector;
                *vector = shifted.max(new).min(*vector);
            }
            place += 1;
        }
        for (vector, tags) in vectors.iter().zip(&mut self.tags) {
            vector.store_array(tags);
        }
    }

    /// The places of the best k and of any that may tie with them, and whether some have the same
    /// leading bits, so that they still need sorting. `None` if the ties run past the last tag.
    #[inline(always)]
    pub fn best_places(&self) -> Option<(impl Iterator<Item = usize>, bool)> {
        let tags = self.tags[..self.vectors].as_flattened();
        let last = tags[self.k - 1] | PLACE;
        let count = self.k + tags[self.k..].iter().position(|&tag| tag > last)?;
        let pairs = tags[..count].iter().zip(&tags[1..count]);
        let needs_sort = pairs.fold(false, |tied, (lower, upper)| tied | (lower ^ upper <= PLACE));
        Some((tags[..count].iter().map(|tag| (tag & PLACE) as usize), needs_sort))
    }
}

/// The bits of numbers that are not negative sort as they do, and the sign bit can be dropped.
#[inline(always)]
fn tag(distance: f64, place: usize) -> u32 {
    (distance.to_bits() >> 31) as u32 & !PLACE | place as u32 & PLACE
}
