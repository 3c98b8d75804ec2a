//! New cells that a table's missing ones are given back as.

use vicini_model::Filled;
use vicini_model::data::{Cells, RawCell, RawTable, Schema};

use crate::chunk::{Chunk, Data, Stored, Type, Values};

/// One cell. It is a copy of its source, and so is written exactly as that was, unless it has an estimate.
pub struct Fill {
    pub row: usize,
    /// Another row of the table, and that row's chunk and position there.
    pub source: usize,
    pub source_place: (usize, usize),
    pub estimate: Option<Estimate>,
}

/// A number that its source does not hold, in the type of its column.
pub enum Estimate {
    Integer(i64),
    Number(f64),
    Text(String),
}

impl Estimate {
    pub fn cell(&self) -> RawCell<'_> {
        match self {
            Self::Integer(value) => RawCell::Integer(*value),
            Self::Number(value) => RawCell::Number(*value),
            Self::Text(text) => RawCell::Text(text),
        }
    }
}

/// Those of the `column` at this position in `chunks`, whose `cells` were read by this `field` of `schema`.
pub fn of_column(
    filled: &Filled,
    (chunks, column): (&[Chunk], usize),
    cells: &Cells,
    (schema, field): (&Schema, usize),
) -> Vec<Fill> {
    let count = |before: &mut usize, chunk: &Chunk| {
        Some(std::mem::replace(before, *before + chunk.row_count()))
    };
    let starts: Vec<usize> = chunks.iter().scan(0, count).collect();
    let fill = |(at, (&row, &source)): (usize, (&usize, &usize))| {
        let chunk = starts.partition_point(|&start| start <= source) - 1;
        let there = source - starts[chunk];
        let value = filled.values.numbers().zip(cells.numbers());
        let new = value.and_then(|(new, old)| Some(new[at]).filter(|&new| new != old[source]));
        let spelt = |value, example: &str| Estimate::Text(schema.spell(field, value, example));
        let estimate = new.and_then(|value| match &chunks[chunk].data {
            Data::Text { grid, .. } => Some(spelt(value, grid.cell(grid.rows[there], column))),
            Data::Stored { columns, .. } => match columns[column].as_ref()? {
                Stored { values: Values::Integers(_), .. } => {
                    Some(Estimate::Integer(value.round() as i64))
                }
                Stored { kind: Type::Number, .. } => Some(Estimate::Number(value)),
                stored @ Stored { kind: Type::Text, .. } => {
                    Some(spelt(value, &stored.cell(there).text()))
                }
                // A decimal or a duration keeps its type by taking the nearest value that the column has.
                _ => None,
            },
        });
        Fill { row, source, source_place: (chunk, there), estimate }
    };
    filled.rows.iter().zip(&filled.sources).enumerate().map(fill).collect()
}
