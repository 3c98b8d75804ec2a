//! `vicini explain`

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde_json::Value as Json;
use vicini::io::Batch;
use vicini::table::{Explanation, Findings, Model};
use vicini_io::Destination;
use vicini_report::{ExplanationReport, ReportFormat};
use vicini_report::{explanation_columns, explanation_json, explanation_text};

use crate::flags::QueryFlags;
use crate::output::{ReportFlags, output_name};
use crate::progress;
use crate::report::Usage;
use crate::source::Source;

const EXAMPLES: &str = "\
Examples:
  vicini explain homes.vicini new_homes.csv
  vicini explain homes.vicini new_homes.csv -o report.html
  vicini explain worked.csv --target y -k 3 --scale none --at 2,2";

const OUTPUT: &str = "Write a printable report to an .html or .xlsx file, the text to .txt, \
    everything to .json, or a row for each neighbour to .csv, .parquet or .jsonl";

/// Explanations are held in memory, and are for people to read.
const MOST_QUERIES: usize = 10_000;

#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = "vicini explain [OPTIONS] <SOURCE> <QUERIES|--at <VALUES>>")]
#[command(mut_arg("output", |output| output.help(OUTPUT)))]
pub struct Explain {
    #[command(flatten)]
    source: Source,

    #[command(flatten, next_help_heading = None)]
    queries: QueryFlags,

    /// List every row and every difference, with none folded into one line
    #[arg(long, help_heading = None)]
    all: bool,

    /// The share of true values that a report's interval should hold [default: 0.9]
    #[arg(long, value_name = "COVERAGE", help_heading = None)]
    interval: Option<f64>,

    #[command(flatten, next_help_heading = None)]
    report: ReportFlags,
}

impl Explain {
    pub fn run(self) -> Result<()> {
        let inputs = self.source.inputs(self.queries.path())?;
        match self.report.path().and_then(ReportFormat::of) {
            Some(format) => self.write_report(format, &inputs),
            None if self.interval.is_some() => {
                bail!(Usage("--interval is for a report; add -o report.html".into()))
            }
            None => self.list(&inputs),
        }
    }

    fn list(&self, inputs: &[&Path]) -> Result<()> {
        let (output, model) = (self.report.open(inputs)?, self.source.model(None)?);
        let (target, mut explanations) = (model.target().0, Vec::new());
        self.for_each(&model, &mut |_, found| {
            explanations.extend(found);
            Ok(())
        })?;
        let texts = explanations.iter().map(|own| explanation_text(own, target, self.all));
        let json = || match (self.queries.path(), &explanations[..]) {
            (None, [only]) => explanation_json(only),
            _ => explanations.iter().map(explanation_json).collect::<Json>(),
        };
        let rows = || explanation_columns(&explanations, target);
        output.finish(&|| texts.clone().collect::<Vec<_>>().join("\n\n"), &json, Some(&rows))
    }

    fn write_report(&self, format: ReportFormat, inputs: &[&Path]) -> Result<()> {
        let name = output_name(self.report.path());
        let mut out = Destination::open(self.report.path(), inputs).context(name.clone())?;
        let (model, options) = (self.source.model(None)?, self.source.options());
        let mut report = ExplanationReport::new(&model, self.interval)?;
        self.for_each(&model, &mut |batch, found| {
            let column = |name: &str| batch.column(name, &options).ok();
            report.add(&batch.frame, found, &column, &|at| format!("Query {}", at + 1))
        })?;
        let bytes = report.bytes(format).context(name.clone())?;
        progress::aside(|| out.stream().write_all(&bytes).and_then(|()| out.commit())).context(name)
    }

    /// Gives `accept` each batch of the queries, with its explanations.
    fn for_each(
        &self,
        model: &Model,
        accept: &mut dyn FnMut(&Batch, Vec<Explanation>) -> vicini::Result<()>,
    ) -> Result<()> {
        let mut count = 0;
        self.queries.open(model, &self.source.options())?.for_each(
            |batch| {
                count += batch.frame.row_count();
                let mut findings = Findings::default();
                if count <= MOST_QUERIES {
                    let found = model.explain(&batch.frame)?;
                    found.iter().for_each(|own| findings.merge(&own.findings));
                    accept(batch, found)?;
                }
                Ok((count, findings))
            },
            |_, count| {
                ensure!(
                    count <= MOST_QUERIES,
                    "at most {MOST_QUERIES} rows can be explained at once; give fewer"
                );
                Ok(())
            },
        )?;
        ensure!(count > 0, "the queries have no rows to explain");
        Ok(())
    }
}
