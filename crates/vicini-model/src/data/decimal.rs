//! Chooses a column's decimal mark where its own cells, such as 1.100, fit both.

use vicini_core::statistics::extent;

use super::cell::{Profile, is_money};
use super::schema::{Decimal, Format, Separator};

/// The training column that a column of queries stands for.
#[derive(Clone, Copy)]
pub(crate) struct Trained<'a> {
    pub format: &'a Format,
    pub values: &'a [f64],
    pub separator: Option<Separator>,
}

impl Trained<'_> {
    /// The sizes of a sample of its values, other than 0.
    pub(super) fn magnitudes(self) -> impl Iterator<Item = f64> {
        let sample = self.values.iter().step_by(self.values.len().div_ceil(4096).max(1));
        sample.map(|value| value.abs()).filter(|&size| size > 0.0)
    }

    /// The two readings are a thousand times apart, so usually only one is near its values.
    fn choose(self, readings: [f64; 2]) -> Option<Decimal> {
        let (least, greatest) = extent(self.magnitudes());
        match readings.map(|value| (least / 10.0..=greatest * 10.0).contains(&value.abs())) {
            [true, false] => Some(Decimal::Point),
            [false, true] => Some(Decimal::Comma),
            _ => None,
        }
    }
}

/// What is known of a column, beyond which marks its cells fit.
pub(super) struct Evidence<'a> {
    pub profile: &'a Profile,
    pub unit: Option<&'a str>,
    /// The marks that the table's other columns prove.
    pub others: &'a [Decimal],
    pub separator: Option<Separator>,
    pub trained: Option<Trained<'a>>,
}

impl Evidence<'_> {
    /// `None` if both readings remain.
    pub fn decimal(&self) -> Option<Decimal> {
        let Self { profile, others, separator, .. } = *self;
        let trained = self.trained.and_then(|trained| match *trained.format {
            Format::Number { decimal, .. } => Some((trained, decimal?)),
            _ => None,
        });
        // A file with another separator came from another program, with habits of its own.
        let is_alike = trained.is_some_and(|(trained, _)| trained.separator == separator);
        let is_semicolon = separator == Some(Separator::Byte(b';'));
        // Programs write plain numbers with points everywhere, but people write prices as is local.
        let is_local = self.unit.is_some_and(|unit| unit != "%");
        match (trained, profile.marks.point) {
            (Some((trained, Decimal::Comma)), Some(readings)) => {
                let is_unopposed =
                    is_alike && separator.is_some() && !others.contains(&Decimal::Point);
                // Programs that write points also write plain CSV, so only another separator is proof.
                let is_proof = is_unopposed && separator != Some(Separator::Byte(b','));
                let chosen = trained.choose(readings).filter(|_| !is_proof);
                return chosen.or(is_unopposed.then_some(Decimal::Comma));
            }
            (Some((trained, mark)), Some(readings)) if is_local => {
                return trained.choose(readings).or(Some(mark));
            }
            _ => {}
        }
        if let Some(chosen) = trained
            .zip(profile.marks.comma)
            .and_then(|((trained, _), readings)| trained.choose(readings))
        {
            return Some(chosen);
        }
        let trained_mark = trained.map(|(_, mark)| mark).filter(|_| is_alike || !is_semicolon);
        match (others, trained_mark) {
            ([Decimal::Comma], Some(Decimal::Point)) if profile.marks.point.is_some() => None,
            (_, None) if self.shows_thousands() => {
                Some(if profile.marks.comma.is_some() { Decimal::Point } else { Decimal::Comma })
            }
            ([] | [Decimal::Point], _) if is_local && profile.marks.point.is_some() => None,
            (&[decimal], _) => Some(decimal),
            // A later cell with a point must not be taken for thousands unseen.
            ([], Some(Decimal::Comma)) if !is_alike && profile.marks.comma.is_none() => None,
            ([], Some(decimal)) => Some(decimal),
            ([], None) if !is_semicolon => Some(Decimal::Point),
            _ => None,
        }
    }

    /// No format writes both 950 and 1.100 as fractions. Nor does a price have three places and
    /// always end in 0, though one for fuel has three places.
    fn shows_thousands(&self) -> bool {
        let Profile { marks, numbers, .. } = self.profile;
        let has_smaller = (100.0..1000.0).contains(&marks.largest_unmarked)
            && marks.least.is_some_and(|least| 10.0 * least < marks.largest_unmarked);
        let are_prices = self.unit.is_some_and(is_money) && marks.round == numbers.ambiguous;
        let has_one_mark = marks.point.is_some() != marks.comma.is_some();
        has_one_mark && ((has_smaller && marks.round > 0) || (are_prices && marks.round >= 3))
    }
}
