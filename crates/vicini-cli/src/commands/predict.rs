//! `vicini predict`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use vicini_table::{Options, Queries, STANDARD_STREAM, Writer};

use crate::flags::{At, ModelFlags, ReadingFlags};
use crate::model::Model;
use crate::report;

const EXAMPLES: &str = "\
Examples:
  vicini predict examples/worked.csv --target y -k 3 --scale none --at 2,2
  vicini predict examples/homes.csv examples/new_homes.csv --target price --features area,rooms";

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("query").required(true))]
#[command(
    override_usage = "vicini predict [OPTIONS] --target <COL> <SOURCE> <QUERIES|--at <VALUES>>"
)]
pub struct Predict {
    /// The table to learn from: CSV or other text, Parquet or xlsx; - for standard input
    source: PathBuf,

    /// The table of rows to predict for; - for standard input
    #[arg(group = "query")]
    queries: Option<PathBuf>,

    /// One row to predict for, such as 2,2 or rooms=3,area=90
    #[arg(long, group = "query", value_name = "VALUES", allow_hyphen_values = true)]
    at: Option<At>,

    /// Write a .csv, .tsv, .parquet, .xlsx or .jsonl file [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    model: ModelFlags,

    #[command(flatten)]
    reading: ReadingFlags,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let inputs: Vec<&Path> =
            [&self.source].into_iter().chain(&self.queries).map(PathBuf::as_path).collect();
        ensure!(
            inputs != [Path::new(STANDARD_STREAM); 2],
            "standard input can hold only one of the two tables; give the other as a file"
        );
        let output_name = self
            .output
            .as_ref()
            .map_or("standard output".into(), |path| path.display().to_string());
        let in_output = || output_name.clone();
        let mut writer = Writer::create(self.output.as_deref(), &inputs).with_context(in_output)?;

        let options = Options { threads: self.model.threads(), ..self.reading.options() };
        let model = Model::fit(&self.source, &self.model, &options)
            .with_context(|| report::input_name(&self.source))?;

        let queries_name = self.queries.as_deref().map_or("--at".into(), report::input_name);
        let in_queries = || queries_name.clone();
        let mut queries = match (&self.queries, &self.at) {
            (Some(path), _) => Queries::open(path, model.request(), &options).map_err(Into::into),
            (None, at) => at.as_ref().context("give a query")?.queries(model.request(), &options),
        }
        .with_context(in_queries)?;

        for batch in &mut queries {
            let batch = batch.with_context(in_queries)?;
            let added = model.predict(&batch).with_context(in_queries)?;
            writer.write(&batch, &added).with_context(in_output)?;
        }
        report::notes(&queries_name, queries.notes());
        report::notes(&output_name, writer.finish().with_context(in_output)?);
        Ok(())
    }
}
