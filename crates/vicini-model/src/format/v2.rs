//! The header of format version 2, and the migration to it. It has version 1's settings and roles,
//! and a typed schema in place of that version's `origin`.

use serde::{Deserialize, Serialize};

use super::v1::{self, Roles, Separator};
use super::v2_trend::Trend;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub rows: usize,
    pub next_id: u64,
    pub columns: Vec<Column>,
    pub roles: Roles,
    pub source: Source,
    /// `None` for a file that was migrated from version 1.
    pub options: Option<Options>,
    pub settings: Settings,
    /// Those for queries dated after all the rows.
    pub later: Option<Settings>,
    /// Those for queries of a new entity.
    pub newcomers: Option<Settings>,
    /// The columns of all the targets, if the rows have several.
    #[serde(default)]
    pub targets: Vec<usize>,
    /// For each target after the first.
    #[serde(default)]
    pub other_targets: Vec<OtherTarget>,
    pub entities: Vec<Vec<usize>>,
    pub horizon: Option<f64>,
    #[serde(default)]
    pub filters: Vec<Filter>,
    pub class_weights: Option<ClassWeights>,
    pub nearest_wins_tied_votes: bool,
    pub notes: Vec<Note>,
}

/// Its fields are as in the header.
#[derive(Serialize, Deserialize)]
pub struct OtherTarget {
    pub settings: Settings,
    pub later: Option<Settings>,
    pub newcomers: Option<Settings>,
}

#[derive(Serialize, Deserialize)]
pub struct Settings {
    #[serde(flatten)]
    pub first: v1::Settings,
    pub exact_match_decides: bool,
    /// Set for a tuned classifier.
    pub tempering: Option<Tempering>,
    pub trend: Option<Trend>,
}

/// Columns are given by their positions.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    Same(usize),
    Different(usize),
    Before(usize),
    Within(usize, f64),
    WithinKm([usize; 2], f64),
}

#[derive(Serialize, Deserialize)]
pub struct Tempering {
    pub shrinkage: f64,
    pub power: f64,
}

#[derive(Serialize, Deserialize)]
pub struct ClassWeights {
    pub balanced: bool,
    /// Cells of the target column, rising, with their weights.
    pub weights: Vec<(f64, f64)>,
}

/// The fields after `levels` say how its cells were spelt, and each suits one kind.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Column {
    pub name: String,
    pub kind: String,
    pub levels: Vec<String>,
    pub decimal: Option<String>,
    pub unit: Option<String>,
    pub has_multipliers: bool,
    pub percent: bool,
    pub strays: Option<String>,
    /// Set for times of day and durations.
    pub minutes_first: Option<bool>,
    pub words: Option<[String; 2]>,
    pub date_order: Option<String>,
    pub na_is_code: bool,
    pub verbatim: bool,
    /// Set for ordered categories.
    pub order: Option<Vec<String>>,
    /// Set for codes such as postal codes.
    pub digits: Option<usize>,
    /// Set for vectors.
    pub vectors: Option<Vectors>,
}

/// How a column's vectors are stored.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Vectors {
    pub width: usize,
    pub precision: Precision,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    F32,
    F64,
}

impl Column {
    /// The bytes of one cell, or `None` if there are too many to count.
    pub fn cell_bytes(&self) -> Option<u64> {
        match self.vectors {
            Some(Vectors { width, precision: Precision::F32 }) => (width as u64).checked_mul(4),
            Some(Vectors { width, precision: Precision::F64 }) => (width as u64).checked_mul(8),
            None => Some(8),
        }
    }
}

/// What the user asked for. A choice that was left open is `None`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub target: String,
    pub other_targets: Vec<String>,
    pub task: Option<String>,
    pub features: Option<Vec<String>>,
    pub ignore: Vec<String>,
    pub column_weights: Vec<(String, f64)>,
    pub keep: Vec<String>,
    pub order: Vec<(String, Vec<String>)>,
    pub id: Option<String>,
    pub row_weights: Option<String>,
    pub class_weights: Option<AskedWeights>,
    pub group: Option<String>,
    pub time: Option<String>,
    pub horizon: Option<Length>,
    pub same: Vec<String>,
    pub different: Vec<String>,
    pub before: Option<String>,
    pub within: Vec<(String, Length)>,
    pub within_km: Option<f64>,
    pub k: Option<usize>,
    pub comparables: Option<usize>,
    pub weights: Option<String>,
    pub metric: Option<String>,
    pub scale: Option<String>,
    pub aggregate: Option<String>,
    pub ties: Option<String>,
    pub allow_negative: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AskedWeights {
    Balanced,
    Given(Vec<(String, f64)>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Length {
    Seconds(f64),
    Number(f64),
}

/// The training table as a whole.
#[derive(Serialize, Deserialize)]
pub struct Source {
    pub names: Vec<String>,
    pub missing: Vec<String>,
    pub separator: Option<Separator>,
    pub encoding: Option<String>,
    pub header: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Note {
    pub text: String,
    pub hints: Vec<Hint>,
}

#[derive(Serialize, Deserialize)]
pub struct Hint {
    pub purpose: String,
    pub setting: String,
    pub value: Option<String>,
}

impl From<v1::Header> for Header {
    fn from(v1::Header { rows, table, settings, notes }: v1::Header) -> Self {
        let origin: v1::Origin = serde_json::from_str(&table.origin).unwrap_or_default();
        let v1::Origin {
            separator,
            decimal,
            date_order,
            header,
            encoding,
            mut names,
            na_is_code,
            missing,
        } = origin;
        if names.is_empty() {
            names = table.columns.iter().map(|column| column.name.clone()).collect();
        }
        let date_order = date_order.map(|order| if order == "DayFirst" { "dmy" } else { "mdy" });
        let column = |v1::Column { name, kind, levels }| Column {
            decimal: decimal.as_ref().map(|mark| mark.to_lowercase()),
            // Version 1 read 12% as 12 from text, but as 0.12 from a workbook.
            percent: encoding.is_some(),
            date_order: date_order.map(str::to_owned),
            na_is_code: na_is_code.contains(&name),
            name,
            kind,
            levels,
            ..Column::default()
        };
        let columns = table.columns.into_iter().map(column).collect();
        let hint = |setting| Hint { purpose: "to overrule this".into(), setting, value: None };
        let note = |v1::Note { text, option }| Note {
            text,
            hints: option.into_iter().map(hint).collect(),
        };
        let source = Source { names, missing, separator, encoding, header: header != Some(false) };
        let notes = notes.into_iter().map(note).collect();
        let nearest_wins_tied_votes = settings.ties == "share";
        Self {
            nearest_wins_tied_votes,
            rows,
            next_id: table.next_id,
            columns,
            roles: table.roles,
            source,
            options: None,
            settings: Settings {
                first: settings,
                exact_match_decides: false,
                tempering: None,
                trend: None,
            },
            later: None,
            newcomers: None,
            targets: Vec::new(),
            other_targets: Vec::new(),
            entities: Vec::new(),
            horizon: None,
            filters: Vec::new(),
            class_weights: None,
            notes,
        }
    }
}
