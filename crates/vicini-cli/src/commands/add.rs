//! `vicini add`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use vicini::table::{Model, Purpose};

use crate::flags::ReadingFlags;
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
        let (ids, added, total) =
            Model::update(&self.model, resources(&options, Some(0)), |model| {
                let rows = Rows::open(&self.table, model, Purpose::Add, &options)?.whole()?;
                let before = model.row_count();
                let (ids, notes) = rows.locate(model.add(&rows.frame))?;
                report::notes(&rows.name, &notes);
                anyhow::Ok((ids, model.row_count() - before, model.row_count()))
            })?;
        out.finish(&match (self.json, added) {
            (true, _) => json!({"added": added, "first_id": ids.start, "rows": total}).to_string(),
            (false, 0) => format!("added no rows; the model has {total}"),
            (false, 1) if ids.end == ids.start + 1 => {
                format!("added 1 row, with id {}; the model has {total}", ids.start)
            }
            (false, _) => format!(
                "added {added} rows, with ids from {} to {}; the model has {total}",
                ids.start,
                ids.end - 1
            ),
        })
    }
}
