//! Why a column would be of no use as an input.

use super::frame::{Cells, Column, Texts};
use super::ids::Id;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    Id(Id),
    FreeText,
    Constant,
    Empty,
    NotAPlace,
}

impl Reason {
    /// For the one of `columns` at this position.
    pub fn for_leaving_out(columns: &[Column], at: usize, target: usize) -> Option<Self> {
        if let Some(id) = Id::of(columns, at, target) {
            return Some(Self::Id(id));
        }
        match &columns[at].cells {
            Cells::Text(texts) => Self::for_text(texts),
            Cells::Vector(vectors) => {
                let mut present = (0..vectors.len()).filter_map(|row| vectors.get(row));
                let Some(first) = present.next() else { return Some(Self::Empty) };
                present.all(|vector| vector == first).then_some(Self::Constant)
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
            Self::Id(id) => id.words(),
            Self::FreeText => "free text, which seldom repeats",
            Self::Constant => "the same in every row",
            Self::Empty => "empty",
            Self::NotAPlace => "by default, haversine distance uses only latitude and longitude",
        }
    }
}
