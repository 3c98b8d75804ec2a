//! Finds the separator: the one that gives the most rows the same number of cells.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use vicini_model::data::Separator::{self, Byte, Whitespace};
use vicini_model::data::cell::{CellType, NaValues};

use super::split::split;
use crate::grid::Grid;

const SAMPLE_LINES: usize = 200;
/// A tie goes to the earlier one, since commas and spaces also occur inside cells.
const CANDIDATES: [Separator; 5] = [Byte(b'\t'), Byte(b';'), Byte(b'|'), Byte(b','), Whitespace];

/// Removes the line `sep=;` with which a file can name its separator to Excel.
pub fn take_declared(text: &mut String) -> Option<Separator> {
    let [b's', b'e', b'p', b'=', byte, b'\n' | b'\r', ..] = *text.as_bytes() else { return None };
    text.drain(..5);
    Some(Byte(byte))
}

/// `None` means one column.
pub fn find(text: &str) -> Option<Separator> {
    let mut lines: Vec<&str> = text
        .split(['\n', '\r'])
        .filter(|line| !line.trim().is_empty())
        .take(SAMPLE_LINES)
        .collect();
    if lines.iter().any(|line| !line.starts_with('#')) {
        lines.retain(|line| !line.starts_with('#'));
    }
    // One name above numbers such as 1,5 or 72 m².
    if let [name, values @ ..] = &lines[..]
        && !values.is_empty()
        && !name.contains([',', ' ', '\t'])
        && values.iter().all(|line| is_value(line) || is_measure(line))
    {
        return None;
    }
    let sample = lines.join("\n");
    let score = |separator| {
        let (grid, _) = split(sample.clone(), Some(separator), &mut 1);
        Some((separator, Score::of(&grid, separator)?))
    };
    let scores = CANDIDATES.into_iter().rev().filter_map(score);
    scores.max_by_key(|&(_, score)| score).map(|(separator, _)| separator)
}

/// The evidence for a separator, from the weightiest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    /// Whether a row has a quoted cell of several lines. Any other separator misses its quotes, and so
    /// finds more rows than there are.
    joins_lines: bool,
    /// The rows that have the usual number of cells.
    regular_rows: usize,
    /// The right separator leaves no quotes around its cells.
    quotes: Reverse<usize>,
}

impl Score {
    /// `None` unless the split looks like a table at all.
    fn of(grid: &Grid, separator: Separator) -> Option<Self> {
        let width = mode(grid.rows.iter().map(|row| row.len as usize).filter(|&len| len > 1))?;
        let table = grid.rows.iter().skip_while(|row| row.len as usize != width);
        let regular = || table.clone().filter(|row| row.len as usize == width);
        let (count, unsplit) =
            (regular().count(), table.clone().filter(|row| row.len == 1).count());
        let cells = || regular().flat_map(|&row| grid.cells(row));
        if separator == Whitespace {
            // Spaces also divide the words of a name, and the cells of a table with another separator.
            let has_other = cells().any(|cell| {
                cell.ends_with(',') || (cell.contains([',', ';', '|']) && !is_value(cell))
            });
            if has_other || (unsplit > 0 && count < 10 * unsplit) || !cells().any(is_value) {
                return None;
            }
        }
        (count >= unsplit).then(|| Self {
            joins_lines: cells().any(|cell| cell.contains('\n')),
            regular_rows: count,
            quotes: Reverse(grid.text.matches('"').count()),
        })
    }
}

/// Whether a line is a value and then one word.
fn is_measure(line: &str) -> bool {
    let is_word = |word: &str| !is_value(word) && !word.contains([' ', ',', ';', '\t', '|']);
    line.trim().rsplit_once(' ').is_some_and(|(value, unit)| is_value(value) && is_word(unit))
}

fn is_value(cell: &str) -> bool {
    matches!(CellType::of(cell, &NaValues::default()), CellType::Value(_) | CellType::Missing)
}

/// The size that accounts for the most cells.
pub fn mode(sizes: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = BTreeMap::new();
    sizes.for_each(|size| *counts.entry(size).or_insert(0_usize) += 1);
    // A size that occurs once is a title or a fault, however large.
    let weight = |&(size, count): &(usize, usize)| (count > 1 && size > 1, size * count);
    counts.into_iter().max_by_key(weight).map(|(size, _)| size)
}

/// Whether the text starts with a comment, or with the fence that Markdown puts around code.
pub fn is_beside_json(text: &str) -> bool {
    ["//", "#", "```"].iter().any(|mark| text.starts_with(mark))
}
