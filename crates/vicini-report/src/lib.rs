//! Reports as text and as JSON, shared by the command, the page and the Python package.

mod columns;
mod confusion;
mod curves;
mod evaluation;
mod explanation;
mod filters;
mod fit;
mod format;
mod metrics;
mod neighbours;
mod replay;
mod scores;
mod settings;
mod table;
mod targets;

pub use columns::prediction_columns;
pub use confusion::{Confusion, Square};
pub use curves::{curves_json, curves_text};
pub use evaluation::EvaluationReport;
pub use explanation::{
    ExplanationReport, NOTEBOOK_STYLE, ReportFormat, explanation_columns, explanation_html,
    explanation_json, explanation_rows, explanation_text,
};
pub use fit::FitReport;
pub use format::{aligned, cell, cell_json, cells_json, flag, json_text, number, printable};
pub use neighbours::{Asked, neighbour_columns, neighbours_json};
pub use replay::Replay;
pub use scores::{scores_json, scores_text};
pub use settings::{settings_json, settings_lines};
pub use table::{columns_json, spelling_lines, table_text};
pub use targets::{columns_by_target, json_by_target};
