//! What the user says about a file.

use vicini_core::Runtime;
use vicini_model::data::{ReadOptions, Separator};

/// What the user says about a file. What is left out is found from the file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What divides the cells of a row of text.
    pub separator: Option<Separator>,
    /// Whether the first row holds names.
    pub header: Option<bool>,
    /// A label such as `windows-1252`.
    pub encoding: Option<String>,
    /// A sheet of a workbook, a file of a zip archive or an array of a JSON object: its name, or its
    /// position from 1.
    pub sheet: Option<String>,
    /// Whether to read text that was cut off in its last row. The lost cells are then missing.
    pub allow_truncated: bool,
    /// Whether a row of empty cells above the last is data, as it is among queries. Set it to [impute](crate::Reader::impute).
    pub keep_empty_rows: bool,
    /// How its cells are spelt.
    pub cells: ReadOptions,
    /// The threads that read a long table.
    pub runtime: Runtime,
}
