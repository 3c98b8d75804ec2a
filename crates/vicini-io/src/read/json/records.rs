//! Lays records out as rows, with a column for each key.

use std::collections::HashMap;

use vicini_model::Note;

use super::value::{Value, flatten};
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::limits;

#[derive(Default)]
pub struct Records {
    /// The keys, in the order in which they first came.
    pub names: Vec<String>,
    /// Whether the names have been given out, so that no column can be added.
    pub is_closed: bool,
    pub grid: Grid,
    /// `None` for a key that has no column.
    columns: HashMap<String, Option<usize>>,
    /// The cells of `grid` that the file holds.
    given: usize,
}

impl Records {
    /// Appends a row. Of a key that it repeats, the last value counts.
    pub fn push<'a>(
        &mut self,
        members: impl IntoIterator<Item = (String, Value<'a>)>,
        line: u64,
    ) -> Result<()> {
        let mut flat = Vec::new();
        members.into_iter().try_for_each(|(key, value)| flatten(key, value, &mut flat))?;
        let mut cells = vec![None; self.names.len().max(1)];
        self.given += flat.len();
        for (key, value) in flat {
            limits::CELL_BYTES.check(value.0.len())?;
            if let Some(column) = self.column(key, line)? {
                cells.resize(self.names.len(), None);
                cells[column] = Some(value);
            }
        }
        let size = (self.grid.rows.len() + 1).saturating_mul(self.names.len());
        limits::ABSENT_KEYS.check(size.saturating_sub(self.given))?;
        for cell in cells {
            cell.unwrap_or(Value("null")).push_to(&mut self.grid)?;
        }
        self.grid.end_row(line);
        Ok(())
    }

    /// Appends a row from an object.
    pub fn push_object(&mut self, record: Value<'_>, line: u64) -> Result<()> {
        if !record.is_object() {
            let found = vicini_core::excerpt(record.0);
            return Err(Error::NotTable(format!("{found} stands among records, and is not one")));
        }
        self.push(record.members()?, line)
    }

    fn column(&mut self, key: String, line: u64) -> Result<Option<usize>> {
        if let Some(&column) = self.columns.get(&key) {
            return Ok(column);
        }
        limits::COLUMNS.check(self.columns.len() + 1)?;
        let column = (!self.is_closed).then_some(self.names.len());
        match column {
            Some(_) => self.names.push(key.clone()),
            None => self.grid.notes.push(Note::new(format!(
                "left out the key {key:?}, which first comes in line {line}, after the columns \
                 were found; to keep it, add it to the first record"
            ))),
        }
        self.columns.insert(key, column);
        Ok(column)
    }

    /// Removes the columns that are null only because an object is, as `address` beside `address.town`.
    pub fn remove_null_objects(&mut self) {
        let is_empty = |column| self.grid.column(column).all(str::is_empty);
        let mut is_kept = vec![true; self.names.len()];
        for name in &self.names {
            for (dot, _) in name.match_indices('.') {
                if let Some(&Some(parent)) = self.columns.get(&name[..dot]) {
                    is_kept[parent] = false;
                }
            }
        }
        (0..is_kept.len())
            .for_each(|column| is_kept[column] = is_kept[column] || !is_empty(column));
        if is_kept.contains(&false) {
            let kept: Vec<usize> = (0..is_kept.len()).filter(|&column| is_kept[column]).collect();
            self.grid.rearrange(|_| kept.len(), |column| kept[column]);
            self.names = kept.iter().map(|&column| self.names[column].clone()).collect();
            self.columns.values_mut().for_each(|column| *column = None);
            self.columns.extend(self.names.iter().cloned().zip((0..).map(Some)));
        }
    }

    pub fn take_grid(&mut self) -> Grid {
        self.given = 0;
        std::mem::take(&mut self.grid)
    }
}
