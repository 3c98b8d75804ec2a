//! `vicini explain`

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::Value as Json;
use vicini::table::{Comparable, Explanation, Value};
use vicini::{Cells, Column};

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
                // The warning about a far query stands in its own explanation.
                let first = found.iter().flatten().next();
                let notes = first.map(|first| {
                    first.notes[..first.notes.len() - usize::from(first.is_far)].to_vec()
                });
                Ok((found, notes.unwrap_or_default()))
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
        let texts: Vec<String> = explanations
            .iter()
            .map(|explanation| vicini_report::explanation_text(explanation, target))
            .collect();
        let json = match (self.queries.path(), &explanations[..]) {
            (None, [only]) => vicini_report::explanation_json(only),
            _ => explanations.iter().map(vicini_report::explanation_json).collect::<Json>(),
        };
        output.finish(&texts.join("\n\n"), &json, Some(&as_columns(&explanations, target)))
    }
}

/// A row for each neighbour of each query.
fn as_columns(explanations: &[Explanation], target: &str) -> Vec<Column> {
    let rows = || {
        explanations.iter().enumerate().flat_map(|(query, explanation)| {
            explanation.neighbours.iter().map(move |row| (query, row))
        })
    };
    let column = |name: &str, value: &dyn Fn(usize, &Comparable) -> Value| {
        let values: Vec<Value> = rows().map(|(query, row)| value(query, row)).collect();
        let number = |value: &Value| match *value {
            Value::Number(number) => Some(number),
            Value::Missing => Some(f64::NAN),
            _ => None,
        };
        let texts: Vec<String> = values.iter().map(vicini_report::cell).collect();
        let as_text = || {
            Cells::Text(
                texts
                    .iter()
                    .map(|text| Some(text.as_str()).filter(|text| !text.is_empty()))
                    .collect(),
            )
        };
        Column {
            name: name.into(),
            cells: values
                .iter()
                .map(number)
                .collect::<Option<_>>()
                .map_or_else(as_text, Cells::Number),
        }
    };
    let mut columns = vec![
        column("query", &|query, _| Value::Number(query as f64)),
        column("row", &|_, row| Value::Number(row.id as f64)),
        column("distance", &|_, row| Value::Number(row.distance)),
        column("weight", &|_, row| Value::Number(row.weight)),
        column(target, &|_, row| row.target.clone()),
    ];
    let names = explanations.first().map_or(&[][..], |first| &first.columns);
    columns.extend(
        names.iter().enumerate().map(|(at, name)| column(name, &|_, row| row.cells[at].clone())),
    );
    columns
}
