//! Why a column would be of no use as an input.

use super::frame::{Cells, Column, Texts};
use super::names::words;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    NamedId,
    RunningCount,
    FreeText,
    Constant,
    Empty,
    NotAPlace,
}

impl Reason {
    /// No rule depends on the order of the rows.
    pub fn for_leaving_out(Column { name, cells }: &Column) -> Option<Self> {
        let words = words(name);
        let first_or_last = |wanted: &[&str]| {
            [words.first(), words.last()]
                .into_iter()
                .flatten()
                .any(|word| wanted.contains(&word.as_str()))
        };
        let bare =
            ["index", "row", "rowid", "rownames", "row names", "row number", "no", "unnamed 0"];
        if first_or_last(&["id", "uuid", "guid"]) || bare.contains(&words.join(" ").as_str()) {
            return Some(Self::NamedId);
        }
        match cells {
            Cells::Text(texts) => Self::for_text(texts),
            Cells::Vector(vectors) => (vectors.width() == 0).then_some(Self::Empty),
            Cells::Number(values) if is_running_count(values) && !first_or_last(&["year"]) => {
                Some(Self::RunningCount)
            }
            Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values) => {
                let mut present = values.iter().filter(|value| !value.is_nan());
                let Some(first) = present.next() else { return Some(Self::Empty) };
                present.all(|value| value == first).then_some(Self::Constant)
            }
        }
    }

    fn for_text(texts: &Texts) -> Option<Self> {
        let present = texts.codes().iter().filter(|&&code| code != Texts::MISSING).count();
        let levels = texts.levels().len();
        let words: usize =
            texts.levels().iter().map(|level| level.split_whitespace().count()).sum();
        // Sentences repeat less than names do, so fewer distinct ones give them away.
        let (fewest, distinct_share) = if words >= 4 * levels { (3, 0.5) } else { (10, 0.9) };
        match levels {
            0 => Some(Self::Empty),
            1 if present == texts.codes().len() => Some(Self::Constant),
            _ => (levels >= fewest && levels as f64 > distinct_share * present as f64)
                .then_some(Self::FreeText),
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::NamedId => "named like an id",
            Self::RunningCount => "a running count, like an id",
            Self::FreeText => "free text, which seldom repeats",
            Self::Constant => "the same in every row",
            Self::Empty => "empty",
            Self::NotAPlace => "haversine distance uses only latitude and longitude",
        }
    }
}

/// Whether the values are consecutive whole numbers, in any order, and at least 50 of them.
fn is_running_count(values: &[f64]) -> bool {
    if values.len() < 50 || values.iter().any(|value| value.fract() != 0.0) {
        return false;
    }
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let mut seen = vec![false; values.len()];
    values.iter().all(|value| {
        seen.get_mut((value - least) as usize).is_some_and(|seen| !std::mem::replace(seen, true))
    })
}
