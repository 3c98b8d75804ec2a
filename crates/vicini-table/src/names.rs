//! Column names: making them distinct, and finding them.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::hash::Hash;

pub use vicini::table::name_key as key;

use crate::error::{Error, Result};
use crate::note::Note;

/// The position of the column that `name` means.
pub fn find_column(names: &[String], name: &str) -> Result<usize> {
    vicini::table::find_column(names, name, "the table")
        .map_err(|cause| Error::NoColumn { cause: Box::new(cause), names: names.to_vec() })
}

/// Finds many columns as [`find_column`] does, without a pass over the names for each.
pub struct Finder<'a> {
    names: &'a [String],
    /// `None` where several columns share the name or the key.
    by_name: HashMap<&'a str, Option<usize>>,
    by_key: OnceCell<HashMap<String, Option<usize>>>,
}

impl<'a> Finder<'a> {
    pub fn new(names: &'a [String]) -> Self {
        Self {
            names,
            by_name: positions(names.iter().map(String::as_str)),
            by_key: OnceCell::new(),
        }
    }

    pub fn find(&self, name: &str) -> Result<usize> {
        let by_key =
            || self.by_key.get_or_init(|| positions(self.names.iter().map(|name| key(name))));
        match self.by_name.get(name).or_else(|| by_key().get(&key(name))) {
            Some(&Some(position)) => Ok(position),
            _ => find_column(self.names, name),
        }
    }
}

fn positions<Key: Eq + Hash>(keys: impl Iterator<Item = Key>) -> HashMap<Key, Option<usize>> {
    let mut positions = HashMap::new();
    for (position, key) in keys.enumerate() {
        positions.entry(key).and_modify(|shared| *shared = None).or_insert(Some(position));
    }
    positions
}

/// Fills in empty names and numbers the repeats. A name that occurs once never changes.
pub fn make_distinct(names: &mut [String], notes: &mut Vec<Note>) {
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
            notes.push(Note::Renamed { from: name.trim().into(), to: distinct.clone() });
            *name = distinct;
        }
    }
}
