//! Text cells: the same category should be the same string.

use std::borrow::Cow;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use vicini::Texts;

use crate::note::Note;

/// Removes the differences that nobody can see: outer spaces, no-break spaces, split accents.
pub fn tidy(cell: &str) -> Cow<'_, str> {
    let cell = cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0');
    if cell.is_ascii() {
        return cell.into();
    }
    cell.nfc().map(|letter| if letter == '\u{a0}' { ' ' } else { letter }).collect()
}

/// Points out two categories that look like one, typed in two ways.
pub fn note_spellings(column: &str, texts: &Texts, notes: &mut Vec<Note>) {
    // With more levels than this, the column holds names or free text.
    const MOST_LEVELS: usize = 1000;
    if texts.levels().len() > MOST_LEVELS {
        return;
    }
    let mut seen = HashMap::new();
    for level in texts.levels().iter().filter(|level| level.len() > 1) {
        let key = crate::names::key(level.trim_end_matches('.'));
        if let Some(first) = seen.insert(key, level) {
            let (first, second) = (first.clone(), level.clone());
            return notes.push(Note::Spellings { column: column.into(), first, second });
        }
    }
}
