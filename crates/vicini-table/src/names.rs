//! Column names: making them distinct, finding them, and showing them in messages.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result};
use crate::note::Note;

/// The position of `name`: spelt exactly, or else apart from case, spaces and underscores.
pub fn find_column(names: &[String], name: &str) -> Result<usize> {
    if let Some(position) = names.iter().position(|other| other == name) {
        return Ok(position);
    }
    let wanted = key(name);
    let alike: Vec<usize> = (0..names.len()).filter(|&at| key(&names[at]) == wanted).collect();
    match alike[..] {
        [position] => Ok(position),
        [] => Err(Error::NoColumn { name: name.into(), names: names.to_vec() }),
        _ => {
            let names = alike.iter().map(|&at| names[at].clone()).collect();
            Err(Error::SeveralColumns { name: name.into(), names })
        }
    }
}

/// What is left of a name when the forgivable differences are gone.
pub fn key(name: &str) -> String {
    let letters = name.nfkc().filter(|&letter| !letter.is_whitespace() && letter != '_');
    letters.flat_map(char::to_lowercase).collect()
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

pub fn list(names: &[String]) -> String {
    const SHOWN: usize = 20;
    let shown: Vec<_> =
        names.iter().take(SHOWN).map(|name| format!("{:?}", excerpt(name))).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}
