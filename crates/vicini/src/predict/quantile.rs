//! Quantiles, interpolated as NumPy's default does. The values must not be empty.

/// Reorders `values`.
pub(crate) fn quantile(values: &mut [f64], share: f64) -> f64 {
    let position = share * (values.len() - 1) as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    interpolate(position, low, || above.iter().copied().fold(f64::INFINITY, f64::min))
}

pub(crate) fn quantile_of_sorted(values: &[f64], share: f64) -> f64 {
    let position = share * (values.len() - 1) as f64;
    interpolate(position, values[position as usize], || values[position as usize + 1])
}

fn interpolate(position: f64, low: f64, next: impl FnOnce() -> f64) -> f64 {
    match position.fract() {
        0.0 => low,
        fraction => low + fraction * (next() - low),
    }
}
