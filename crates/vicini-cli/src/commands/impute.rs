//! `vicini impute`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use vicini::io::{Options, Reader, Writer};
use vicini::table::{FillMethod, Filled, ImputeOptions};
use vicini_io::STANDARD_STREAM;

use crate::flags::{ReadingFlags, one_of};
use crate::output::output_name;
use crate::report::{self, Usage};
use crate::{progress, source};

const EXAMPLES: &str = "\
Examples:
  vicini impute survey.csv -o filled.csv
  vicini impute survey.csv --method copy --mark --donors donors.csv -o filled.xlsx";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Impute {
    /// A table with missing cells: text, Parquet, a workbook, JSON, ARFF or .npy, packed or not; - for standard input
    table: PathBuf,

    /// Write a .csv, .tsv, .parquet, .xlsx or .jsonl file [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Fill in the best estimate, or copy one donor's real value, which keeps counts whole and the spread
    #[arg(long, value_parser = one_of(FillMethod::ALL), default_value = "estimate")]
    method: FillMethod,

    /// Decides which donors are copied; each seed gives another completed table
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,

    /// Add a column COL_filled for each column that was filled in, true where its cell is new
    #[arg(long)]
    mark: bool,

    /// Write the donors of each new cell, with their weights, to this file
    #[arg(long, value_name = "FILE")]
    donors: Option<PathBuf>,

    /// The columns to fill [default: all but ids, free text and vectors]
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    columns: Vec<String>,

    /// The columns to find donors by [default: the same]
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    features: Vec<String>,

    /// Columns to pass through as they are
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    ignore: Vec<String>,

    #[command(flatten)]
    reading: ReadingFlags,
}

impl Impute {
    pub fn run(self) -> Result<()> {
        let (name, output) = (report::input_name(&self.table), self.output.as_deref());
        if source::is_saved_model(&self.table) {
            bail!(Usage(format!("{name} is a saved model; give the table to fill in")));
        } else if let Some(donors) = &self.donors
            && std::path::absolute(donors)?
                == std::path::absolute(output.unwrap_or(Path::new(STANDARD_STREAM)))?
        {
            bail!(Usage("the table and its donors need a file each".into()));
        }
        let create = |path| Writer::create(path, &[&self.table]).context(output_name(path));
        let mut writer = create(output)?;
        let donors = self.donors.as_deref().map(|path| create(Some(path))).transpose()?;

        progress::stage(format!("filling in {name}"));
        let options = ImputeOptions {
            columns: (!self.columns.is_empty()).then(|| self.columns.clone()),
            features: (!self.features.is_empty()).then(|| self.features.clone()),
            ignore: self.ignore.clone(),
            method: self.method,
            seed: self.seed,
        };
        let reading = Options { keep_empty_rows: true, ..self.reading.options() };
        let (batch, imputed) = Reader::open(&self.table, &reading)
            .and_then(|reader| reader.impute(&options, donors.is_some()))
            .context(name.clone())?;
        report::notes(&name, &imputed.notes);
        report::notes(&name, &Vec::from_iter(imputed.filled.iter().map(Filled::note)));
        if imputed.filled.is_empty() {
            report::line("note", &name, "found no missing cell to fill");
        }

        // Neither file appears unless both could be written.
        let marked = imputed.filled.iter().filter(|_| self.mark);
        let marks: Vec<_> = marked.map(|filled| filled.marks(batch.row_count())).collect();
        progress::aside(|| writer.write(&batch, &marks)).context(output_name(output))?;
        let mut writers = vec![(writer, output_name(output))];
        if let Some((mut writer, table)) = donors.zip(imputed.donors) {
            let name = output_name(self.donors.as_deref());
            progress::aside(|| writer.write_columns(table.columns())).context(name.clone())?;
            writers.push((writer, name));
        }
        for (writer, name) in writers {
            report::notes(&name, &progress::aside(|| writer.finish()).context(name.clone())?);
        }
        Ok(())
    }
}
