//! `vicini evaluate`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use serde_json::Value as Json;
use vicini::Column;
use vicini::table::{Evaluation, Model, Purpose, Score, Task};
use vicini_report::Confusion;

use crate::output::ReportFlags;
use crate::rows::Rows;
use crate::source::Source;
use crate::{plot, progress, report};

const EXAMPLES: &str = "\
Examples:
  vicini evaluate homes.csv --target price -k 5
  vicini evaluate homes.vicini later_sales.csv --plot errors.svg";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Evaluate {
    #[command(flatten)]
    source: Source,

    /// A table with known targets [default: each training row, predicted from the others]
    #[arg(help_heading = None)]
    test: Option<PathBuf>,

    /// Plot predicted against actual, or the confusion matrix, to an .svg file
    #[arg(long, value_name = "FILE", help_heading = None)]
    plot: Option<PathBuf>,

    #[command(flatten, next_help_heading = None)]
    report: ReportFlags,
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let inputs = self.source.inputs(self.test.as_deref())?;
        let (output, plot) =
            (self.report.open(&inputs)?, plot::open(self.plot.as_deref(), &inputs)?);
        let model = self.source.model(None)?;
        progress::stage("evaluating".into());
        let (name, evaluation) = match &self.test {
            Some(path) => ("test".to_owned(), self.test(&model, path)?),
            None => (
                model.validation().to_string(),
                model.validate(Some(&model.validation()), usize::MAX)?,
            ),
        };

        let baseline = if model.task() == Task::Regress {
            "always the mean"
        } else {
            "always the commonest class"
        };
        let mut others = if self.test.is_none() { other_validations(&model)? } else { Vec::new() };
        others.push(("baseline", baseline.into(), evaluation.scores.baseline));
        let mut json = vicini_report::scores_json(evaluation.scores.model);
        (json["rows"], json["validation"]) = (evaluation.scores.rows.into(), Json::from(&*name));
        let mut scores = vec![(name.clone(), evaluation.scores.model)];
        for (key, name, score) in others {
            json[key] = vicini_report::scores_json(score);
            scores.push((name, score));
        }
        let title = format!("{}: {name}, {} rows", model.target().0, evaluation.scores.rows);
        let mut text = format!(
            "{}\n\n{}",
            vicini_report::printable(&title),
            vicini_report::scores_text(&scores)
        );

        let confusion = (model.task() == Task::Classify)
            .then(|| Confusion::of(&evaluation.actual, &evaluation.predicted));
        if let Some(confusion) = &confusion {
            text += &format!("\n\n{}", confusion.text());
            json["confusion"] = confusion.json();
        }
        if let Some(plot) = plot {
            plot.finish(&confusion.map_or_else(
                || plot::scatter(&evaluation, &title),
                |confusion| plot::confusion(&confusion, &title),
            )?)?;
        }
        let rows = [("actual", &evaluation.actual), ("prediction", &evaluation.predicted)];
        let rows =
            || rows.map(|(name, cells)| Column { name: name.into(), cells: cells.clone() }).into();
        output.finish(&|| text.clone(), &|| json.clone(), Some(&rows))
    }

    fn test(&self, model: &Model, path: &Path) -> Result<Evaluation> {
        let test = Rows::open(path, model, Purpose::Evaluate, &self.source.options())?.whole()?;
        let evaluation = test.locate(model.evaluate(&test.frame))?;
        report::notes(&test.name, &evaluation.notes);
        Ok(evaluation)
    }
}

/// Each with its key in JSON and its name in the table.
fn other_validations(model: &Model) -> Result<Vec<(&'static str, String, Score)>> {
    let mut scores = Vec::new();
    if model.is_tuned() {
        scores.push(("expected", "expected on new rows".into(), model.expected()?.model));
    }
    if let Some(forward) = model.forward_validation() {
        match model.validate(Some(&forward), 20_000) {
            Err(vicini::Error::NothingToValidate) => {}
            evaluation => scores.push(("forward", forward.to_string(), evaluation?.scores.model)),
        }
    }
    scores.push((
        "training",
        "training (each row sees itself)".into(),
        model.validate(None, usize::MAX)?.scores.model,
    ));
    Ok(scores)
}
