//! `vicini add`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use vicini::table::{Model, Purpose, Repeats};

use crate::flags::{ReadingFlags, one_of};
use crate::output::Text;
use crate::report;
use crate::rows::Rows;
use crate::source::resources;

#[derive(Args)]
#[command(after_help = "Example:\n  vicini add homes.vicini next_week.csv")]
pub struct Add {
    /// The saved model, which is changed in place. Its scaling and settings stay as they are
    model: PathBuf,

    /// The new rows, with the model's features and target; - for standard input
    table: PathBuf,

    /// What to do about rows that are already in the model
    #[arg(long, value_parser = one_of(Repeats::ALL), default_value = "refuse")]
    repeats: Repeats,

    /// Give the report as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: ReadingFlags,
}

impl Add {
    pub fn run(self) -> Result<()> {
        let (out, options) =
            (Text::open(None, &[&self.model, &self.table])?, self.reading.options());
        let (first_id, added, total) =
            Model::update(&self.model, resources(&options, Some(0)), |model| {
                let rows = Rows::open(&self.table, model, Purpose::Add, &options)?.whole()?;
                let (ids, notes) = rows.locate(model.add_with(&rows.frame, self.repeats))?;
                report::notes(&rows.name, &notes);
                anyhow::Ok((ids.start, model.ids_from(ids.start), model.row_count()))
            })?;
        out.finish(&match (self.json, &added[..]) {
            (true, _) => {
                json!({"added": added.len(), "first_id": first_id, "rows": total}).to_string()
            }
            (false, []) => format!("added no rows; the model has {total}"),
            (false, [id]) => format!("added 1 row, with id {id}; the model has {total}"),
            (false, [first, .., last]) => format!(
                "added {} rows, with ids from {first} to {last}; the model has {total}",
                added.len()
            ),
        })
    }
}
