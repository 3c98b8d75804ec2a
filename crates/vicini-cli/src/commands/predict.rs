//! `vicini predict`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use vicini::io::Writer;
use vicini::table::{Extras, Findings};

use crate::flags::QueryFlags;
use crate::output::output_name;
use crate::source::Source;
use crate::{progress, report};

const EXAMPLES: &str = "\
Examples:
  vicini predict homes.csv new_homes.csv --target price
  vicini predict homes.csv new_homes.csv --target price,area
  vicini predict homes.vicini new_homes.csv --interval 0.9 -o priced.xlsx
  vicini predict worked.csv --target y -k 3 --scale none --at 2,2";

#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = "vicini predict [OPTIONS] <SOURCE> <QUERIES|--at <VALUES>>")]
pub struct Predict {
    #[command(flatten)]
    source: Source,

    #[command(flatten, next_help_heading = None)]
    queries: QueryFlags,

    /// Add `lower` and `upper`, between which this share of true values should fall, such as 0.9
    #[arg(long, value_name = "COVERAGE", help_heading = None)]
    interval: Option<f64>,

    /// Add a column for each of these quantiles of the target, such as 0.1,0.5,0.9
    #[arg(long, value_name = "SHARES", value_delimiter = ',', help_heading = None)]
    quantiles: Vec<f64>,

    /// For classes, add a column with each one's probability
    #[arg(long, help_heading = None)]
    probabilities: bool,

    /// Add `distance`: how far each query is from its nearest training row
    #[arg(long, help_heading = None)]
    distance: bool,

    /// Write a .csv, .tsv, .parquet, .xlsx or .jsonl file [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE", help_heading = None)]
    output: Option<PathBuf>,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let name = output_name(self.output.as_deref());
        let inputs = self.source.inputs(self.queries.path())?;
        let mut writer = Writer::create(self.output.as_deref(), &inputs).context(name.clone())?;
        // An interval first predicts many of the training rows.
        let is_one_query =
            self.queries.path().is_none() && self.interval.is_none() && self.quantiles.is_empty();
        let model = self.source.model(is_one_query.then_some(1))?;
        let extras = Extras {
            coverage: self.interval,
            quantiles: &self.quantiles,
            probabilities: self.probabilities,
            distance: self.distance,
        };
        model.prepare_each(extras)?;

        self.queries.open(&model, &self.source.options())?.for_each(
            |batch| {
                let each = model.predict_each(&batch.frame, extras)?;
                let findings = Findings::of_targets(each.iter().map(|own| &own.findings));
                Ok((vicini_report::prediction_columns(&model, each)?, findings))
            },
            |batch, added| progress::aside(|| writer.write(batch, &added)).context(name.clone()),
        )?;
        report::notes(&name, &progress::aside(|| writer.finish()).context(name.clone())?);
        Ok(())
    }
}
