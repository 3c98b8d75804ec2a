//! Where a prediction along one column jumps.

/// The places, in order, at which the k nearest of `values` change as a query moves along the line.
///
/// The k nearest are always a run of the sorted values. The run drops its first value for the one
/// past its end when the query is halfway between those two.
///
/// ```
/// # use vicini_model::step_places;
/// assert_eq!(step_places(&[8.0, 1.0, 2.0, 4.0], 2), [2.5, 5.0]);
/// ```
pub fn step_places(values: &[f64], k: usize) -> Vec<f64> {
    let sorted = vicini_core::statistics::sorted(values.to_vec());
    let swaps = sorted.iter().zip(sorted.iter().skip(k)).filter(|(leaves, joins)| leaves < joins);
    let mut places: Vec<f64> = swaps.map(|(leaves, joins)| leaves.midpoint(*joins)).collect();
    places.dedup();
    places
}
