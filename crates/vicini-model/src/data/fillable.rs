//! Which columns of a table can be filled in from other rows.

use super::frame::{Cells, Column, Kind};
use super::ids::{Id, is_named_id};
use super::unused::Reason;

/// What a column is to an imputer.
pub(crate) struct Fillable {
    /// Whether it names the rows.
    pub is_id: bool,
    /// Whether its values have no order, as those of a text or of a shop's number have none.
    pub is_category: bool,
    /// Why no other row's cell would suit it.
    pub objection: Option<&'static str>,
    /// Whether the user can overrule that.
    pub is_possible: bool,
}

impl Fillable {
    /// For the one of `columns` at this position.
    pub fn of(columns: &[Column], at: usize) -> Self {
        let Column { name, cells } = &columns[at];
        let (reason, kind) = (Reason::for_leaving_out(columns, at, at), cells.kind());
        let is_whole = |values: &[f64]| !values.iter().any(|value| value.fract().abs() > 0.0);
        let is_code =
            matches!(cells, Cells::Number(values) if is_named_id(name) && is_whole(values));
        let objection = match reason {
            _ if kind == Kind::Vector => Some("a vector"),
            None | Some(Reason::Constant) => None,
            // Numbers that merely never repeat may well be measurements.
            Some(Reason::Id(Id::RunningCount | Id::Serial)) if kind == Kind::Number => None,
            Some(reason) => Some(reason.words()),
        };
        Self {
            is_id: matches!(reason, Some(Reason::Id(_))),
            is_category: kind == Kind::Text || is_code,
            objection,
            is_possible: kind != Kind::Vector && reason != Some(Reason::Empty),
        }
    }
}
