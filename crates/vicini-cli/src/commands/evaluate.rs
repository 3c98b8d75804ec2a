//! `vicini evaluate`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use vicini::Column;
use vicini::io::Batch;
use vicini::table::{Evaluation, Model, Purpose};
use vicini_report::{EvaluationReport, columns_by_target, json_by_target};

use crate::output::ReportFlags;
use crate::rows::Rows;
use crate::source::{Source, check_one_target};
use crate::{plot, progress, report};

const EXAMPLES: &str = "\
Examples:
  vicini evaluate homes.csv --target price -k 5
  vicini evaluate homes.vicini later_sales.csv --plot errors.svg
  vicini evaluate homes.csv --target price --by district
  vicini evaluate homes.csv --target price -o rows.xlsx  # sort by surprise to find odd rows";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Evaluate {
    #[command(flatten)]
    source: Source,

    /// A table with known targets [default: each training row, predicted from the others]
    #[arg(help_heading = None)]
    test: Option<PathBuf>,

    /// Also score each segment of this column: its categories, the fifths of its numbers or the periods of its dates
    #[arg(long, value_name = "COL", help_heading = None)]
    by: Option<String>,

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
        if plot.is_some() {
            check_one_target(&model, "a plot")?;
        }
        let needs_cells = output.wants_rows() || self.by.is_some();
        let (evaluations, table) = self.evaluate(&model, needs_cells)?;
        let by =
            self.by.as_ref().map(|name| self.column(name, &model, table.as_ref())).transpose()?;
        let reports =
            EvaluationReport::of_targets(&model, &evaluations, self.test.is_some(), by.as_ref())?;

        if let Some(plot) = plot {
            plot.finish(&match &reports[0].confusion {
                Some(confusion) => plot::confusion(confusion, &reports[0].title)?,
                None => plot::scatter(&evaluations[0], &reports[0].title)?,
            })?;
        }
        let columns = |rows: usize| {
            let each = evaluations.iter().map(|own| own.columns(rows));
            each.collect::<vicini::Result<Vec<_>>>().map(|each| columns_by_target(&model, each))
        };
        let rows = match &table {
            _ if !output.wants_rows() => Vec::new(),
            Some(table) => columns(table.row_count())?,
            None => [model.rows()?.into_columns(), columns(model.row_count())?].concat(),
        };
        output.finish_beside(
            &|| Vec::from_iter(reports.iter().map(EvaluationReport::text)).join("\n\n"),
            &|| json_by_target(&model, reports.iter().map(EvaluationReport::json)),
            table.as_ref(),
            Some(&|| rows.clone()),
        )
    }

    /// One for each target, with the file's own cells if they are needed and there is a file of the evaluated rows.
    fn evaluate(
        &self,
        model: &Model,
        needs_cells: bool,
    ) -> Result<(Vec<Evaluation>, Option<Batch>)> {
        let open = |path| Rows::open(path, model, Purpose::Evaluate, &self.source.options());
        let Some(path) = &self.test else {
            // Fitting has given the notes on this file.
            let table = self.source.table_file().filter(|_| needs_cells).map(|path| {
                let Rows { name, mut batches } = open(path)?;
                batches.read_whole().context(name)
            });
            progress::stage("evaluating".into());
            return Ok((model.evaluate_each(None)?, table.transpose()?));
        };
        let Rows { name, mut batches } = open(path)?;
        let batch = needs_cells.then(|| batches.read_whole()).transpose().context(name.clone())?;
        let bare;
        let (frame, places) = match &batch {
            Some(batch) => (&batch.frame, &batch.places),
            None => {
                bare = batches.read_all().context(name.clone())?;
                (&bare.0, &bare.1)
            }
        };
        report::notes(&name, &batches.notes());
        progress::stage("evaluating".into());
        let evaluations = model.evaluate_each(Some(frame));
        let evaluations =
            evaluations.map_err(|error| places.locate(error)).context(name.clone())?;
        evaluations.iter().for_each(|own| report::notes(&name, &own.notes));
        Ok((evaluations, batch))
    }

    fn column(&self, name: &str, model: &Model, table: Option<&Batch>) -> Result<Column> {
        match table {
            Some(table) => table.column(name, &self.source.options()).context("--by"),
            None => model.column(name).context("--by"),
        }
    }
}
