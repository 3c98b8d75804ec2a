//! Collects what the user should know about a file that was read all the same.

use vicini_model::Note;

use crate::place::Place;

/// What sets some rows apart from plain rows of data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    Title,
    Units,
    Blank,
    Comment,
    Footer,
    Header,
    /// The only kind that is kept.
    Short,
}

#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// For each oddity, its first row and how many rows have it.
    rows: Vec<(Oddity, Place, usize)>,
    others: Vec<Note>,
}

impl Notes {
    pub fn count(&mut self, oddity: Oddity, place: Place) {
        match self.rows.iter_mut().find(|(noted, ..)| *noted == oddity) {
            Some((.., count)) => *count += 1,
            None => self.rows.push((oddity, place, 1)),
        }
    }

    pub fn has(&self, oddity: Oddity) -> bool {
        self.rows.iter().any(|(noted, ..)| *noted == oddity)
    }

    /// Adds a note, unless it has just been made.
    pub fn add(&mut self, note: Note) {
        if !self.others.iter().rev().take(16).any(|other| *other == note) {
            self.others.push(note);
        }
    }

    pub fn all(&self) -> Vec<Note> {
        let words = |&(oddity, first, count): &(Oddity, Place, usize)| {
            let rows = if count == 1 {
                first.to_string()
            } else {
                format!("{first} and {} more", count - 1)
            };
            Note::new(match oddity {
                Oddity::Title => format!("skipped {rows}, above the table"),
                Oddity::Units => format!("skipped {rows}: units or headings, not data"),
                Oddity::Blank => format!("skipped {rows}: every cell is empty"),
                Oddity::Comment => format!("skipped {rows}: a comment"),
                Oddity::Footer => format!("skipped {rows}: a total or remark at the end"),
                Oddity::Header => format!("skipped {rows}: the header again"),
                Oddity::Short => format!("too few cells in {rows}; the last are missing"),
            })
        };
        self.rows.iter().map(words).chain(self.others.iter().cloned()).collect()
    }
}
