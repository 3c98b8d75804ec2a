//! Where a command's model comes from: a saved one, or a table to fit.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use vicini::io::{Options, Reader};
use vicini::table::{Model, Resources, is_model_file};
use vicini_io::STANDARD_STREAM;
use vicini_model::data::name_key;

use crate::flags::{ModelFlags, ReadingFlags};
use crate::progress;
use crate::report::{self, Usage};

#[derive(Args)]
pub struct Source {
    /// A saved model, or a table to learn from: text, Parquet, a workbook, JSON, ARFF or .npy, packed or not; - for standard input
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

    /// Its path, if it is a table that can be read again.
    pub fn table_file(&self) -> Option<&Path> {
        let is_file = self.source != Path::new(STANDARD_STREAM) && self.source.is_file();
        (is_file && !is_saved_model(&self.source)).then_some(&self.source)
    }

    /// Its path, if it is a saved model.
    pub fn saved_model(&self) -> Option<&Path> {
        is_saved_model(&self.source).then_some(&self.source)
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
        let mut model = Model::load(&self.source, resources)?;
        if let ([chosen], [_, _, ..]) =
            (&self.model.targets(&model.targets())[..], &model.targets()[..])
        {
            model = model.for_target(chosen).context("--target")?;
        }
        self.refuse_model_flags(&model).map(|()| model)
    }

    /// A saved model has its own. Only its targets may be named again.
    pub fn refuse_model_flags(&self, model: &Model) -> Result<()> {
        let (mut flags, own) = (self.model.clone(), model.targets());
        let named = flags.targets(&own).into_iter().map(|name| name_key(&name));
        if named.eq(own.into_iter().map(name_key)) {
            flags.target = None;
        }
        if flags != ModelFlags::default() {
            let name = self.source.display();
            bail!(Usage(format!(
                "{name} is already fitted, so it takes no model flags; to change them, fit its table or its `vicini export`"
            )));
        }
        Ok(())
    }

    fn fit(&self, resources: Resources) -> Result<Model> {
        let name = report::input_name(&self.source);
        progress::stage(format!("reading {name}"));
        let reader = Reader::open(&self.source, &self.options()).context(name.clone())?;
        let options = self.model.options(reader.names());
        if options.target.is_empty() {
            let names = vicini_core::quoted(reader.names());
            bail!(Usage(format!("name the column to predict with --target; {name} has {names}")));
        }
        let file = reader.read_for(&options).context(name.clone())?;
        report::notes(&name, &file.table.notes);
        progress::stage(if options.k.is_some() { "fitting".into() } else { "tuning".into() });
        let model = file.fit(&options, resources).context(name.clone())?;
        report::notes(&name, model.notes());
        Ok(model)
    }
}

/// Refuses a model of several targets. `what` can show only one.
pub fn check_one_target(model: &Model, what: &'static str) -> Result<()> {
    model
        .check_one_target(what)
        .map_err(|error| Usage(format!("{error}; name one with --target")).into())
}

/// By its extension too, so that a damaged model is reported as one.
pub fn is_saved_model(path: &Path) -> bool {
    is_model_file(path) || path.extension().is_some_and(|extension| extension == "vicini")
}

pub fn resources(options: &Options, queries: Option<usize>) -> Resources {
    Resources { runtime: options.runtime.clone(), queries }
}
