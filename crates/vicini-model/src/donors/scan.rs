//! Finds a row's nearest donors. Each row is matched by other columns, so no index would serve two.

use fearless_simd::{Level, dispatch};

/// Their distances stay in the fastest cache while every column is added to them.
const BLOCK: usize = 2048;
/// So many distances are compared with the worst at once.
const RUN: usize = 32;

/// One term of the squared distance from a row to each donor.
pub(super) struct Term<'a> {
    /// The donors' keys, and the row's. A negated key is a guess, and adds `doubt`.
    pub keys: &'a [f32],
    pub own: f32,
    pub doubt: f32,
    /// The most that a difference can count, before `weight`.
    pub most: f32,
    pub weight: f32,
}

/// Adds the terms to each donor's distance. No sum crosses lanes, so every instruction set gives the same bits.
pub(super) fn add(terms: &[Term<'_>], distances: &mut [f32], level: Level) {
    dispatch!(level, _ => add_terms(terms, distances));
}

#[inline(always)]
fn add_terms(terms: &[Term<'_>], distances: &mut [f32]) {
    for (block, distances) in distances.chunks_mut(BLOCK).enumerate() {
        for &Term { keys, own, doubt, most, weight } in terms {
            for (distance, &key) in distances.iter_mut().zip(&keys[block * BLOCK..]) {
                let square = (key.abs() - own) * (key.abs() - own);
                let extra = if key.is_sign_negative() { doubt } else { 0.0 };
                *distance += weight * (if square < most { square } else { most } + extra);
            }
        }
    }
}

/// The positions of the `count` least of up to 65,536 distances, the least first. Ties are broken by a
/// hash, since the table may be sorted, and each `shuffle` breaks them in another way.
pub(super) fn nearest(distances: &[f32], count: usize, shuffle: u16) -> Vec<usize> {
    let (mut kept, mut worst) = (Vec::with_capacity(4 * count), u64::MAX);
    let mut limit = f32::INFINITY;
    for (run, first) in distances.chunks(RUN).zip((0..).step_by(RUN)) {
        if !run.iter().fold(false, |any, &distance| any | (distance <= limit)) {
            continue;
        }
        for (&distance, at) in run.iter().zip(first..) {
            let hash = (at as u16).wrapping_add(shuffle).wrapping_mul(40_503);
            let packed = u64::from(distance.to_bits()) << 32 | u64::from(hash) << 16 | at;
            if packed < worst {
                kept.push(packed);
                if kept.len() == 4 * count {
                    worst = *kept.select_nth_unstable(count - 1).1;
                    limit = f32::from_bits((worst >> 32) as u32);
                    kept.truncate(count);
                }
            }
        }
    }
    if kept.len() > count {
        kept.select_nth_unstable(count);
        kept.truncate(count);
    }
    kept.sort_unstable();
    kept.into_iter().map(|packed| usize::from(packed as u16)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_nearest_are_those_that_a_sort_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (levels, count) = (random.u32(1..300), random.usize(1..40));
            let distances: Vec<f32> =
                (0..random.usize(1..900)).map(|_| random.u32(..levels) as f32).collect();
            let mut order: Vec<usize> = (0..distances.len()).collect();
            let hash = |at: usize| (at as u16 + 7).wrapping_mul(40_503);
            order.sort_by_key(|&at| (distances[at] as u32, hash(at)));
            order.truncate(count);
            assert_eq!(super::nearest(&distances, count, 7), order);
        }
    }
}
