//! Spots a last row of sums that has no label, as a spreadsheet's sum button leaves it.

use vicini::{Cells, Column};

/// In fewer rows, a sum can be chance.
const FEWEST_ROWS: usize = 6;

/// Removes the last row if each of its cells is empty or the sum of those above, and one is a sum.
pub fn drop_total(columns: &mut [Column]) -> bool {
    let rows = columns.first().map_or(0, |column| column.cells.len());
    let is_empty = |cells: &Cells| match cells {
        Cells::Text(texts) => texts.get(rows - 1).is_none(),
        _ => cells.numbers().is_some_and(|values| values[rows - 1].is_nan()),
    };
    let filled = columns.iter().map(|column| &column.cells).filter(|cells| !is_empty(cells));
    if rows < FEWEST_ROWS || filled.clone().next().is_none() || !filled.clone().all(ends_in_sum) {
        return false;
    }
    for Column { cells, .. } in columns {
        match cells {
            Cells::Text(texts) => *texts = (0..rows - 1).map(|row| texts.get(row)).collect(),
            Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values) => {
                values.truncate(rows - 1);
            }
        }
    }
    true
}

fn ends_in_sum(cells: &Cells) -> bool {
    let Cells::Number(values) = cells else { return false };
    let Some((&last, above)) = values.split_last() else { return false };
    let present = || above.iter().filter(|value| !value.is_nan());
    // Centred data sums to 0, and is no evidence; nor is a value like any other.
    present().all(|value| value.abs() < last.abs())
        && (present().sum::<f64>() - last).abs() <= 1e-6 * last.abs()
}
