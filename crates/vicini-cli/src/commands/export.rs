//! `vicini export`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use vicini::io::Writer;
use vicini::table::{Format, Model, Resources};
use vicini::{Cells, Column};

use crate::output::output_name;
use crate::report;

#[derive(Args)]
#[command(after_help = "Example:\n  vicini export homes.vicini -o homes.parquet")]
pub struct Export {
    /// The saved model
    model: PathBuf,

    /// Begin with `row`: each row's row id, as `explain` shows it
    #[arg(long)]
    row_ids: bool,

    /// Write a .csv, .tsv, .parquet, .xlsx or .jsonl file [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let (path, name) = (self.output.as_deref(), output_name(self.output.as_deref()));
        let mut writer = Writer::create(path, &[&self.model]).context(name.clone())?;
        let model =
            Model::load(&self.model, Resources { queries: Some(0), ..Resources::default() })?;
        let mut columns = model.rows()?.into_columns();
        for (Column { cells, .. }, field) in columns.iter_mut().zip(&model.schema().fields) {
            if let (Format::Boolean { words: Some(words) }, Some(truths)) =
                (&field.format, cells.numbers())
            {
                let word = |&truth: &f64| {
                    (!truth.is_nan()).then(|| words[usize::from(truth != 0.0)].as_str())
                };
                *cells = Cells::Text(truths.iter().map(word).collect());
            }
        }
        if self.row_ids {
            let ids = model.ids().into_iter().map(|id| id as f64).collect();
            columns.insert(0, Column { name: "row".into(), cells: Cells::Number(ids) });
        }
        let written = writer.write_columns(&columns).and_then(|()| writer.finish());
        report::notes(&name, &written.context(name.clone())?);
        for (column, levels) in model.orders() {
            let flag = order_flag(column, levels);
            let text =
                format!("the order of {column:?} is not written; to fit these rows, pass {flag}");
            report::line("note", &name, &text);
        }
        Ok(())
    }
}

/// The `--order` that gives a column these levels.
fn order_flag(column: &str, levels: &[String]) -> String {
    let level = |own: &String| if own.contains(',') { format!("\"{own}\"") } else { own.clone() };
    let value = format!("{column}={}", Vec::from_iter(levels.iter().map(level)).join(","));
    match value.chars().all(|own| own.is_alphanumeric() || "=,._-".contains(own)) {
        true => format!("--order {value}"),
        false => format!("--order {value:?}"),
    }
}
