//! The values that mark a missing cell.

use super::amount::Amount;
use crate::data::schema::Decimal;

/// Missing in any column, in any case.
const ANYWHERE: [&str; 7] = ["?", "n/a", "#n/a", "<na>", "null", "\\n", "***"];
/// Missing among values, in any case. Among text they may be real: "None" is a kind of garage.
const AMONG_VALUES: [&str; 9] =
    ["na", "n.a.", "nan", "-nan", "nat", "none", "nil", "missing", "$-"];
/// The spellings of those that programs write for a missing cell among text.
const AMONG_TEXT: [&str; 3] = ["NA", "NaN", "nan"];

/// The marks for a missing cell: the usual ones and the user's.
#[derive(Clone, Debug, Default)]
pub struct NaValues {
    texts: Vec<String>,
    numbers: Vec<f64>,
}

impl NaValues {
    /// The usual ones, and `marks`.
    pub fn new<'a>(marks: impl IntoIterator<Item = &'a String>) -> Self {
        let texts: Vec<String> = marks.into_iter().map(|mark| mark.trim().to_owned()).collect();
        let number = |mark: &String| {
            let amount = Amount::split(mark).filter(|amount| !amount.has_unit())?;
            amount.value(Decimal::Point).or_else(|| amount.value(Decimal::Comma))
        };
        // A column of `f32` holds the nearest value to -999.9, not -999.9 itself.
        let precisions = |number: f64| [number, f64::from(number as f32)];
        let numbers = texts.iter().filter_map(number).flat_map(precisions);
        Self { numbers: numbers.filter(|number| number.is_finite()).collect(), texts }
    }

    /// Whether a cell is empty, or one of the user's own marks.
    pub(crate) fn has_own(&self, cell: &str) -> bool {
        cell.is_empty() || self.texts.iter().any(|mark| mark == cell.trim())
    }

    fn has(&self, cell: &str) -> bool {
        self.has_own(cell)
            || is_sheet_error(cell)
            || ANYWHERE.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
    }

    pub(super) fn has_among_text(&self, cell: &str, na_is_code: bool) -> bool {
        self.has(cell) || (AMONG_TEXT.contains(&cell) && !(na_is_code && cell == "NA"))
    }

    pub(crate) fn has_among_values(&self, cell: &str) -> bool {
        // No usual mark has a digit at its end, and most cells do.
        if cell.ends_with(|last: char| last.is_ascii_digit()) {
            return self.has_own(cell);
        }
        self.has(cell)
            || AMONG_VALUES.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
            || cell.chars().all(|letter| matches!(letter, '-' | '–' | '—' | '.' | '*'))
    }

    /// Whether any mark is a number.
    pub(crate) fn has_numbers(&self) -> bool {
        !self.numbers.is_empty()
    }

    /// NaN in place of a marked number, however it was spelt.
    #[inline]
    pub(crate) fn filter(&self, value: f64) -> f64 {
        if self.numbers.contains(&value) { f64::NAN } else { value }
    }
}

/// Such as `#DIV/0!`, `#NAME?` or `#WERT!`, in any language.
fn is_sheet_error(cell: &str) -> bool {
    let name = cell.strip_prefix('#').and_then(|rest| rest.strip_suffix(['!', '?']));
    let is_usual = |name: &str| {
        ["div/0", "value", "ref", "name", "num", "null"]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(name))
    };
    name.is_some_and(|name| {
        is_usual(name)
            || ((3..=12).contains(&name.len())
                && !name.contains(|letter: char| letter.is_lowercase() || letter == ' '))
    })
}
