//! Where a row is in its file.

use std::fmt;

/// A position as an editor or a spreadsheet shows it, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// A line of text.
    Line(u64),
    /// A row of a sheet, or of a Parquet file.
    Row(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(formatter, "line {line}"),
            Self::Row(row) => write!(formatter, "row {row}"),
        }
    }
}

impl Place {
    fn after(self, rows: usize) -> Self {
        match self {
            Self::Line(line) => Self::Line(line + rows as u64),
            Self::Row(row) => Self::Row(row + rows as u64),
        }
    }
}

/// Maps the rows of a frame back to their file.
#[derive(Clone, Debug, Default)]
pub struct Places {
    /// The first row of each run of consecutive places.
    runs: Vec<(usize, Place)>,
}

impl Places {
    /// The place of a row, which counts from 0.
    pub fn of(&self, row: usize) -> Place {
        let runs = &self.runs[..self.runs.partition_point(|&(first, _)| first <= row)];
        let (first, place) = runs.last().copied().unwrap_or((0, Place::Row(1)));
        place.after(row - first)
    }

    /// Rows must come in order.
    pub(crate) fn record(&mut self, row: usize, place: Place) {
        if self.runs.last().is_none_or(|&(first, start)| start.after(row - first) != place) {
            self.runs.push((row, place));
        }
    }
}
