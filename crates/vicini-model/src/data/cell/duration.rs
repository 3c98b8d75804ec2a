//! Times of day and durations, as seconds.

use super::number::unsigned;
use crate::data::schema::Decimal;

pub const SECONDS_PER_DAY: f64 = 86_400.0;
const YEAR: f64 = 365.2425 * SECONDS_PER_DAY;
const HOUR: f64 = 3600.0;
/// Each unit's seconds, and its words in lower case and in the singular.
const UNITS: [(f64, &str); 8] = [
    (YEAR, "y yr year jahr jahre an año ano 年"),
    (YEAR / 12.0, "mo month monat monate mois mes meses ヶ月"),
    (7.0 * SECONDS_PER_DAY, "w wk week woche wochen"),
    (SECONDS_PER_DAY, "d day tag tage j jour día dia д дн 天 日"),
    (HOUR, "h hr hour std stunde stunden heure hora u uur ч 時間 小时 시간"),
    (60.0, "m min mn minute minuten minuto мин 分 分钟 분"),
    (1.0, "s sec second sek sekunde sekunden seconde segundo сек 秒 초"),
    (0.001, "ms"),
];

/// A time such as 6:15, 6:15:30.5 or 6:15 pm.
#[derive(Clone, Copy)]
pub struct Clock {
    pub first: f64,
    second: f64,
    /// Seconds, if it has three parts.
    pub third: Option<f64>,
    /// Whether it says am or pm.
    has_meridiem: bool,
}

impl Clock {
    /// The time at the start of `text`, and what follows it.
    pub fn split(text: &str) -> Option<(Self, &str)> {
        let (first, mut rest) = leading_number(text).filter(|(first, _)| first.fract() == 0.0)?;
        let mut next = || {
            let part = rest.strip_prefix(':')?;
            let has_two_digits = part.bytes().take(3).take_while(u8::is_ascii_digit).count() == 2;
            // 60 is a leap second.
            let (value, after) =
                leading_number(part).filter(|&(value, _)| has_two_digits && value < 61.0)?;
            rest = after;
            Some(value)
        };
        let (second, third) = (next(), next());
        let mut clock = Self { first, second: second.unwrap_or(0.0), third, has_meridiem: false };
        for (mark, hours) in [("am", 0.0), ("a.m.", 0.0), ("pm", 12.0), ("p.m.", 12.0)] {
            if let Some((own, after)) = rest.trim_start().split_at_checked(mark.len())
                && own.eq_ignore_ascii_case(mark)
                && first <= 12.0
            {
                (clock.first, clock.has_meridiem, rest) = (first % 12.0 + hours, true, after);
            }
        }
        (second.is_some() || clock.has_meridiem).then_some((clock, rest))
    }

    /// The same for 0615 or 061530.
    pub fn split_compact(text: &str) -> Option<(Self, &str)> {
        let part = |at: usize| Some(f64::from(text.get(at..at + 2)?.parse::<u8>().ok()?));
        let (first, second) = (part(0)?, part(2).filter(|&minutes| minutes < 60.0)?);
        let seconds = leading_number(&text[4..]).filter(|&(seconds, _)| seconds < 61.0);
        let clock =
            Self { first, second, third: seconds.map(|(seconds, _)| seconds), has_meridiem: false };
        Some((clock, seconds.map_or(&text[4..], |(_, rest)| rest)))
    }

    /// Two parts are hours and minutes, unless `is_minutes_first` or the second has a fraction.
    pub fn seconds(self, is_minutes_first: bool) -> f64 {
        let is_short = self.third.is_none() && !self.has_meridiem;
        match is_short && (is_minutes_first || self.has_fraction()) {
            true => 60.0 * self.first + self.second,
            false => HOUR * self.first + 60.0 * self.second + self.third.unwrap_or(0.0),
        }
    }

    /// Whether it is like the lap time 1:23.5.
    pub fn has_fraction(self) -> bool {
        self.second.fract() != 0.0
    }
}

fn leading_number(text: &str) -> Option<(f64, &str)> {
    let end =
        text.find(|letter: char| !matches!(letter, '0'..='9' | '.' | ',')).unwrap_or(text.len());
    let digits = text[..end].trim_end_matches(['.', ',']);
    let value =
        unsigned(digits, if digits.contains(',') { Decimal::Comma } else { Decimal::Point })?;
    (value < 1e15).then_some((value, &text[digits.len()..]))
}

/// Reads a trimmed cell such as `6:15`, `1h 25m`, `1h25`, `2 days 03:00:00` or `PT1H25M`.
pub fn parse(cell: &str, is_minutes_first: bool) -> Option<f64> {
    if cell == "0" {
        return Some(0.0);
    }
    let (sign, text) = cell.strip_prefix('-').map_or((1.0, cell), |text| (-1.0, text));
    let mut text = text.strip_prefix("PT").or_else(|| text.strip_prefix('P')).unwrap_or(text);
    let (mut total, mut last) = (0.0, f64::INFINITY);
    while !text.is_empty() {
        if let Some((clock, rest)) = Clock::split(text) {
            let is_end = ["", "h", "Uhr"].contains(&rest.trim_start()) && last > HOUR;
            // Python writes -1 day, 23:00:00 for minus an hour.
            let (sign, days) = if last.is_finite() { (1.0, sign * total) } else { (sign, 0.0) };
            return is_end
                .then(|| days + sign * clock.seconds(is_minutes_first && last.is_infinite()));
        }
        let (count, rest) = leading_number(text)?;
        // 1,200 hours reads in two ways.
        let digits = &text[..text.len() - rest.len()];
        if digits.contains(',') && unsigned(digits, Decimal::Point).is_some() {
            return None;
        }
        let rest = rest.trim_start();
        let (word, rest) =
            rest.split_at(rest.find(|letter: char| !letter.is_alphabetic()).unwrap_or(rest.len()));
        let is_before_time = cell.starts_with('P') && (text.contains('T') || !cell.contains('T'));
        let unit = match &*word.trim_end_matches('T').to_lowercase() {
            "" if last == HOUR => 60.0,
            "m" if last == YEAR || is_before_time => YEAR / 12.0,
            word => unit(word).or_else(|| unit(word.strip_suffix('s')?))?,
        };
        (total, last) = (total + count * unit, Some(unit).filter(|&unit| unit < last)?);
        text = rest.trim_start_matches(['.', ',', ' ', '+']);
    }
    last.is_finite().then_some(sign * total)
}

fn unit(word: &str) -> Option<f64> {
    UNITS
        .iter()
        .find(|(_, words)| words.split(' ').any(|own| own == word))
        .map(|&(seconds, _)| seconds)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::print::format_duration;

    #[test]
    fn spellings_of_a_duration() {
        for (expected, cells) in [
            (
                5100.0,
                "1:25|01:25:00|1:25 AM|1h 25m|1h25|1 hr 25 mins|1 Std. 25 Min.|PT1H25M|85 min|1時間25分",
            ),
            (64_800.0, "6 PM|6:00 p.m.|18:00 Uhr|0 days 18:00:00|0.75d"),
            (1800.0, "12:30 am|0,5 h"),
            (83.5, "1:23.5|0:01:23,500"),
            (93_600.0, "26:00|1 day, 2:00:00|P1DT2H"),
            (-3600.0, "-1:00|-1 days +23:00:00|-1h"),
            (1.5 * YEAR, "1 years 06 months|1y 6m|P1Y6M"),
        ] {
            cells
                .split('|')
                .for_each(|cell| assert_eq!(parse(cell, false), Some(expected), "{cell}"));
            assert_eq!(parse(&format_duration(expected), true), Some(expected));
        }
        assert_eq!([parse("59:30", true), parse("1:02:03", true)], [Some(3570.0), Some(3723.0)]);
        for cell in "|P|12|16:9|1:75|25m 1h|5 km|1,200 h|13 pm|1:25 late|1:234".split('|') {
            assert_eq!(parse(cell, false), None, "{cell}");
        }
    }
}
