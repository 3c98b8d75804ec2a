//! The rows behind a prediction: as text, JSON and a table, and as a report to hand on.

mod columns;
mod figures;
mod grid;
mod html;
mod json;
mod layout;
mod map;
mod method;
mod report;
mod text;
mod workbook;

pub use columns::explanation_columns;
pub use html::{NOTEBOOK_STYLE, explanation_html};
pub use json::explanation_json;
pub use report::{ExplanationReport, ReportFormat};
pub use text::{explanation_rows, explanation_text};
