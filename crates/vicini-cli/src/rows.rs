//! The rows that a command gives to a fitted model.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use vicini::table::{Model, Note};
use vicini::{Frame, Kind};
use vicini_table::{Batch, Conventions, Options, Place, Places, Queries, Request};

use crate::{progress, report};

/// A table that is read in batches, with the types and conventions of a model's training table.
pub struct Rows {
    pub name: String,
    batches: Queries,
    said: Vec<Note>,
}

impl Rows {
    pub fn open(
        path: &Path,
        model: &Model,
        columns: &[(&str, Kind)],
        options: &Options,
    ) -> Result<Self> {
        let name = report::input_name(path);
        Self::new(name.clone(), model, columns, options, |request, options| {
            let is_text = path.extension().is_some_and(|extension| {
                ["csv", "tsv", "txt"].iter().any(|text| extension.eq_ignore_ascii_case(text))
            });
            if is_text && path.is_file() && progress::is_shown() {
                return Ok(Queries::from_stream(
                    progress::reading(name, File::open(path)?)?,
                    request,
                    options,
                )?);
            }
            progress::stage(format!("reading {name}"));
            Ok(Queries::open(path, request, options)?)
        })
    }

    pub fn new(
        name: String,
        model: &Model,
        columns: &[(&str, Kind)],
        options: &Options,
        open: impl FnOnce(&Request, &Options) -> Result<Queries>,
    ) -> Result<Self> {
        let training = Conventions::of(model);
        let mut options = options.clone();
        options
            .missing
            .extend(training.iter().flat_map(|training| training.missing.iter().cloned()));
        let needed: HashSet<&str> =
            model.inputs().into_iter().chain([model.target()]).map(|(name, _)| name).collect();
        let is_needed = |(name, _): &&(&str, Kind)| needed.contains(name);
        let owned = |&(name, kind): &(&str, Kind)| (name.to_owned(), kind);
        let optional = columns.iter().filter(|column| !is_needed(column)).map(owned).collect();
        let columns = columns.iter().filter(is_needed).map(owned).collect();
        let request =
            Request { columns, optional, training, target: Some(model.target().0.to_owned()) };
        Ok(Self {
            batches: open(&request, &options).context(name.clone())?,
            name,
            said: Vec::new(),
        })
    }

    /// All the rows at once, and a function from a row to its place in the file.
    pub fn whole(self) -> Result<(Frame, impl Fn(usize) -> Place)> {
        let (mut whole, mut places) = (Frame::default(), Vec::new());
        self.for_each(
            |_| Ok(((), Vec::new())),
            |batch, ()| {
                places.push((whole.row_count(), batch.places.clone()));
                Ok(whole.append(&batch.frame)?)
            },
        )?;
        let place = move |row: usize| {
            let (first, places): &(usize, Places) =
                &places[places.partition_point(|(first, _)| *first <= row) - 1];
            places.of(row - first)
        };
        Ok((whole, place))
    }

    /// Gives each batch to `work`, which returns an outcome and the model's notes, and the outcome to
    /// `accept`.
    pub fn for_each<T>(
        mut self,
        mut work: impl FnMut(&Batch) -> vicini::Result<(T, Vec<Note>)>,
        mut accept: impl FnMut(&Batch, T) -> Result<()>,
    ) -> Result<()> {
        // A long table would otherwise repeat much the same note for every batch.
        const MOST_NOTES: usize = 12;
        for batch in &mut self.batches {
            let batch = batch.context(self.name.clone())?;
            let (outcome, notes) = work(&batch)
                .map_err(|error| report::in_context(error, |row| batch.places.of(row)))
                .context(self.name.clone())?;
            let is_first = self.said.is_empty();
            for note in notes {
                if !self.said.contains(&note) && (is_first || self.said.len() < MOST_NOTES) {
                    report::notes(&self.name, [&note]);
                    self.said.push(note);
                }
            }
            accept(&batch, outcome)?;
        }
        report::notes(&self.name, self.batches.notes());
        Ok(())
    }
}
