//! What the cells of one column say about its kind and its spelling.

use vicini::Kind;

use super::reading::boolean;
use super::{Marks, date, number};
use crate::note::Note;
use crate::options::{DateOrder, Decimal};

/// What one cell looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Empty,
    Gap,
    Value(Kind),
    Word,
}

impl Class {
    pub fn of(cell: &str, marks: &Marks) -> Self {
        Survey::default().add(cell, marks)
    }
}

/// How many cells can be read only the first way, only the second, and both with different values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Votes {
    pub only: [usize; 2],
    pub ambiguous: usize,
    total: usize,
}

impl Votes {
    /// Whether the cell can be read at all.
    fn add(&mut self, readings: [Option<f64>; 2]) -> bool {
        match readings {
            [None, None] => return false,
            [Some(_), None] => self.only[0] += 1,
            [None, Some(_)] => self.only[1] += 1,
            [first, second] => self.ambiguous += usize::from(first != second),
        }
        self.total += 1;
        true
    }

    fn winner<Way: Copy>(&self, ways: [Way; 2]) -> Option<Way> {
        (self.only != [0, 0]).then(|| ways[usize::from(self.only[1] > self.only[0])])
    }
}

#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub numbers: Votes,
    pub dates: Votes,
    booleans: usize,
    words: usize,
    /// Words such as "12 kg".
    measures: usize,
    /// Words such as "EU".
    codes: usize,
    first_word: String,
    /// The ambiguous numbers whose mark is a point.
    pub ambiguous_points: usize,
    /// The ambiguous dates that have dots between their parts.
    pub dotted_dates: usize,
    /// Whether the file stores fractions here as numbers, whose text then has a point.
    pub stores_fractions: bool,
    has_percent: bool,
    /// Whether a cell such as 007 would lose something as a number.
    pub has_identifier: bool,
    pub has_non_integer: bool,
    pub has_yes_or_no: bool,
    has_true_or_false: bool,
}

impl Survey {
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, marks: &Marks) -> Self {
        let mut survey = Self::default();
        cells.for_each(|cell| _ = survey.add(cell, marks));
        survey
    }

    fn add(&mut self, cell: &str, marks: &Marks) -> Class {
        let cell = cell.trim();
        if marks.is_gap_among_values(cell) {
            return if cell.is_empty() { Class::Empty } else { Class::Gap };
        }
        if boolean(cell).is_some() {
            self.booleans += 1;
            self.has_yes_or_no |= cell.len() < "true".len();
            self.has_true_or_false |= cell.len() >= "true".len();
            return Class::Value(Kind::Boolean);
        }
        if cell.bytes().any(|byte| byte.is_ascii_digit()) {
            if self.add_number(cell) {
                return Class::Value(Kind::Number);
            }
            if self.add_date(cell) {
                return Class::Value(Kind::Date);
            }
            let unit = cell.trim_start_matches(|c: char| c.is_ascii_digit() || "+-.,".contains(c));
            self.measures += usize::from(unit.len() < cell.len() && !unit.trim().contains(' '));
        }
        let is_code = (2..=5).contains(&cell.len()) && cell.bytes().all(|b| b.is_ascii_uppercase());
        self.codes += usize::from(is_code);
        self.words += 1;
        if self.words == 1 {
            self.first_word = cell.into();
        }
        Class::Word
    }

    fn add_number(&mut self, cell: &str) -> bool {
        let before = self.numbers.ambiguous;
        if !self.numbers.add([Decimal::Point, Decimal::Comma].map(|way| number::parse(cell, way))) {
            return false;
        }
        self.ambiguous_points += usize::from(self.numbers.ambiguous > before && cell.contains('.'));
        self.has_percent |= cell.ends_with('%');
        self.has_non_integer |= cell.parse::<i64>().is_err();
        let digits = cell.strip_prefix('+').unwrap_or(cell);
        self.has_identifier |= digits.bytes().all(|byte| byte.is_ascii_digit())
            && (digits.len() > 15 || (digits.len() > 1 && digits.starts_with('0')));
        true
    }

    fn add_date(&mut self, cell: &str) -> bool {
        let before = self.dates.ambiguous;
        let ways = [DateOrder::DayFirst, DateOrder::MonthFirst];
        let is_date = self.dates.add(ways.map(|way| date::parse(cell, way)));
        self.dotted_dates +=
            usize::from(self.dates.ambiguous > before && !cell.contains(['/', '-']));
        is_date
    }

    /// The cells that are not gaps.
    pub fn filled(&self) -> usize {
        self.numbers.total + self.dates.total + self.booleans + self.words
    }

    /// A few strays do not make a column text: they are faults, found when it is read.
    pub fn kind(&self) -> Kind {
        let filled = self.filled();
        let nearly_all = |count: usize| filled - count <= count.min((filled / 20).max(3));
        if nearly_all(self.numbers.total) {
            Kind::Number
        } else if nearly_all(self.dates.total) {
            Kind::Date
        } else if self.booleans == filled {
            Kind::Boolean
        } else {
            Kind::Text
        }
    }

    pub fn is_all_numbers(&self) -> bool {
        self.filled() > 0 && self.numbers.total == self.filled()
    }

    pub fn is_all_plain_dates(&self) -> bool {
        self.dates.total == self.filled() && self.dates.ambiguous == 0
    }

    pub fn is_only_yes_or_no(&self) -> bool {
        self.has_yes_or_no && !self.has_true_or_false
    }

    pub fn is_all_codes(&self) -> bool {
        self.codes > 0 && self.codes == self.words
    }

    pub fn decimal(&self) -> Option<Decimal> {
        self.numbers.winner([Decimal::Point, Decimal::Comma])
    }

    pub fn date_order(&self) -> Option<DateOrder> {
        self.dates.winner([DateOrder::DayFirst, DateOrder::MonthFirst])
    }

    pub fn note_percent(&self, column: &str, notes: &mut Vec<Note>) {
        if self.has_percent {
            notes.push(Note::Percent { column: column.into() });
        }
    }

    /// Says so when a column with too many words to be numbers or dates still looks like them.
    pub fn note_mixture(&self, column: &str, notes: &mut Vec<Note>) {
        let values = self.numbers.total + self.dates.total;
        let looks_like_values =
            4 * values >= self.filled() || 4 * (values + self.measures) >= 3 * self.filled();
        if self.kind() == Kind::Text && self.words > 0 && looks_like_values {
            notes.push(Note::ReadAsText { column: column.into(), cell: self.first_word.clone() });
        }
    }
}
