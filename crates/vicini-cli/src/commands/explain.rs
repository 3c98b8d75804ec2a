//! `vicini explain`

use std::mem::{replace, take};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use serde_json::Value as Json;
use vicini::io::Batch;
use vicini::table::{Explanation, Findings, Model};
use vicini_io::Destination;
use vicini_report::{ExplanationReport, ReportFormat};
use vicini_report::{explanation_columns, explanation_json, explanation_text, json_text};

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

/// Explanations are for people to read, and a report holds them all in memory.
const MOST_QUERIES: usize = 10_000;
/// Text is held back up to this length, so that an error seldom follows half of it.
const HELD_BYTES: usize = 16 << 20;

/// The explanations of one batch.
type Found<'a> = &'a mut dyn Iterator<Item = vicini::Result<Explanation>>;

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
        let (targets, is_json) = (model.targets(), output.wants_json());
        if output.wants_rows() {
            let mut all = Vec::new();
            self.for_each(&model, &mut |_, found| {
                all.extend(found.collect::<vicini::Result<Vec<_>>>()?);
                Ok(Ok(()))
            })?;
            let rows = || explanation_columns(&all, &targets);
            return output.finish(&String::new, &Json::default, Some(&rows));
        }
        let [mut before, between, last] = match is_json {
            true if self.queries.path().is_some() || targets.len() > 1 => ["[", ",", "]"],
            _ => ["", "\n\n", ""],
        };
        let (mut out, mut text) = (output.into_text().context("a report is text")?, String::new());
        self.for_each(&model, &mut |_, found| {
            for explanation in found {
                if text.len() > HELD_BYTES
                    && let error @ Err(_) = out.append(&take(&mut text))
                {
                    return Ok(error);
                }
                text += replace(&mut before, between);
                text += &match is_json {
                    true => json_text(&explanation_json(&explanation?)),
                    false => explanation_text(&explanation?, self.all),
                };
            }
            Ok(Ok(()))
        })?;
        out.finish(&(text + last))
    }

    fn write_report(&self, format: ReportFormat, inputs: &[&Path]) -> Result<()> {
        let name = output_name(self.report.path());
        let mut out = Destination::open(self.report.path(), inputs).context(name.clone())?;
        let (model, options) = (self.source.model(None)?, self.source.options());
        let mut report = ExplanationReport::new(&model, self.interval)?;
        self.for_each(&model, &mut |batch, found| {
            let column = |name: &str| batch.column(name, &options).ok();
            let found = found.collect::<vicini::Result<_>>()?;
            report.add(&batch.frame, found, &column, &|at| format!("Query {}", at + 1)).map(Ok)
        })?;
        let bytes = report.bytes(format).context(name.clone())?;
        progress::aside(|| out.stream().write_all(&bytes).and_then(|()| out.commit())).context(name)
    }

    /// Gives `accept` each batch of the queries, with its explanations. Its outer error is about
    /// the queries, and its inner one about the output.
    fn for_each(
        &self,
        model: &Model,
        accept: &mut dyn FnMut(&Batch, Found<'_>) -> vicini::Result<Result<()>>,
    ) -> Result<()> {
        let mut count = 0;
        self.queries.open(model, &self.source.options())?.for_each(
            |batch| {
                count += batch.frame.row_count();
                let mut findings = Findings::default();
                let outcome = if count <= MOST_QUERIES {
                    let mut found = (model.explain_each(&batch.frame))
                        .inspect(|own| own.iter().for_each(|own| findings.merge(&own.findings)));
                    accept(batch, &mut found)?
                } else {
                    Err(anyhow!("at most {MOST_QUERIES} rows can be explained at once; give fewer"))
                };
                Ok((outcome, findings))
            },
            |_, outcome| outcome,
        )?;
        ensure!(count > 0, "the queries have no rows to explain");
        Ok(())
    }
}
