//! Where a command's model comes from: a saved one, or a table to fit.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use vicini::Runtime;
use vicini::table::{Model, Resources, Task, is_model_file};
use vicini_table::{Options, Reader, STANDARD_STREAM, Table, find_column, list};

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
            let names = list(reader.names());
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
