//! `vicini info`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;
use vicini::io::Reader;
use vicini::table::Model;

use crate::flags::ReadingFlags;
use crate::output::ReportFlags;
use crate::{report, source};

#[derive(Args)]
#[command(after_help = "Examples:\n  vicini info homes.csv\n  vicini info homes.vicini --json")]
pub struct Info {
    /// A saved model, or a table: text, Parquet, a workbook, JSON, ARFF or .npy, packed or not; - for standard input
    source: PathBuf,

    #[command(flatten)]
    report: ReportFlags,

    #[command(flatten)]
    reading: ReadingFlags,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let output = self.report.open(&[&self.source])?;
        let (name, options) = (report::input_name(&self.source), self.reading.options());
        let (frame, schema, mut json, about) = if source::is_saved_model(&self.source) {
            let model = Model::load(&self.source, source::resources(&options, Some(0)))?;
            let each = model.each_target()?.into_iter();
            (
                model.rows()?,
                model.schema().clone(),
                vicini_report::json_by_target(
                    &model,
                    each.clone().map(vicini_report::settings_json),
                ),
                each.flat_map(vicini_report::settings_lines).collect(),
            )
        } else {
            let file = Reader::open(&self.source, &options)
                .and_then(|reader| reader.inspect(&Default::default()))
                .context(name.clone())?;
            let doubts: Vec<_> =
                file.doubts().map(|doubt| report::worded(&doubt.message())).collect();
            let table = file.table;
            report::notes(&name, &table.notes);
            doubts.iter().for_each(|doubt| report::line("doubt", &name, doubt));
            let about = vicini_report::spelling_lines(&table.schema);
            (
                table.frame,
                table.schema,
                if doubts.is_empty() { json!({}) } else { json!({"doubts": doubts}) },
                about,
            )
        };
        json["rows"] = frame.row_count().into();
        json["columns"] = vicini_report::columns_json(&frame, &schema);
        output.finish(
            &|| vicini_report::table_text(&frame, &schema, &about),
            &|| json.clone(),
            None,
        )
    }
}
