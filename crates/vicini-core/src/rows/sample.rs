//! Repeatable samples of rows.

/// A stratified sample of up to `wanted` of `rows`, in order: one from each of that many equal
/// strata, at a random place so that a periodic table cannot fall into step.
pub fn sample_rows(rows: &[u32], wanted: usize) -> Vec<u32> {
    let count = wanted.min(rows.len());
    let mut random = fastrand::Rng::with_seed(count as u64);
    let edge = |stratum: usize| (stratum as u64 * rows.len() as u64 / count as u64) as usize;
    (0..count).map(|stratum| rows[random.usize(edge(stratum)..edge(stratum + 1))]).collect()
}
