//! `vicini fit`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use serde_json::Value as Json;
use vicini::table::{Model, Weights};
use vicini_io::Destination;
use vicini_report::FitReport;

use crate::output::Text;
use crate::report::{self, Usage};
use crate::source::{Source, check_one_target, resources};
use crate::{plot, progress};

const EXAMPLES: &str = "\
Examples:
  vicini fit homes.csv --target price -o homes.vicini
  vicini fit homes.csv --target price --time sold --curve --plot k.svg
  vicini fit homes.csv --target price -k 5 --ignore sold -o textbook.vicini
  vicini fit homes.vicini -o retuned.vicini";

/// The curve goes at least this far.
const CURVE_K: usize = 50;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fit {
    /// Save the model here. The file holds the training rows. A saved SOURCE is tuned again first, with its own options
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,

    /// Also show the error of every k, for each weighting
    #[arg(long)]
    curve: bool,

    /// Plot that curve to an .svg file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// Give the report as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    source: Source,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        let inputs = self.source.inputs(None)?;
        let (out, plot) = (Text::open(None, &inputs)?, plot::open(self.plot.as_deref(), &inputs)?);
        let (text, json) = match (self.source.saved_model(), &self.output) {
            // Under the file's lock, so that rows which are added meanwhile are not lost.
            (Some(saved), Some(output))
                if same_file::is_same_file(saved, output).unwrap_or(false) =>
            {
                Model::update(saved, resources(&self.source.options(), None), |model| {
                    self.source.refuse_model_flags(model)?;
                    *model = retune(model, saved)?;
                    self.report(model, plot)
                })?
            }
            (saved, Some(output)) => {
                check_destination(output, &inputs)?;
                let model = match saved {
                    Some(saved) => retune(&self.source.model(None)?, saved)?,
                    None => self.source.model(None)?,
                };
                let report = self.report(&model, plot)?;
                model.save(output)?;
                report
            }
            (_, None) => self.report(&self.source.model(None)?, plot)?,
        };
        out.finish(&if self.json { json.to_string() } else { text })
    }

    /// As text and as JSON.
    fn report(&self, model: &Model, mut plot: Option<Text>) -> Result<(String, Json)> {
        if plot.is_some() {
            check_one_target(model, "a plot")?;
        }
        progress::stage("checking".into());
        let each = model.each_target()?.into_iter().map(|own| self.of_target(own, plot.take()));
        let (texts, each): (Vec<_>, Vec<_>) = each.collect::<Result<_>>()?;
        Ok((texts.join("\n\n"), vicini_report::json_by_target(model, each)))
    }

    fn of_target(&self, model: &Model, plot: Option<Text>) -> Result<(String, Json)> {
        let report = FitReport::new(model)?;
        let (mut text, mut json) = (report.text(), report.json());

        if self.curve || plot.is_some() {
            let curves = model.curves(CURVE_K.max(model.members()[0].k.min(400)), Weights::ALL)?;
            json["curve"] = vicini_report::curves_json(&curves);
            if self.curve {
                text += &format!("\n\n{}", vicini_report::curves_text(&curves, model.task()));
            }
            if let Some(plot) = plot {
                plot.finish(&plot::curves(
                    &curves,
                    model.task(),
                    &format!("{}: {}", model.target().0, model.validation()),
                )?)?;
            }
        }
        Ok((text, json))
    }
}

fn retune(model: &Model, path: &Path) -> Result<Model> {
    progress::stage(if model.is_tuned() { "tuning".into() } else { "fitting".into() });
    let name = path.display().to_string();
    let retuned = model.retune().context(name.clone())?;
    report::notes(&name, retuned.notes());
    Ok(retuned)
}

/// So that a bad name fails before the long work.
fn check_destination(path: &Path, inputs: &[&Path]) -> Result<()> {
    let is_table = |table: &&str| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(table))
    };
    let destination = Destination::open(Some(path), inputs).context(path.display().to_string())?;
    if matches!(destination, Destination::Stream(_))
        || ["csv", "tsv", "xlsx", "parquet"].iter().any(is_table)
    {
        bail!(Usage(format!(
            "a model is saved to a file of its own, such as model.vicini, not to {}",
            path.display()
        )));
    }
    Ok(())
}
