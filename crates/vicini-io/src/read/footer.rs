//! Finds the totals and remarks at the end of a table: by their words before the cells are read, and
//! by their sums after.

use vicini_model::data::cell::{CellType, NaValues};
use vicini_model::data::{Cells, Frame, RawCell};

use super::layout::Layout;
use crate::grid::{Ending, Grid, Origin, is_filled};
use crate::notes::{Notes, Oddity};
use crate::place::Places;

const MOST_FOOTER_ROWS: usize = 30;
const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale"];
/// In fewer rows, a sum can be chance.
const FEWEST_ROWS: usize = 6;

/// What decides whether a row at the end is data.
pub struct Footer<'a> {
    pub layout: &'a Layout,
    pub origin: Origin,
    pub missing: &'a NaValues,
    /// Whether the rows are to be predicted. Then a total is one of them, and only remarks are not.
    pub is_queries: bool,
}

impl Footer<'_> {
    /// The position of the first of the last grid's rows that are totals, remarks or blank.
    pub fn start(&self, grid: &Grid) -> usize {
        let mut filled = (0..grid.rows.len()).rev().filter(|&at| grid.extent(grid.rows[at]) > 0);
        let mut count = 0..MOST_FOOTER_ROWS;
        let last_of_data = filled.find(|&at| count.next().is_none() || !self.has(grid, at));
        last_of_data.map_or(0, |at| at + 1)
    }

    fn has(&self, grid: &Grid, at: usize) -> bool {
        let Self { layout, origin, missing, is_queries } = *self;
        let row = grid.rows[at];
        let Some(column) = grid.cells(row).position(is_filled) else { return true };
        let (label, width) = (grid.cell(row, column).trim(), layout.names.len());
        let class = |cell| CellType::of(cell, missing);
        // A label that the column has had before is one of its categories.
        if class(label) != CellType::Word
            || grid.column(column).take(at).any(|cell| cell.trim() == label)
        {
            return false;
        }
        let holds_values = |column: usize| {
            let column = column.checked_sub(layout.offset);
            column.and_then(|column| layout.holds_values.get(column)) == Some(&true)
        };
        let lowercase = label.trim_end_matches(':').to_lowercase();
        let is_summary = holds_values(column) && ["mean", "average"].contains(&&*lowercase);
        let is_remark = label.ends_with(':') || label.contains(": ") || label.starts_with("```");
        let has_values = grid.cells(row).any(|cell| matches!(class(cell), CellType::Value(_)));
        let is_misshapen = !origin.is_sheet() && row.len as usize != layout.offset + width;
        let is_alone = width > 1 && grid.filled(row) == 1;
        let is_long = label.split_whitespace().count() > 3;
        let is_sentence = width > 2 && is_long;
        let is_last = at + 1 == grid.rows.len();
        // All that is left of a row that was cut off in its first cell can look like a remark.
        let could_start_row =
            !holds_values(column) || label.starts_with(|c: char| c.is_ascii_digit());
        let may_be_data = is_queries || (is_last && grid.ending != Ending::LineBreak);
        let is_prose = is_remark || is_long;
        if is_misshapen && is_alone && may_be_data && could_start_row && !is_prose {
            return !is_queries && at > 0 && TOTALS.contains(&&*lowercase);
        } else if is_queries {
            return (is_misshapen && (is_alone || is_remark))
                || (is_alone && is_prose && (is_remark || holds_values(column)));
        }
        (at > 0 && (TOTALS.contains(&&*lowercase) || is_summary))
            || (is_alone && (is_misshapen || is_remark || is_sentence || holds_values(column)))
            || (is_misshapen && (is_remark || (!has_values && holds_values(column))))
    }
}

/// Drops the last row if each of its cells is empty or the sum of those above, and one is a sum, as a
/// spreadsheet's sum button leaves them.
pub fn drop_sums(frame: &mut Frame, places: &Places, notes: &mut Notes) {
    let rows = frame.row_count();
    let is_filled = |cells: &&Cells| RawCell::of(cells, rows - 1) != RawCell::Missing;
    let mut filled =
        frame.columns().iter().map(|column| &column.cells).filter(is_filled).peekable();
    if rows >= FEWEST_ROWS && filled.peek().is_some() && filled.all(ends_in_sum) {
        *frame = frame.slice(0..rows - 1);
        notes.count(Oddity::Footer, places.of(rows - 1));
    }
}

fn ends_in_sum(cells: &Cells) -> bool {
    let Cells::Number(values) = cells else { return false };
    let Some((&last, above)) = values.split_last() else { return false };
    let present = || above.iter().filter(|value| !value.is_nan());
    // Centred data sums to 0, and is no evidence; nor is a value like any other.
    present().all(|value| value.abs() < last.abs())
        && (present().sum::<f64>() - last).abs() <= 1e-6 * last.abs()
}
