//! Dates, as seconds since 1970. A time with no offset counts as UTC.

use chrono::{FixedOffset, NaiveDate, NaiveTime, Weekday};

use super::calendar_words::{Word, word};
use super::duration::{Clock, SECONDS_PER_DAY};
use crate::data::schema::DateOrder;

/// The shapes of a date, and what each part of one is.
///
/// In a shape, `Y` is four digits, `n` is one or two, `M` is a month's name, and `Q` and `W` are those
/// letters. The parts are the year, month, day, quarter and week. `1` and `2` are the day and the
/// month, in the column's order.
const SHAPES: [(&str, &str); 19] = [
    ("Ynn", "ymd"),
    ("YMn", "ymd"),
    ("nnY", "12y"),
    ("nnn", "12y"),
    ("nMY", "dmy"),
    ("nMn", "dmy"),
    ("MnY", "mdy"),
    ("Mnn", "mdy"),
    ("Yn", "ym"),
    ("YM", "ym"),
    ("nY", "my"),
    ("MY", "my"),
    ("Mn", "my"),
    ("YQn", "y-q"),
    ("QnY", "-qy"),
    ("Qnn", "-qy"),
    ("nQY", "q-y"),
    ("nQn", "q-y"),
    ("YWn", "y-w"),
];
/// A longer cell is a sentence.
const LONGEST_DATE: usize = 80;

/// A cell that has the shape of a date.
pub struct Date {
    pub shape: &'static str,
    parts: &'static str,
    pub values: [u32; 3],
    /// Seconds after midnight UTC.
    time: f64,
}

impl Date {
    /// Takes a trimmed cell apart. Whether there is such a day shows only in [`Self::value`].
    pub fn split(cell: &str) -> Option<Self> {
        let (before, time, after) = split_time(cell).filter(|_| cell.len() <= LONGEST_DATE)?;
        let mut tokens = Tokens::default();
        tokens.read(before)?;
        tokens.read(after)?;
        let Tokens { letters, values, digits, len, has_separator } = tokens;
        let find =
            |from: usize| SHAPES.iter().find(|(shape, _)| shape.as_bytes() == &letters[from..len]);
        // A first word may be both a month and a weekday, as the Spanish "mar" is.
        let first = usize::from(len > 3 && letters[0] == b'M');
        let &(shape, parts) = find(first)?;
        let year = first + parts.find('y')?;
        let is_sound = digits[year] >= 2
            && match shape {
                // 1/1000 is a fraction, and May 24 is a day.
                "Yn" | "nY" => has_separator && (1700..2200).contains(&values[year]),
                "Mn" => cell.contains(['-', '/', '\'', '’']),
                "nnY" | "nnn" => has_separator,
                _ => true,
            };
        let values = std::array::from_fn(|at| values[first + at]);
        is_sound.then_some(Self { shape, parts, values, time })
    }

    /// `order` matters only where day and month are both numbers, and no year of four digits leads.
    pub fn value(&self, order: DateOrder) -> Option<f64> {
        let (mut year, mut month, mut day, mut week) = (0, 1, 1, None);
        let parts = match (self.shape, order) {
            ("nnn", DateOrder::YearFirst) => "ymd",
            ("nnY", DateOrder::YearFirst) => return None,
            _ => self.parts,
        };
        for (part, value) in parts.bytes().zip(self.values) {
            match (part, order) {
                (b'y', _) => {
                    year = value as i32
                        + [2000, 1900, 0][usize::from(value >= 69) + usize::from(value >= 100)]
                }
                (b'd', _) | (b'1', DateOrder::DayFirst) | (b'2', DateOrder::MonthFirst) => {
                    day = value
                }
                (b'm' | b'1' | b'2', _) => month = value,
                (b'q', _) => month = (3 * value).checked_sub(2)?,
                (b'w', _) => week = Some(value),
                _ => {}
            }
        }
        let day = match week {
            Some(week) => NaiveDate::from_isoywd_opt(year, week, Weekday::Mon),
            None => NaiveDate::from_ymd_opt(year, month, day),
        };
        Some(day?.and_time(NaiveTime::MIN).and_utc().timestamp() as f64 + self.time)
    }
}

/// The numbers and the words that count in a date: for each, its letter in a shape, and its value.
#[derive(Default)]
struct Tokens {
    letters: [u8; 4],
    values: [u32; 4],
    digits: [usize; 4],
    len: usize,
    /// Whether more than spaces divides them.
    has_separator: bool,
}

impl Tokens {
    fn read(&mut self, mut text: &str) -> Option<()> {
        while let Some(first) = text.chars().next() {
            let run = |is_alike: fn(char) -> bool| {
                text.find(|letter| !is_alike(letter)).unwrap_or(text.len())
            };
            let len = match first {
                '0'..='9' => run(|letter| letter.is_ascii_digit()),
                '年' | '月' | '日' | '년' | '월' | '일' => first.len_utf8(),
                _ if first.is_alphabetic() => run(|letter| {
                    letter.is_alphabetic() || ('\u{300}'..='\u{36f}').contains(&letter)
                }),
                _ => first.len_utf8(),
            };
            let (token, rest) = text.split_at(len);
            match (first, len) {
                ('-' | '/' | '.', _) => self.has_separator = true,
                (',' | '(' | ')' | '\'' | '’', _) => {}
                _ if first.is_whitespace() => {}
                ('0'..='9', 1 | 2) => self.push(b'n', token)?,
                ('1'..='9', 4) => self.push(b'Y', token)?,
                ('1'..='9', 8) => [&token[..4], &token[4..6], &token[6..]]
                    .into_iter()
                    .try_for_each(|part| self.read(part))?,
                ('Q' | 'q' | 'W' | 'w', 1) => self.push(first.to_ascii_uppercase() as u8, "0")?,
                _ if first.is_alphabetic() => match word(token)? {
                    Word::Month(month) => {
                        self.push(b'M', "0")?;
                        self.values[self.len - 1] = month;
                    }
                    Word::Filler => self.has_separator = true,
                    Word::Weekday => {}
                },
                _ => return None,
            }
            text = rest;
        }
        Some(())
    }

    fn push(&mut self, letter: u8, digits: &str) -> Option<()> {
        *self.letters.get_mut(self.len)? = letter;
        (self.values[self.len], self.digits[self.len]) = (digits.parse().ok()?, digits.len());
        self.len += 1;
        Some(())
    }
}

/// The text before a cell's time of day, that time in UTC, and the text after its offset.
fn split_time(cell: &str) -> Option<(&str, f64, &str)> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let is_compact = cell.get(..8).is_some_and(|day| day.chars().all(is_digit));
    let (before, (clock, rest)) = match (cell.get(8..9), cell.find(':')) {
        (Some("T" | " " | "_"), _)
            if is_compact && cell.get(11..12) != Some(":") && cell.get(10..11) != Some(":") =>
        {
            (&cell[..8], Clock::split_compact(&cell[9..])?)
        }
        (_, Some(colon)) => {
            let before = cell[..colon].trim_end_matches(is_digit);
            (before, Clock::split(&cell[before.len()..])?)
        }
        _ => return Some((cell, 0.0, "")),
    };
    let rest = rest.trim_start();
    let rest = ["Z", "UTC", "GMT"].iter().find_map(|zone| rest.strip_prefix(zone)).unwrap_or(rest);
    let (offset, after) = match rest.split_at(rest.find(' ').unwrap_or(rest.len())) {
        (zone, after) if zone.starts_with(['+', '-']) => (offset(zone)?, after),
        _ => (0, rest),
    };
    let time = Some(clock.seconds(false)).filter(|&time| time <= SECONDS_PER_DAY)?;
    Some((before, time - f64::from(offset), after))
}

fn offset(zone: &str) -> Option<i32> {
    let whole = match zone.len() {
        2 => format!("{}0{}00", &zone[..1], &zone[1..]),
        3 => format!("{zone}00"),
        _ => zone.into(),
    };
    Some(whole.parse::<FixedOffset>().ok()?.local_minus_utc())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::print::format_date;

    #[test]
    fn spellings_of_a_date() {
        let iso = |cell| Date::split(cell)?.value(DateOrder::DayFirst).map(format_date);
        for (expected, cells) in [
            (
                "2024-03-01",
                "2024-03-01|2024/3/1|01/03/2024|1.3.24|1 Mar 2024|01-MAR-24|March 1st, 2024|01Mar2024|\
                 2024-03|03/2024|Mar 2024|Mar-24|2024M03|2024-03-01 00:00:00|2024-02-29T19:00-05:00|\
                 20240301|20240301T000000|Friday, March 1, 2024|2024年3月1日|2024年3月1日(金)|2024년 3월 1일|\
                 1 März 2024|1. Ma\u{308}rz 2024|1er mars 2024|1 de marzo de 2024|1 марта 2024 г.|\
                 sexta-feira, 1 de março de 2024|1. maaliskuuta 2024|1 Mart 2024",
            ),
            ("2024-03-05", "mar, 5 mar 2024"),
            ("2024-04-01", "2024Q2|2024-Q2|Q2 2024|Q2'24|2Q24|2024-W14"),
            (
                "2024-03-01T14:30:00",
                "2024-03-01T14:30:00Z|1/3/2024 2:30 PM|2024-03-01 20:00:00+0530|20240301T143000Z|\
                 2024-03-01 15:30:00.000+01|Fri Mar 01 14:30:00 +0000 2024|14:30 01.03.2024|\
                 Fri, 01 Mar 2024 16:30:00 GMT+2|March 1, 2024 at 2:30pm|20240301 14:30",
            ),
        ] {
            cells
                .split('|')
                .for_each(|cell| assert_eq!(iso(cell).as_deref(), Some(expected), "{cell}"));
        }
        let others =
            "2023-02-29|18.00.00|1.2.3|12:30|1 2 30|é:|May|May 24|1/1000|2024Q5|2024-03-01 25:00";
        others.split('|').for_each(|cell| assert_eq!(iso(cell), None, "{cell}"));
    }
}
