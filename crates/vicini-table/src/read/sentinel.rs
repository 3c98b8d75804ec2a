//! Spots numbers such as -9999 that stand for a missing cell.

use vicini::{Cells, Column};

use crate::note::Note;

/// Adds a note for each number that seems to stand for a missing cell.
pub fn note_sentinels(columns: &[Column], notes: &mut Vec<Note>) {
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
    notes.extend(found.into_iter().map(|(value, columns)| Note::MissingMark { value, columns }));
}

/// Whether an extreme value looks made up, is frequent, and lies well apart from the rest.
fn is_sentinel(extreme: f64, values: &[f64]) -> bool {
    let is_nines = extreme.abs() >= 99.0 && extreme.abs().to_string().starts_with("99");
    if !is_nines && (extreme >= 0.0 || extreme.fract() != 0.0) {
        return false;
    }
    let count = values.iter().filter(|&&value| value == extreme).count();
    let (low, high) = extent(values.iter().copied().filter(|&value| value != extreme));
    let gap = (low - extreme).max(extreme - high);
    // Codes such as -1, 0 and 1 are a step apart, which is no isolation.
    let is_apart = gap > (high - low) / 2.0 || (is_nines && extreme < 0.0 && low >= 0.0);
    count >= (values.len() / 1000).max(3) && low < high && gap > 2.0 && is_apart
}

/// Passes over NaN.
fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), value| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    };
    values.fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}
