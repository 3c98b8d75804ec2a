//! How a table is written: what the user says, and what the file shows.

use serde::{Deserialize, Serialize};
use vicini::table::Model;

/// What divides the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Separator {
    /// One ASCII character.
    Byte(u8),
    /// Any run of spaces and tabs.
    Whitespace,
}

/// The mark before a number's fraction. The other one may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// How to read a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    /// 1 February.
    DayFirst,
    /// 2 January.
    MonthFirst,
}

/// What the user says about a table. What is left out is found from the file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `--separator`
    pub separator: Option<Separator>,
    /// `--decimal`
    pub decimal: Option<Decimal>,
    /// `--date-order`
    pub date_order: Option<DateOrder>,
    /// `--header` or `--no-header`
    pub header: Option<bool>,
    /// `--encoding`: a label such as `windows-1252`.
    pub encoding: Option<String>,
    /// `--sheet`: a name, or a position from 1.
    pub sheet: Option<String>,
    /// `--missing`: marks for a missing cell, beside the usual ones.
    pub missing: Vec<String>,
    /// `--text`: columns to read as text, whatever they hold.
    pub text: Vec<String>,
    /// See [`Reader::keep_words_of`](crate::Reader::keep_words_of).
    pub classes: Option<String>,
    /// `--threads`: how many convert the cells of a long text table. 0 means one for each core.
    pub threads: usize,
}

impl Options {
    pub(crate) fn thread_count(&self) -> usize {
        match self.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads => threads,
        }
    }
}

/// How a table turned out to be written. It settles what a table of queries leaves open.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conventions {
    /// `None` for one column, or a file that is not text.
    pub separator: Option<Separator>,
    /// `None` if no number showed it.
    pub decimal: Option<Decimal>,
    /// `None` if no date showed it.
    pub date_order: Option<DateOrder>,
    /// Whether the columns had names.
    pub header: bool,
    /// `None` for a file that is not text.
    pub encoding: Option<String>,
    /// Every column's name in order, used or not.
    pub names: Vec<String>,
    /// The columns of short codes in which `NA` is one more code, not a gap.
    pub na_is_code: Vec<String>,
    /// The user's own marks for a missing cell.
    pub missing: Vec<String>,
}

impl Conventions {
    /// Those of a model's training table, if they were kept.
    pub fn of(model: &Model) -> Option<Self> {
        serde_json::from_str(model.origin()).ok()
    }

    /// Keeps them in the model, and so in its file.
    pub fn keep_in(&self, model: &mut Model) {
        model.set_origin(serde_json::to_string(self).unwrap_or_default());
    }
}
