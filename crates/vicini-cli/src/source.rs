//! Where a command's model and rows come from.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use vicini::table::{Model, Note, Resources, Task, is_model_file};
use vicini::{Frame, Kind, Runtime};
use vicini_table::{
    Batch, Conventions, Options, Place, Places, Queries, Reader, Request, STANDARD_STREAM, Table,
    find_column,
};

use crate::flags::{ModelFlags, ReadingFlags};
use crate::progress;
use crate::report::{self, Usage};

#[derive(Args)]
pub struct Source {
    /// A saved model, or a table to learn from: CSV or other text, Parquet or xlsx; - for standard input
    source: PathBuf,

    #[command(flatten)]
    model: ModelFlags,

    #[command(flatten)]
    reading: ReadingFlags,
}

impl Source {
    pub fn new(source: PathBuf, model: ModelFlags, reading: ReadingFlags) -> Self {
        Self { source, model, reading }
    }

    /// Its path and `other`, which the output must not replace.
    pub fn inputs<'a>(&'a self, other: Option<&'a Path>) -> Result<Vec<&'a Path>> {
        let inputs: Vec<&Path> = [self.source.as_path()].into_iter().chain(other).collect();
        ensure!(
            inputs != [Path::new(STANDARD_STREAM); 2],
            "standard input can hold only one of the two tables; give the other as a file"
        );
        Ok(inputs)
    }

    pub fn options(&self) -> Options {
        self.reading.options()
    }

    /// Loads or fits the model. `queries` is how many will follow, if that is known.
    pub fn model(&self, queries: Option<usize>) -> Result<Model> {
        let resources = resources(&self.options(), queries);
        if !is_saved_model(&self.source) {
            return self.fit(resources);
        }
        let model = Model::load(&self.source, resources)?;
        let is_its_target =
            |target: &String| find_column(&[model.target().0.to_owned()], target).is_ok();
        let mut flags = self.model.clone();
        flags.target.take_if(|target| is_its_target(target));
        if flags != ModelFlags::default() {
            let name = self.source.display();
            bail!(Usage(format!(
                "{name} is already fitted, so it takes no model flags; fit it again from its table"
            )));
        }
        Ok(model)
    }

    fn fit(&self, resources: Resources) -> Result<Model> {
        let name = report::input_name(&self.source);
        progress::stage(format!("reading {name}"));
        let mut reader = Reader::open(&self.source, &self.options()).context(name.clone())?;
        let Some(mut options) = self.model.options() else {
            let names = reader.names().join(", ");
            bail!(Usage(format!("name the column to predict with --target; {name} has {names}")));
        };
        // Columns that are not used are not read, so that a fault in one does not matter.
        let exact = |wanted: &String| {
            find_column(reader.names(), wanted)
                .map(|at| reader.names()[at].clone())
                .context(name.clone())
        };
        let special = [
            Some(&options.target),
            options.row_weights.as_ref(),
            options.group.as_ref(),
            options.time.as_ref(),
        ];
        let special = special.into_iter().flatten().map(exact).collect::<Result<Vec<_>>>()?;
        let ignored =
            std::mem::take(&mut options.ignore).iter().map(exact).collect::<Result<Vec<_>>>()?;
        if let Some(features) = &mut options.features {
            *features = features.iter().map(exact).collect::<Result<_>>()?;
            features.retain(|feature| !ignored.contains(feature));
        }
        options.ignore = special.iter().filter(|name| ignored.contains(name)).cloned().collect();
        if options.task != Some(Task::Regress) {
            reader.keep_words_of(&special[0]);
        }
        let is_used = |name: &str| {
            let is_among = |names: &[String]| names.iter().any(|other| other == name);
            is_among(&special) || options.features.as_deref().map_or(!is_among(&ignored), is_among)
        };
        let Table { frame, places, conventions, notes } =
            reader.read(is_used).context(name.clone())?;
        report::notes(&name, &notes);

        progress::stage(if options.k.is_some() { "fitting".into() } else { "tuning".into() });
        let mut model = Model::fit(&frame, &options, resources)
            .map_err(|error| report::in_context(error, |row| places.of(row)))
            .context(name.clone())?;
        report::notes(&name, model.notes().iter().map(report::with_flag));
        conventions.keep_in(&mut model);
        Ok(model)
    }
}

/// By its extension too, so that a damaged model is reported as one.
pub fn is_saved_model(path: &Path) -> bool {
    is_model_file(path) || path.extension().is_some_and(|extension| extension == "vicini")
}

pub fn resources(options: &Options, queries: Option<usize>) -> Resources {
    Resources { runtime: Runtime::default().threads(options.threads), queries }
}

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
