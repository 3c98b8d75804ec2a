//! Text that is already in memory, read by the rules of a file.

use std::slice;

use vicini::{Cells, Kind, Texts};

use super::{Context, Marks, Reading, Survey};
use crate::error::Result;
use crate::names::key;
use crate::note::Note;
use crate::options::{Conventions, Options};
use crate::place::Places;

/// Finds the kind of a column of text and converts it. Adds to `conventions` what [`convert`]
/// needs to read queries in the same way.
pub fn infer(
    name: &str,
    texts: &Texts,
    options: &Options,
    conventions: &mut Conventions,
    notes: &mut Vec<Note>,
) -> Result<Cells> {
    let survey = survey(texts, options);
    let context = Context::new(slice::from_ref(&survey), None, options, None);
    let is_text = options.text.iter().any(|other| key(other) == key(name));
    let reading = context.learn(name, is_text, &survey, conventions, notes);
    reading.convert(name, texts, &Marks::new(&options.missing), &Places::default())
}

/// Reads a column of text as the kind that it had in the training table.
pub fn convert(
    name: &str,
    texts: &Texts,
    kind: Kind,
    options: &Options,
    training: Option<&Conventions>,
) -> Result<Cells> {
    let reading = Reading::for_texts(name, texts, kind, options, training);
    reading.convert(name, texts, &Marks::new(&options.missing), &Places::default())
}

/// Reads one cell of the column `name`, as a column of one row.
pub fn parse_cell(
    name: &str,
    cell: &str,
    kind: Kind,
    options: &Options,
    training: Option<&Conventions>,
) -> Result<Cells> {
    convert(name, &Texts::from_iter([Some(cell)]), kind, options, training)
}

fn cells(texts: &Texts) -> impl Iterator<Item = &str> {
    (0..texts.codes().len()).map(|row| texts.get(row).unwrap_or(""))
}

fn survey(texts: &Texts, options: &Options) -> Survey {
    Survey::of_texts(texts, &Marks::new(&options.missing))
}

impl Survey {
    pub fn of_texts(texts: &Texts, marks: &Marks) -> Self {
        Self::of(cells(texts), marks)
    }
}

impl Reading {
    pub fn for_texts(
        name: &str,
        texts: &Texts,
        kind: Kind,
        options: &Options,
        training: Option<&Conventions>,
    ) -> Self {
        // Only the spellings matter here, and the levels show them all.
        let levels = texts.levels().iter().map(String::as_str);
        let survey = Survey::of(levels, &Marks::new(&options.missing));
        Context::new(&[], None, options, training).reading(name, kind, &survey, &mut Vec::new())
    }

    pub fn convert(
        self,
        name: &str,
        texts: &Texts,
        marks: &Marks,
        places: &Places,
    ) -> Result<Cells> {
        let mut out = self.no_cells();
        self.extend(&mut out, cells(texts), marks)
            .map_err(|(row, fault)| fault.at(places.of(row), name, texts.get(row).unwrap_or("")))?;
        Ok(out)
    }
}
