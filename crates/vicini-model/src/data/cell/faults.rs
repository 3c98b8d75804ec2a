//! The cells of one column that could not be read.

use vicini_core::{CellFault, Unreadable, excerpt};

const MOST_EXAMPLES: usize = 3;

/// An entry for each kind of fault, in the order that they were met.
#[derive(Clone, Debug, Default)]
pub(crate) struct Faults {
    /// The number of the column's cells before those that are being read.
    pub rows_before: usize,
    found: Vec<Unreadable>,
}

impl Faults {
    pub fn add(&mut self, row: usize, cell: &str, fault: CellFault) {
        let at = self.found.iter().position(|seen| seen.fault == fault).unwrap_or_else(|| {
            self.found.push(Unreadable::new(self.rows_before + row, fault));
            self.found.len() - 1
        });
        let Unreadable { count, examples, .. } = &mut self.found[at];
        *count += 1;
        if examples.len() < MOST_EXAMPLES {
            let example = excerpt(cell.trim());
            examples.extend((!examples.contains(&example)).then_some(example));
        }
    }

    /// The faults, as those of the column with this name and unit.
    pub fn of_column(&self, name: &str, unit: Option<&str>) -> Vec<Unreadable> {
        let mut found = self.found.clone();
        for faults in &mut found {
            (faults.name, faults.unit) = (name.into(), unit.map(Into::into));
        }
        found
    }
}
