//! `vicini explain`

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::Value as Json;
use vicini::table::Findings;

use crate::flags::QueryFlags;
use crate::output::ReportFlags;
use crate::source::Source;

const EXAMPLES: &str = "\
Examples:
  vicini explain worked.csv --target y -k 3 --scale none --at 2,2
  vicini explain homes.vicini new_homes.csv --json";

/// Explanations are held in memory, and are for people to read.
const MOST_QUERIES: usize = 10_000;

#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = "vicini explain [OPTIONS] <SOURCE> <QUERIES|--at <VALUES>>")]
pub struct Explain {
    #[command(flatten)]
    source: Source,

    #[command(flatten, next_help_heading = None)]
    queries: QueryFlags,

    #[command(flatten, next_help_heading = None)]
    report: ReportFlags,
}

impl Explain {
    pub fn run(self) -> Result<()> {
        let output = self.report.open(&self.source.inputs(self.queries.path())?)?;
        let model = self.source.model(None)?;
        let (mut explanations, mut count) = (Vec::new(), 0);
        self.queries.open(&model, &self.source.options())?.for_each(
            |batch| {
                count += batch.frame.row_count();
                let found =
                    if count <= MOST_QUERIES { Some(model.explain(&batch.frame)?) } else { None };
                let mut findings = Findings::default();
                found.iter().flatten().for_each(|own| findings.merge(&own.findings));
                Ok((found, findings))
            },
            |_, found| {
                ensure!(
                    found.is_some(),
                    "at most {MOST_QUERIES} rows can be explained at once; give fewer"
                );
                explanations.extend(found.into_iter().flatten());
                Ok(())
            },
        )?;

        ensure!(count > 0, "the queries have no rows to explain");
        let target = model.target().0;
        let texts = explanations
            .iter()
            .map(|explanation| vicini_report::explanation_text(explanation, target));
        let json = || match (self.queries.path(), &explanations[..]) {
            (None, [only]) => vicini_report::explanation_json(only),
            _ => explanations.iter().map(vicini_report::explanation_json).collect::<Json>(),
        };
        let rows = || vicini_report::explanation_columns(&explanations, target);
        output.finish(&|| texts.clone().collect::<Vec<_>>().join("\n\n"), &json, Some(&rows))
    }
}
