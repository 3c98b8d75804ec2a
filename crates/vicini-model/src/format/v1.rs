//! The header of format version 1. Its names are those in the files, so none may change.

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Header {
    pub rows: usize,
    pub table: Table,
    pub settings: Settings,
    pub notes: Vec<Note>,
}

#[derive(Deserialize)]
pub struct Table {
    pub columns: Vec<Column>,
    pub roles: Roles,
    pub next_id: u64,
    /// An [`Origin`] as JSON, or any other text if the model was fitted from Rust.
    pub origin: String,
}

#[derive(Deserialize)]
pub struct Column {
    pub name: String,
    pub kind: String,
    pub levels: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub separator: Option<Separator>,
    /// "Point" or "Comma".
    pub decimal: Option<String>,
    /// "DayFirst" or "MonthFirst".
    pub date_order: Option<String>,
    pub header: Option<bool>,
    pub encoding: Option<String>,
    pub names: Vec<String>,
    pub na_is_code: Vec<String>,
    pub missing: Vec<String>,
}

#[derive(Deserialize)]
pub struct Note {
    pub text: String,
    pub option: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Separator {
    Byte(u8),
    Whitespace,
}

#[derive(Serialize, Deserialize)]
pub struct Roles {
    pub inputs: Vec<usize>,
    pub target: usize,
    pub weight: Option<usize>,
    pub group: Option<usize>,
    pub time: Option<usize>,
    pub labels: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub task: String,
    pub metric: String,
    pub scale: Option<String>,
    pub ties: String,
    pub features: Vec<Feature>,
    pub recipes: Vec<Recipe>,
    pub farthest: f64,
    pub is_amount: bool,
    pub optimism: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub k: usize,
    pub weights: String,
    pub aggregate: String,
    pub damping: f64,
    pub trend: f64,
    /// From version 2 on.
    #[serde(default)]
    pub adjustment: f64,
    pub share: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Feature {
    pub column: usize,
    pub transform: Transform,
    pub scale: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Transform {
    Value { fill: f64, origin: f64, factor: f64 },
    Category,
    Missing,
    Position { positions: Vec<f64> },
    Rank { fill: f64, values: Vec<f64>, ranks: Vec<f64> },
    Cycle { period: f64, phase: f64 },
    Residual { basis: Vec<Basis>, factors: Vec<f64>, limit: f64 },
    // From version 2 on.
    Vector { stand_in: Vec<f64>, unit: bool },
    Location { longitude: usize, centre: [f64; 2] },
    Trend { output: usize, shift: Option<f64> },
}

#[derive(Serialize, Deserialize)]
pub struct Basis {
    pub column: usize,
    pub fill: f64,
    pub floor: Option<f64>,
    pub mean: f64,
}
