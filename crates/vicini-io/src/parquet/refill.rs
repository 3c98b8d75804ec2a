//! Writes a column of a Parquet file again with its missing cells filled in, and in its own type.

use parquet::errors::Result;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::{Leaf, Original, Physical};
use crate::fills::{Estimate, Fill};

impl Original {
    /// Whether a column is outside any struct or list, whose other fields would share its levels.
    pub fn is_flat(&self, column: usize) -> bool {
        let leaf = self.metadata.file_metadata().schema_descr().column(column);
        leaf.path().parts().len() == 1 && leaf.max_rep_level() == 0
    }

    /// A flat column with its `fills`: a leaf for each row group.
    pub fn refilled(&self, column: usize, fills: &[Fill]) -> Result<Vec<Leaf>> {
        let file = SerializedFileReader::new(self.storage.clone())?;
        let is_optional =
            self.metadata.file_metadata().schema_descr().column(column).max_def_level() > 0;
        // For each row of the file, its group and the position of its value there, unless it is null.
        let (mut old, mut places, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        for at in 0..file.num_row_groups() {
            let group = file.get_row_group(at)?;
            let rows = usize::try_from(group.metadata().num_rows())?;
            let (leaf, mut next) = (Leaf::read(&mut group.get_column_reader(column)?, rows)?, 0..);
            let place = |row: usize| {
                (!is_optional || leaf.definitions[row] == 1).then(|| Some((at, next.next()?)))?
            };
            places.extend((0..rows).map(place));
            ends.push(places.len());
            old.push(leaf.values);
        }
        let (mut fills, mut rows) = (fills.iter().peekable(), 0..);
        let mut leaves = Vec::new();
        for (own, end) in old.iter().zip(ends) {
            let mut leaf = Leaf::of(own.emptied());
            for row in rows.start..end {
                let fill = fills.next_if(|fill| fill.row == row);
                let estimate = fill.and_then(|fill| fill.estimate.as_ref());
                let before = leaf.values.len();
                if !estimate.is_some_and(|estimate| push_estimate(&mut leaf.values, estimate))
                    && let Some((group, at)) = places[fill.map_or(row, |fill| fill.source)]
                {
                    leaf.values.push_from(&old[group], at);
                }
                leaf.definitions
                    .extend(is_optional.then_some(i16::from(leaf.values.len() > before)));
            }
            rows.start = end;
            leaves.push(leaf);
        }
        Ok(leaves)
    }
}

/// Returns whether the type can hold it.
fn push_estimate(values: &mut Physical, estimate: &Estimate) -> bool {
    match (values, estimate) {
        // An unsigned integer is stored in the bits of a signed one.
        (Physical::Int32(values), &Estimate::Integer(value)) => values.push(value as i32),
        (Physical::Int64(values), &Estimate::Integer(value)) => values.push(value),
        (Physical::Float(values), &Estimate::Number(value)) => values.push(value as f32),
        (Physical::Double(values), &Estimate::Number(value)) => values.push(value),
        (Physical::Bytes(values), Estimate::Text(text)) => values.push(text.as_str().into()),
        _ => return false,
    }
    true
}
