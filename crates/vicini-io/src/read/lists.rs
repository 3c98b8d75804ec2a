//! Finds the columns of text whose cells are lists, but not vectors of one length.

use vicini_model::Note;
use vicini_model::data::Kind;
use vicini_model::data::cell::{CellType, NaValues};

use crate::grid::{Declared, Grid};

/// What to tell the user of a column that is [`Declared::Lists`].
pub fn note(name: &str) -> Note {
    Note::new(format!(
        "column {name:?} holds lists that are not numbers of one length, so it is read as text"
    ))
}

/// Declares them, since the table model would refuse them as faulty vectors.
pub fn declare(grid: &Grid, declared: &mut [Declared], missing: &NaValues) {
    if memchr::memchr(b'[', grid.text.as_bytes()).is_none() {
        return;
    }
    for (column, declared) in declared.iter_mut().enumerate() {
        if *declared == Declared::Nothing && is_ragged(grid, column, missing) {
            *declared = Declared::Lists;
        }
    }
}

fn is_ragged(grid: &Grid, column: usize, missing: &NaValues) -> bool {
    let cells = || grid.column(column).map(str::trim).filter(|cell| !cell.is_empty());
    let lists = || cells().filter(|cell| cell.starts_with('['));
    let is_vector = |list| CellType::of(list, missing) == CellType::Value(Kind::Vector);
    if 2 * lists().count() <= cells().count() || !lists().any(is_vector) {
        return false;
    }
    let is_between = |letter: char| letter.is_whitespace() || matches!(letter, '[' | ',' | ']');
    let length = |list: &str| list.split(is_between).filter(|item| !item.is_empty()).count();
    // An empty list is a missing vector.
    let mut lengths = lists().map(length).filter(|&length| length > 0);
    lengths.next().is_none_or(|first| lengths.any(|length| length != first))
        || !lists().all(is_vector)
}
