//! Makes the names of a file's columns distinct.

use std::collections::HashMap;

use vicini_model::Note;

use crate::notes::Notes;

/// Fills in empty names and numbers the repeats. A name that occurs once never changes.
pub fn make_distinct(names: &mut [String], notes: &mut Notes) {
    // For each name that is taken, how many columns have asked for it.
    let mut asked: HashMap<String, usize> = names.iter().map(|name| (name.clone(), 0)).collect();
    for (position, name) in names.iter_mut().enumerate() {
        let is_empty = name.trim().is_empty();
        let stem = if is_empty { format!("column_{}", position + 1) } else { name.clone() };
        let distinct = loop {
            let count = asked.entry(stem.clone()).or_default();
            *count += 1;
            if *count == 1 {
                break stem;
            }
            let numbered = format!("{stem}_{count}");
            if !asked.contains_key(&numbered) {
                asked.insert(numbered.clone(), 1);
                break numbered;
            }
        };
        if distinct != *name {
            notes.add(Note::new(match is_empty {
                true => format!("a column has no name, so it is called {distinct:?}"),
                false => format!(
                    "there is already a column {:?}, so the next is called {distinct:?}",
                    name.trim()
                ),
            }));
            *name = distinct;
        }
    }
}
