//! Spots numbers such as -9999 that stand for a missing cell.

use vicini_core::statistics::extent;
use vicini_core::{Setting, quoted};

use super::frame::{Cells, Column};
use super::options::Note;

/// A note for each number that seems to stand for a missing cell.
pub(super) fn sentinel_notes(columns: &[Column]) -> impl Iterator<Item = Note> + use<> {
    let mut found: Vec<(f64, Vec<String>)> = Vec::new();
    for Column { name, cells } in columns {
        let Cells::Number(values) = cells else { continue };
        let (low, high) = extent(values.iter().copied());
        for value in [low, high].into_iter().filter(|&value| is_sentinel(value, values)) {
            match found.iter_mut().find(|(other, _)| *other == value) {
                Some((_, names)) => names.push(name.clone()),
                None => found.push((value, vec![name.clone()])),
            }
        }
    }
    found.into_iter().map(|(value, names)| {
        let text =
            format!("{value} is frequent and far from the other values in {}", quoted(&names));
        Note::new(text).hint_value(
            "if it marks a missing cell",
            Setting::Missing,
            &value.to_string(),
        )
    })
}

/// Whether an extreme value looks made up, is frequent, and lies well apart from the rest.
fn is_sentinel(extreme: f64, values: &[f64]) -> bool {
    let is_nines = extreme.abs() >= 99.0 && extreme.abs().to_string().starts_with("99");
    if !is_nines && (extreme >= 0.0 || extreme.fract() != 0.0) {
        return false;
    }
    let count = values.iter().filter(|&&value| value == extreme).count();
    let (low, high) = extent(values.iter().copied().filter(|&value| value != extreme));
    let separation = (low - extreme).max(extreme - high);
    // Codes such as -1, 0 and 1 are a step apart, which is no isolation.
    let is_apart = separation > (high - low) / 2.0 || (is_nines && extreme < 0.0 && low >= 0.0);
    count >= (values.len() / 1000).max(3) && low < high && separation > 2.0 && is_apart
}
