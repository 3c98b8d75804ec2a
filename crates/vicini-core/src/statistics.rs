//! Weighted means, and quantiles interpolated as NumPy's default does.

/// Of (value, weight) pairs. Sums in their order, and divides once.
#[inline]
pub fn weighted_mean(terms: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    match terms.clone().fold((0.0, 0.0), add_term) {
        // The sum overflowed, though the mean need not.
        (sum, total) if !sum.is_finite() => {
            terms.map(|(value, weight)| value * (weight / total)).sum()
        }
        (sum, total) => sum / total,
    }
}

/// Adds a (value, weight) pair to the running sum and the running weight.
#[inline]
pub fn add_term((sum, total): (f64, f64), (value, weight): (f64, f64)) -> (f64, f64) {
    (sum + value * weight, total + weight)
}

/// Reorders `values`, which must not be empty.
pub fn quantile(values: &mut [f64], probability: f64) -> f64 {
    let position = probability * (values.len() - 1) as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    interpolate(position, low, || above.iter().copied().fold(f64::INFINITY, f64::min))
}

/// The same, of values that are in order.
pub fn quantile_of_sorted(values: &[f64], probability: f64) -> f64 {
    let position = probability * (values.len() - 1) as f64;
    interpolate(position, values[position as usize], || values[position as usize + 1])
}

fn interpolate(position: f64, low: f64, next: impl FnOnce() -> f64) -> f64 {
    match position.fract() {
        0.0 => low,
        fraction => low + fraction * (next() - low),
    }
}

/// The values in order.
pub fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The least and the greatest, passing over NaN.
pub fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), value| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    };
    values.fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

/// Kish's design effect: how many times the variance of the mean of `values` is what it would be, if those
/// that share one of `clusters` did not go together. It is at least 1.
pub fn design_effect(values: &[f64], clusters: &[u64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let mut deviations: Vec<(u64, f64)> =
        clusters.iter().zip(values).map(|(&cluster, value)| (cluster, value - mean)).collect();
    deviations.sort_by_key(|&(cluster, _)| cluster);
    let sum = |cluster: &[(u64, f64)]| cluster.iter().map(|(_, deviation)| deviation).sum::<f64>();
    let together: f64 =
        deviations.chunk_by(|a, b| a.0 == b.0).map(|cluster| sum(cluster).powi(2)).sum();
    let apart: f64 = deviations.iter().map(|(_, deviation)| deviation * deviation).sum();
    (together / apart).max(1.0)
}
