//! The rows that a command gives to a fitted model.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use vicini::Frame;
use vicini::io::{Batch, Options, Queries};
use vicini::table::{Findings, Model, Purpose};

use crate::{progress, report};

/// A table of rows for a model, with the name that messages give it.
pub struct Rows<'a> {
    pub name: String,
    pub batches: Queries<'a>,
}

impl<'a> Rows<'a> {
    pub fn open(
        path: &Path,
        model: &'a Model,
        purpose: Purpose,
        options: &Options,
    ) -> Result<Self> {
        let name = report::input_name(path);
        let is_text = path.extension().is_some_and(|extension| {
            ["csv", "tsv", "txt"].iter().any(|text| extension.eq_ignore_ascii_case(text))
        });
        let batches = if is_text && path.is_file() && progress::is_shown() {
            let file = File::open(path).and_then(|file| progress::reading(name.clone(), file));
            Queries::from_stream(file.context(name.clone())?, model, purpose, options)
        } else {
            progress::stage(format!("reading {name}"));
            Queries::open(path, model, purpose, options)
        };
        Ok(Self { batches: batches.context(name.clone())?, name })
    }

    /// All the rows at once.
    pub fn whole(mut self) -> Result<Whole> {
        let (frame, places) = self.batches.read_all().context(self.name.clone())?;
        report::notes(&self.name, &self.batches.notes());
        Ok(Whole { name: self.name, frame, places })
    }

    /// Gives each batch to `work`, which returns an outcome and the model's findings, and the outcome to
    /// `accept`. The notes come at the end, with their counts for the whole table.
    pub fn for_each<T>(
        mut self,
        mut work: impl FnMut(&Batch) -> vicini::Result<(T, Findings)>,
        mut accept: impl FnMut(&Batch, T) -> Result<()>,
    ) -> Result<()> {
        let mut findings = Findings::default();
        for batch in &mut self.batches {
            let batch = batch.context(self.name.clone())?;
            let (outcome, found) = work(&batch)
                .map_err(|error| batch.places.locate(error))
                .context(self.name.clone())?;
            findings.merge(&found);
            accept(&batch, outcome)?;
        }
        report::notes(&self.name, &self.batches.notes());
        report::notes(&self.name, &findings.notes());
        Ok(())
    }
}

pub struct Whole {
    pub name: String,
    pub frame: Frame,
    places: vicini::io::Places,
}

impl Whole {
    /// What the model made of these rows, with an error put in the terms of their file.
    pub fn locate<T>(&self, outcome: vicini::Result<T>) -> Result<T> {
        outcome.map_err(|error| self.places.locate(error)).context(self.name.clone())
    }
}
