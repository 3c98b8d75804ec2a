//! Repeatable samples of rows.

/// Up to `wanted` of `rows`, in order: one from each of that many equal
/// stretches, at a random place so that a periodic table cannot fall into step.
pub fn sample_rows(rows: &[u32], wanted: usize) -> Vec<u32> {
    let count = wanted.min(rows.len());
    let mut random = fastrand::Rng::with_seed(count as u64);
    let edge = |stretch: usize| (stretch as u64 * rows.len() as u64 / count as u64) as usize;
    (0..count).map(|stretch| rows[random.usize(edge(stretch)..edge(stretch + 1))]).collect()
}
