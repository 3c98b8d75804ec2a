//! What the cells of one column say about its type and its spelling.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::parse::boolean;
use super::{NaValues, date, number};
use crate::data::frame::Kind;
use crate::data::raw::{RawCell, RawColumn};
use crate::data::schema::{DateOrder, Decimal};

/// What one cell looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellType {
    /// Nothing but spaces.
    Empty,
    /// A mark for a missing cell.
    Missing,
    /// A number, a boolean or a date.
    Value(Kind),
    /// Any other text.
    Word,
}

impl CellType {
    /// That of a cell of text.
    pub fn of(cell: &str, missing: &NaValues) -> Self {
        Profile::default().add_text(cell, 1, missing)
    }
}

/// The cells that one grammar accepts, where it has two ways to read a cell.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Readings {
    /// How many can be read only the first way, and how many only the second.
    only: [usize; 2],
    /// How many can be read both ways, with different values.
    pub ambiguous: usize,
    total: usize,
}

impl Readings {
    /// Whether the cell is ambiguous, or `None` if it cannot be read at all.
    fn add(&mut self, readings: [Option<f64>; 2], times: usize) -> Option<bool> {
        let before = self.ambiguous;
        match readings {
            [None, None] => return None,
            [Some(_), None] => self.only[0] += times,
            [None, Some(_)] => self.only[1] += times,
            [first, second] => self.ambiguous += times * usize::from(first != second),
        }
        self.total += times;
        Some(self.ambiguous > before)
    }

    fn majority<Way: Copy>(&self, ways: [Way; 2]) -> Option<Way> {
        (self.only != [0, 0]).then(|| ways[usize::from(self.only[1] > self.only[0])])
    }
}

/// Counts of the cells of a column, by what they could be.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The type that the column's source gave it.
    pub(crate) declared: Option<Kind>,
    pub(crate) is_labels: bool,
    pub(crate) numbers: Readings,
    pub(crate) dates: Readings,
    /// By their spelling.
    booleans: BTreeMap<String, usize>,
    words: usize,
    /// Words such as "12 kg".
    measures: usize,
    /// Words such as "EU".
    codes: usize,
    first_word: String,
    /// Whether any cell was text, and so had a spelling.
    pub(crate) has_text: bool,
    /// The first ambiguous number whose mark is a point, read as a fraction and as thousands.
    pub(crate) ambiguous_point: Option<[f64; 2]>,
    /// Whether an ambiguous number's mark is a comma.
    pub(crate) has_ambiguous_comma: bool,
    /// How many ambiguous dates have dots between their parts.
    pub(crate) dotted_dates: usize,
    pub(crate) has_percent: bool,
    /// Whether a cell such as 007 would lose something as a number.
    pub has_identifier: bool,
    /// Whether a number is written as anything but a plain integer.
    pub has_non_integer: bool,
}

impl Profile {
    /// Counts the cells of `column`.
    pub fn of(column: &RawColumn<'_>, missing: &NaValues) -> Self {
        let mut profile = Self::default();
        match column {
            RawColumn::Typed(kind, _) => profile.declared = Some(*kind),
            RawColumn::Vectors(_) => profile.declared = Some(Kind::Vector),
            RawColumn::Labels(_) => {
                (profile.declared, profile.is_labels) = (Some(Kind::Text), true)
            }
            RawColumn::Cells(cells) | RawColumn::Categories(cells) => {
                profile.declared = matches!(column, RawColumn::Categories(_)).then_some(Kind::Text);
                // Each distinct text is examined once, since categories and dates repeat.
                let (mut positions, mut texts) = (HashMap::default(), Vec::new());
                for &cell in cells {
                    if let RawCell::Text(text) = cell {
                        let position = *positions.entry(text).or_insert(texts.len());
                        texts.resize(positions.len(), (text, 0));
                        texts[position].1 += 1;
                    }
                    profile.add_value(cell, missing);
                }
                texts
                    .into_iter()
                    .for_each(|(text, times)| _ = profile.add_text(text, times, missing));
            }
        }
        profile
    }

    fn add_value(&mut self, cell: RawCell<'_>, missing: &NaValues) {
        match cell {
            RawCell::Missing | RawCell::Text(_) => {}
            RawCell::Vector(_) => self.declared = Some(Kind::Vector),
            RawCell::Boolean(_) => self.add_boolean("true", 1),
            RawCell::Date(_) => self.dates.total += 1,
            RawCell::Integer(value) => self.add_value(RawCell::Number(value as f64), missing),
            RawCell::Number(value) | RawCell::Percent(value) => {
                let is_percent = matches!(cell, RawCell::Percent(_));
                self.numbers.total += usize::from(!missing.filter(value).is_nan());
                self.has_percent |= is_percent;
                self.has_non_integer |= is_percent || value.fract() != 0.0 || value.abs() >= 1e15;
            }
        }
    }

    /// Counts `cell` so many `times`.
    fn add_text(&mut self, cell: &str, times: usize, missing: &NaValues) -> CellType {
        let cell = cell.trim();
        self.has_text = true;
        if missing.has_among_values(cell) {
            return if cell.is_empty() { CellType::Empty } else { CellType::Missing };
        } else if boolean(cell).is_some() {
            self.add_boolean(cell, times);
            return CellType::Value(Kind::Boolean);
        } else if crate::data::vectors::parse(cell).is_some() {
            self.declared = Some(Kind::Vector);
            return CellType::Value(Kind::Vector);
        } else if cell.bytes().any(|byte| byte.is_ascii_digit()) {
            if self.add_number(cell, times).is_some() {
                return CellType::Value(Kind::Number);
            }
            let ways = [DateOrder::DayFirst, DateOrder::MonthFirst];
            if let Some(is_ambiguous) =
                self.dates.add(ways.map(|way| date::parse(cell, way)), times)
            {
                self.dotted_dates +=
                    times * usize::from(is_ambiguous && !cell.contains(['/', '-']));
                return CellType::Value(Kind::Date);
            }
            let unit = cell.trim_start_matches(|c: char| c.is_ascii_digit() || "+-.,".contains(c));
            self.measures +=
                times * usize::from(unit.len() < cell.len() && !unit.trim().contains(' '));
        }
        let is_code = (2..=5).contains(&cell.len()) && cell.bytes().all(|b| b.is_ascii_uppercase());
        self.codes += times * usize::from(is_code);
        self.words += times;
        if self.words == times {
            self.first_word = cell.into();
        }
        CellType::Word
    }

    fn add_boolean(&mut self, spelling: &str, times: usize) {
        match self.booleans.get_mut(spelling) {
            Some(count) => *count += times,
            None => _ = self.booleans.insert(spelling.into(), times),
        }
    }

    fn add_number(&mut self, cell: &str, times: usize) -> Option<()> {
        let readings = [Decimal::Point, Decimal::Comma].map(|way| number::parse(cell, way));
        if self.numbers.add(readings, times)? {
            match cell.contains('.') {
                true => {
                    _ = self.ambiguous_point.get_or_insert(readings.map(Option::unwrap_or_default))
                }
                false => self.has_ambiguous_comma = true,
            }
        }
        self.has_percent |= cell.contains('%');
        self.has_non_integer |= cell.parse::<i64>().is_err();
        let digits = cell.strip_prefix('+').unwrap_or(cell);
        self.has_identifier |= digits.bytes().all(|byte| byte.is_ascii_digit())
            && (digits.len() > 15 || (digits.len() > 1 && digits.starts_with('0')));
        Some(())
    }

    /// The cells that are not missing.
    fn filled(&self) -> usize {
        self.numbers.total + self.dates.total + self.booleans.values().sum::<usize>() + self.words
    }

    /// The column's type. A few stray cells do not make it text: they are faults, found on parsing.
    pub fn kind(&self) -> Kind {
        let filled = self.filled();
        let nearly_all = |count: usize| filled - count <= count.min((filled / 20).max(3));
        match self.declared {
            Some(kind) => kind,
            None if nearly_all(self.numbers.total) => Kind::Number,
            None if nearly_all(self.dates.total) => Kind::Date,
            None if self.booleans.values().sum::<usize>() == filled => Kind::Boolean,
            None => Kind::Text,
        }
    }

    /// Whether later cells could still change the column's type or the order of its dates.
    pub(crate) fn is_undecided(&self) -> bool {
        self.filled() == 0
            || self.kind() == Kind::Boolean
            || (self.dates.ambiguous > 0 && self.date_order().is_none())
    }

    /// Whether every cell that is not missing is of this type, and there is such a cell.
    pub fn is_all(&self, kind: Kind) -> bool {
        let count = if kind == Kind::Date { self.dates.total } else { self.numbers.total };
        count > 0 && count == self.filled()
    }

    /// Whether some cell can be read in two ways.
    pub fn is_ambiguous(&self) -> bool {
        self.numbers.ambiguous + self.dates.ambiguous > 0
    }

    pub(crate) fn is_all_codes(&self) -> bool {
        self.codes > 0 && self.codes == self.words
    }

    /// The commonest spellings of no and yes, unless the column also says true or false.
    pub(crate) fn boolean_words(&self) -> Option<[String; 2]> {
        let commonest = |word: &str| {
            let spellings = self.booleans.iter().filter(|(own, _)| own.eq_ignore_ascii_case(word));
            spellings.rev().max_by_key(|&(_, count)| count).map_or(word, |(own, _)| own).to_owned()
        };
        let is_yes_or_no = |spelling: &String| spelling.len() < "true".len();
        self.booleans.keys().all(is_yes_or_no).then(|| ["no", "yes"].map(commonest))
    }

    pub(crate) fn decimal(&self) -> Option<Decimal> {
        self.numbers.majority([Decimal::Point, Decimal::Comma])
    }

    pub(crate) fn date_order(&self) -> Option<DateOrder> {
        self.dates.majority([DateOrder::DayFirst, DateOrder::MonthFirst])
    }

    /// A word that made a column text although many of its cells look like numbers or dates.
    pub(crate) fn word_among_values(&self) -> Option<&str> {
        let values = self.numbers.total + self.dates.total;
        let looks_like_values =
            4 * values >= self.filled() || 4 * (values + self.measures) >= 3 * self.filled();
        let is_mixed = self.declared.is_none() && self.kind() == Kind::Text && self.words > 0;
        (is_mixed && looks_like_values).then_some(&self.first_word)
    }
}
