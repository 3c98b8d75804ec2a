//! What the cells of one column say about its type and its spelling.

use std::collections::BTreeMap;

use foldhash::HashMap;
use vicini_core::statistics::extent;

use super::amount::{Amount, is_symbol};
use super::codes::Digits;
use super::date::Date;
use super::duration::{self, Clock};
use super::parse::boolean;
use super::text::with_ascii_digits;
use super::units::{UnitCells, Units};
use super::{NaValues, number};
use crate::data::frame::Kind;
use crate::data::raw::{RawCell, RawColumn};
use crate::data::schema::{DateOrder, Decimal};
use crate::data::vectors;

/// A column with no more distinct cells than this serves well as categories.
const FEW_LEVELS: usize = 12;

/// What one cell looks like, with no column to judge it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellType {
    /// Nothing but spaces.
    Empty,
    /// A mark for a missing cell.
    Missing,
    /// A number, a boolean, a date or a vector.
    Value(Kind),
    /// Any other text. That includes `8GB`, `06:00` and `2020 sales`, which could be names.
    Word,
}

impl CellType {
    /// That of a cell of text.
    pub fn of(cell: &str, missing: &NaValues) -> Self {
        let cell = cell.trim();
        let is_number = |amount: Amount<'_>| {
            let is_plain =
                if amount.has_unit() { is_symbol(&amount.unit()) } else { amount.power == 0 };
            is_plain && Decimal::ALL.iter().any(|&way| amount.value(way).is_some())
        };
        let is_date = |date: Date| DateOrder::ALL[..2].iter().any(|&way| date.value(way).is_some());
        Self::Value(match cell {
            "" => return Self::Empty,
            _ if missing.has_among_values(cell) => return Self::Missing,
            _ if boolean(cell).is_some() => Kind::Boolean,
            _ if !cell.bytes().any(|byte| byte.is_ascii_digit()) => return Self::Word,
            _ if Amount::split(cell).is_some_and(is_number) => Kind::Number,
            _ if Date::split(cell).is_some_and(is_date) => Kind::Date,
            _ if vectors::parse(cell).is_some() => Kind::Vector,
            _ => return Self::Word,
        })
    }
}

/// How a column's cells are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grammar {
    Number,
    Date,
    Duration,
    Boolean,
    Vector,
    /// Digits that are categories, and the length to pad them to.
    Code(usize),
    Text,
}

/// The cells that one grammar accepts, where it has two ways to read a cell.
#[derive(Clone, Debug, Default)]
pub(crate) struct Readings {
    /// How many can be read only the first way, and how many only the second.
    only: [usize; 2],
    /// How many can be read both ways, with different values.
    pub ambiguous: usize,
    total: usize,
    /// The first of those, or else the first of all.
    pub example: String,
}

impl Readings {
    /// Whether the cell is ambiguous, or `None` if it cannot be read at all.
    fn add(&mut self, cell: &str, readings: [Option<f64>; 2], times: usize) -> Option<bool> {
        let before = self.ambiguous;
        match readings {
            [None, None] => return None,
            [Some(_), None] => self.only[0] += times,
            [None, Some(_)] => self.only[1] += times,
            [first, second] => self.ambiguous += times * usize::from(first != second),
        }
        if self.example.is_empty() || (before == 0 && self.ambiguous > 0) {
            self.example = cell.into();
        }
        self.total += times;
        Some(self.ambiguous > before)
    }

    fn majority<Way: Copy>(&self, ways: &[Way]) -> Option<Way> {
        (self.only != [0, 0]).then(|| ways[usize::from(self.only[1] > self.only[0])])
    }
}

/// The numbers such as 1.100 and 1,100, whose mark could start a fraction or group thousands.
#[derive(Clone, Debug, Default)]
pub(crate) struct Marks {
    /// The first whose mark is a point, read as a fraction and as thousands.
    pub point: Option<[f64; 2]>,
    /// The first whose mark is a comma, read as thousands and as a fraction.
    pub comma: Option<[f64; 2]>,
    /// How many end in 0, and the least of them all as a fraction.
    pub round: usize,
    pub least: Option<f64>,
    /// The largest number that has no mark.
    pub largest_unmarked: f64,
}

/// Counts of the cells of a column, by what they could be.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The type that the column's source gave it.
    pub(crate) declared: Option<Kind>,
    pub(crate) is_labels: bool,
    /// Whether any cell was text, and so had a spelling.
    pub(crate) has_text: bool,
    /// The cells that are not missing, and the distinct texts among them.
    pub(crate) filled: usize,
    distinct: usize,

    pub(crate) numbers: Readings,
    pub(crate) marks: Marks,
    pub(crate) units: Units,
    pub(crate) digits: Digits,
    /// Whether a cell such as 007 would lose something as a number.
    pub has_identifier: bool,
    /// Whether a number is written as anything but a plain integer.
    pub has_non_integer: bool,

    pub(crate) dates: Readings,
    /// How many ambiguous dates have dots between their parts.
    pub(crate) dotted_dates: usize,
    /// How many could be versions, as 2.2.11 could, and the first such as May-24.
    pub(crate) versions: usize,
    pub(crate) month_and_year: Option<String>,
    /// Whether a date such as 05.2024 is written as no number would be.
    has_padded_date: bool,
    /// The first and the last parts of the dates such as 24-09-02, that could start with their year.
    year_first: Vec<[u32; 2]>,

    pub(crate) durations: Readings,
    /// The greatest first part of the times that have two parts, and of those with three.
    longest_clocks: [Option<f64>; 2],
    has_lap_time: bool,
    /// How many are like 6m, which alone may be metres, and whether one is like 2y, beside which that
    /// may be months.
    lone_m: usize,
    has_years: bool,

    /// By their spelling.
    booleans: BTreeMap<String, usize>,
    /// By their length.
    vectors: BTreeMap<usize, usize>,
    /// The cells that no grammar reads: how many, how many are like "EU", and the first.
    words: usize,
    short_codes: usize,
    pub(crate) first_word: Option<String>,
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
                profile.has_text = !texts.is_empty();
                for (text, times) in texts {
                    if !missing.has_among_values(text.trim()) {
                        profile.add_text(&with_ascii_digits(text.trim()), times);
                    }
                }
            }
        }
        profile
    }

    fn add_value(&mut self, cell: RawCell<'_>, missing: &NaValues) {
        match cell {
            RawCell::Missing | RawCell::Text(_) => return,
            RawCell::Integer(value) if value.unsigned_abs() > 1 << 53 => {
                return self.add_text(&cell.text(), 1);
            }
            RawCell::Integer(value) => {
                return self.add_value(RawCell::Number(value as f64), missing);
            }
            RawCell::Number(value) | RawCell::Percent(value) if missing.filter(value).is_nan() => {
                return;
            }
            RawCell::Number(value) | RawCell::Percent(value) => {
                let suffix = if cell == RawCell::Number(value) { "" } else { "%" };
                self.units.add("12%", &Amount::in_unit(suffix), value, 1);
                self.digits.add_number(value);
                self.has_non_integer |=
                    suffix == "%" || value.fract() != 0.0 || value.abs() >= 1e15;
            }
            RawCell::Boolean(_) => self.add_boolean("true", 1),
            RawCell::Date(_) => self.dates.total += 1,
            RawCell::Vector(vector) => *self.vectors.entry(vector_len(vector)).or_default() += 1,
        }
        self.filled += 1;
    }

    /// Counts so many `times` a trimmed cell that is not missing, for each grammar that reads it.
    fn add_text(&mut self, cell: &str, times: usize) {
        (self.filled, self.distinct) = (self.filled + times, self.distinct + 1);
        if cell.bytes().any(|byte| byte.is_ascii_digit()) {
            let is_number = self.add_number(cell, times).is_some();
            // A plain number is nothing else, unless it is 0 or like 05.2024.
            if is_number
                && cell != "0"
                && (cell.len() != 7 || cell.as_bytes()[2] != b'.')
                && number::plain(cell).is_some()
            {
                return;
            }
            let others = [Self::add_date, Self::add_duration, Self::add_vector]
                .map(|add| add(self, cell, times));
            if is_number || others.iter().any(Option::is_some) {
                return;
            }
        } else if boolean(cell).is_some() {
            return self.add_boolean(cell, times);
        }
        let is_code = (2..=5).contains(&cell.len()) && cell.bytes().all(|b| b.is_ascii_uppercase());
        self.short_codes += times * usize::from(is_code);
        self.words += times;
        self.first_word.get_or_insert_with(|| cell.into());
    }

    fn add_boolean(&mut self, spelling: &str, times: usize) {
        match self.booleans.get_mut(spelling) {
            Some(count) => *count += times,
            None => _ = self.booleans.insert(spelling.into(), times),
        }
    }

    fn add_number(&mut self, cell: &str, times: usize) -> Option<()> {
        let amount = Amount::split(cell)?;
        let readings = [Decimal::Point, Decimal::Comma].map(|way| amount.value(way));
        let (is_ambiguous, value) =
            (self.numbers.add(cell, readings, times)?, readings[0].or(readings[1])?);
        let (marks, is_whole) =
            (&mut self.marks, amount.digits.bytes().all(|byte| byte.is_ascii_digit()));
        if let (true, [Some(point), Some(comma)]) = (is_ambiguous, readings) {
            match amount.digits.contains('.') {
                true => _ = marks.point.get_or_insert([point, comma]),
                false => _ = marks.comma.get_or_insert([point, comma]),
            }
            marks.round += times * usize::from(amount.digits.ends_with('0'));
            marks.least = Some(point.abs().min(comma.abs()).min(marks.least.unwrap_or(f64::MAX)));
        } else if is_whole {
            marks.largest_unmarked = marks.largest_unmarked.max(value);
        }
        self.units.add(cell, &amount, value, times);
        self.has_non_integer |= cell.parse::<i64>().is_err();
        // A hash may be negative.
        if is_whole && (cell.trim_start_matches('+') == amount.digits || value < -9e15) {
            self.digits.add(amount.digits, value.abs(), times);
            self.has_identifier |=
                cell.len() > 15 || (amount.digits.len() > 1 && amount.digits.starts_with('0'));
        } else if !amount.has_unit() {
            self.digits.add_other();
        }
        Some(())
    }

    fn add_date(&mut self, cell: &str, times: usize) -> Option<()> {
        let date = Date::split(cell)?;
        let readings = [DateOrder::DayFirst, DateOrder::MonthFirst].map(|way| date.value(way));
        let is_dotted = !cell.contains(['/', '-']);
        self.dotted_dates +=
            times * usize::from(self.dates.add(cell, readings, times)? && is_dotted);
        let is_padded = cell.starts_with('0') || cell.contains(".0");
        self.has_padded_date |= cell.starts_with('0');
        self.versions += times
            * usize::from(date.shape == "nnn" && is_dotted && !is_padded && !cell.contains(':'));
        if date.shape == "nnn" && date.value(DateOrder::YearFirst).is_some() {
            self.year_first.extend(std::iter::repeat_n([date.values[0], date.values[2]], times));
        }
        if date.shape == "Mn" && self.month_and_year.is_none() {
            self.month_and_year = Some(cell.into());
        }
        Some(())
    }

    fn add_duration(&mut self, cell: &str, times: usize) -> Option<()> {
        self.durations.add(cell, [duration::parse(cell, false), None], times)?;
        let unit = cell.trim_start_matches(|letter: char| !letter.is_alphabetic());
        self.lone_m += times * usize::from(unit.eq_ignore_ascii_case("m"));
        self.has_years |= unit.starts_with(['y', 'Y']);
        if let Some((clock, "")) = Clock::split(cell).filter(|_| !cell.ends_with(['m', 'M', '.'])) {
            // An hour of 06 is a time of day, and counts as the greatest.
            let first =
                if clock.third.is_some() && cell.starts_with('0') { 23.0 } else { clock.first };
            let longest = &mut self.longest_clocks[usize::from(clock.third.is_some())];
            *longest = Some(first.max(longest.unwrap_or(0.0)));
            self.has_lap_time |= clock.has_fraction();
        }
        Some(())
    }

    fn add_vector(&mut self, cell: &str, times: usize) -> Option<()> {
        *self.vectors.entry(vectors::parse(cell)?.len()).or_default() += times;
        Some(())
    }

    /// How many cells may be strays in a column that is still of one type.
    fn most_strays(&self) -> usize {
        (self.filled / 20).max(3)
    }

    /// The unit of its numbers, and how many cells they are. `is_forced` if the user asked for numbers.
    pub(crate) fn unit(&self, is_forced: bool) -> (Option<&UnitCells>, usize) {
        self.units.shared(self.most_strays(), is_forced)
    }

    /// The grammar that reads the most cells. A few strays do not make a column text: they are
    /// faults, found on parsing.
    pub(crate) fn grammar(&self) -> Grammar {
        let (filled, (unit, numbers)) = (self.filled, self.unit(false));
        let (dates, durations) = (self.dates.total, self.durations.total);
        let nearly_all = |count: usize| filled - count <= count.min(self.most_strays());
        // Cells such as "1 stop" or "3 days" beside a word are often meant as categories.
        let is_levels = self.distinct <= FEW_LEVELS && filled >= 3 * self.distinct;
        let nearly_all_worded = |count: usize| {
            count == filled || (nearly_all(count) && 8 * (filled - count) <= filled && !is_levels)
        };
        let is_worded = unit.is_some_and(|cells| !is_symbol(&cells.unit));
        match self.declared {
            Some(Kind::Number) => return Grammar::Number,
            Some(Kind::Date) => return Grammar::Date,
            Some(Kind::Boolean) => return Grammar::Boolean,
            Some(Kind::Vector) => return Grammar::Vector,
            Some(Kind::Text) => return Grammar::Text,
            None => {}
        }
        match self.digits.code_length(self.distinct <= FEW_LEVELS) {
            Some(length) if 2 * numbers > filled => Grammar::Code(length),
            // 05.2024 is no fraction, and "May 2024" is not the unit of 16 May 2024.
            _ if dates > 0 && dates == filled && (self.has_padded_date || is_worded) => {
                Grammar::Date
            }
            _ if numbers >= durations
                && (numbers > dates || !is_worded)
                && nearly_all(numbers)
                && (!is_worded || nearly_all_worded(numbers)) =>
            {
                Grammar::Number
            }
            _ if dates == filled || (nearly_all(dates) && self.versions < dates) => Grammar::Date,
            _ if nearly_all_worded(durations)
                && (self.lone_m == 0 || (self.lone_m < durations && !self.has_years)) =>
            {
                Grammar::Duration
            }
            _ if self.booleans.values().sum::<usize>() == filled => Grammar::Boolean,
            _ if matches!(self.vectors.first_key_value(), Some((2.., &count)) if count == filled) => {
                Grammar::Vector
            }
            _ => Grammar::Text,
        }
    }

    /// Whether later cells could still change the column's type or its spelling.
    pub(crate) fn is_undecided(&self) -> bool {
        let is_unmarked = self.numbers.ambiguous == 0 && self.decimal().is_none();
        match self.grammar() {
            Grammar::Number => self.filled == 0 || (is_unmarked && self.unit(false).0.is_some()),
            Grammar::Date => self.dates.ambiguous > 0 && self.date_order().is_none(),
            Grammar::Boolean | Grammar::Duration => true,
            _ => false,
        }
    }

    /// Whether every cell that is not missing is of this type, and there is such a cell.
    pub fn is_all(&self, kind: Kind) -> bool {
        let count = if kind == Kind::Date { self.dates.total } else { self.unit(false).1 };
        count > 0 && count == self.filled
    }

    /// Whether its numbers have multipliers, or a unit that is more than a symbol.
    pub fn has_words(&self) -> bool {
        self.units.multiplied().is_some()
            || self.unit(false).0.is_some_and(|cells| !is_symbol(&cells.unit))
    }

    /// Whether some cell can be read in two ways.
    pub fn is_ambiguous(&self) -> bool {
        self.numbers.ambiguous + self.dates.ambiguous > 0
    }

    /// Whether more cells are times or durations than are numbers in one unit.
    pub(crate) fn is_mostly_durations(&self) -> bool {
        self.durations.total > self.unit(true).1
    }

    /// Whether 59:30 is in minutes and seconds, as it is beside 1:02:03 or 1:23.5.
    pub(crate) fn is_minutes_first(&self) -> bool {
        self.has_lap_time
            || matches!(self.longest_clocks, [Some(short), Some(long)] if short > long && (long <= 3.0 || short > 24.0))
    }

    pub(crate) fn is_all_short_codes(&self) -> bool {
        self.short_codes > 0 && self.short_codes == self.words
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
        self.numbers.majority(Decimal::ALL)
    }

    pub(crate) fn date_order(&self) -> Option<DateOrder> {
        self.dates.majority(DateOrder::ALL)
    }

    /// Whether its dates are like 24-09-02: the first parts are a few recent years, and the last vary as
    /// days do. Dates at the ends of months start with 28 or more.
    pub(crate) fn is_year_first(&self) -> bool {
        let span = |part: usize| extent(self.year_first.iter().map(|parts| f64::from(parts[part])));
        let ((first, last), (low, high)) = (span(0), span(1));
        self.could_be_year_first()
            && (13.0..28.0).contains(&first)
            && high - low > 2.0 * (last - first + 2.0)
    }

    pub(crate) fn could_be_year_first(&self) -> bool {
        self.year_first.len() == self.dates.total
    }

    /// How many cells are dates.
    pub(crate) fn date_count(&self) -> usize {
        self.dates.total
    }
}

fn vector_len(vector: vectors::Vector<'_>) -> usize {
    match vector {
        vectors::Vector::F32(values) => values.len(),
        vectors::Vector::F64(values) => values.len(),
    }
}
