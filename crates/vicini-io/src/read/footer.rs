//! Finds the totals and remarks at the end of a table: by their words before the cells are read, and
//! by their sums after.

use vicini_model::data::cell::{CellType, NaValues};
use vicini_model::data::{Cells, Frame, RawCell};

use super::layout::Layout;
use crate::grid::{Grid, Origin, is_filled};

const MOST_FOOTER_ROWS: usize = 30;
const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale"];
/// In fewer rows, a sum can be chance.
const FEWEST_ROWS: usize = 6;

/// The position of the first of the last grid's rows that are totals or remarks.
pub fn footer_start(grid: &Grid, layout: &Layout, origin: Origin, missing: &NaValues) -> usize {
    let filled = (0..grid.rows.len()).rev().filter(|&at| grid.extent(grid.rows[at]) > 0);
    let footer = filled
        .take(MOST_FOOTER_ROWS)
        .take_while(|&at| is_footer(grid, at, layout, origin, missing));
    footer.last().unwrap_or(grid.rows.len())
}

fn is_footer(grid: &Grid, at: usize, layout: &Layout, origin: Origin, missing: &NaValues) -> bool {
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
    let is_sentence = width > 2 && label.split_whitespace().count() > 3;
    (at > 0 && (TOTALS.contains(&&*lowercase) || is_summary))
        || (is_alone && (is_misshapen || is_remark || is_sentence || holds_values(column)))
        || (is_misshapen && (is_remark || (!has_values && holds_values(column))))
}

/// Whether each cell of the last row is empty or the sum of those above, and one is a sum, as a
/// spreadsheet's sum button leaves them.
pub fn ends_in_sums(frame: &Frame) -> bool {
    let is_filled = |cells: &&Cells| RawCell::of(cells, frame.row_count() - 1) != RawCell::Missing;
    let mut filled =
        frame.columns().iter().map(|column| &column.cells).filter(is_filled).peekable();
    frame.row_count() >= FEWEST_ROWS && filled.peek().is_some() && filled.all(ends_in_sum)
}

fn ends_in_sum(cells: &Cells) -> bool {
    let Cells::Number(values) = cells else { return false };
    let Some((&last, above)) = values.split_last() else { return false };
    let present = || above.iter().filter(|value| !value.is_nan());
    // Centred data sums to 0, and is no evidence; nor is a value like any other.
    present().all(|value| value.abs() < last.abs())
        && (present().sum::<f64>() - last).abs() <= 1e-6 * last.abs()
}
