//! `vicini neighbours`

use std::cell::Cell;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use vicini::io::Writer;
use vicini::table::Purpose;
use vicini_report::{Asked, neighbour_columns};

use crate::flags::QueryFlags;
use crate::output::output_name;
use crate::source::Source;
use crate::{progress, report};

const EXAMPLES: &str = "\
Examples:
  vicini neighbours homes.vicini new_homes.csv -n 3
  vicini neighbours homes.csv --target price --same district -o pairs.xlsx

With no queries, it lists the nearest others to each training row.";

#[derive(Args)]
#[command(
    after_help = EXAMPLES,
    override_usage = "vicini neighbours [OPTIONS] <SOURCE> [QUERIES|--at <VALUES>]",
    mut_group("QueryFlags", |group| group.required(false))
)]
pub struct Neighbours {
    #[command(flatten)]
    source: Source,

    #[command(flatten, next_help_heading = None)]
    queries: QueryFlags,

    /// How many neighbours to list for each query
    #[arg(short = 'n', long, value_name = "N", default_value_t = 5, help_heading = None)]
    count: usize,

    /// Write a .csv, .tsv, .parquet, .xlsx or .jsonl file [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE", help_heading = None)]
    output: Option<PathBuf>,
}

impl Neighbours {
    pub fn run(self) -> Result<()> {
        let name = output_name(self.output.as_deref());
        let inputs = self.source.inputs(self.queries.path())?;
        let mut writer = Writer::create(self.output.as_deref(), &inputs).context(name.clone())?;
        let model = self.source.model(None)?;
        let mut write = |columns: Vec<_>| {
            progress::aside(|| writer.write_columns(&columns)).context(name.clone())
        };

        if self.queries.are_given() {
            let first = Cell::new(0);
            self.queries.open_for(Purpose::Neighbours, &model, &self.source.options())?.for_each(
                |batch| {
                    let nearest = model.kneighbors(Some(&batch.frame), self.count)?;
                    let first = first.replace(first.get() + batch.frame.row_count());
                    let asked = Asked::Queries { frame: &batch.frame, first };
                    Ok((neighbour_columns(&model, &nearest, asked)?, nearest.findings))
                },
                |_, columns| write(columns),
            )?;
        } else {
            let nearest = model.kneighbors(None, self.count)?;
            write(neighbour_columns(&model, &nearest, Asked::TrainingRows)?)?;
            report::notes(&report::input_name(inputs[0]), &nearest.notes);
        }
        report::notes(&name, &progress::aside(|| writer.finish()).context(name.clone())?);
        Ok(())
    }
}
