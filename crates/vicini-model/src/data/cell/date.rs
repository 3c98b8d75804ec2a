//! Dates, as seconds since 1970. A time with no offset counts as UTC.

use chrono::{DateTime, FixedOffset, Month, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use crate::data::schema::DateOrder;

const TIME_FORMATS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// Reads a trimmed cell. `order` matters only where day and month are both numbers and come
/// before the year.
pub fn parse(cell: &str, order: DateOrder) -> Option<f64> {
    let (day, time) = match cell.find(':') {
        Some(colon) => {
            let day = cell[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit());
            (day.strip_suffix([' ', 'T'])?, time_of_day(&cell[day.len()..])?)
        }
        None => (cell, 0.0),
    };
    let midnight = calendar_day(day, order)?.and_time(NaiveTime::MIN);
    Some(midnight.and_utc().timestamp() as f64 + time)
}

fn calendar_day(text: &str, order: DateOrder) -> Option<NaiveDate> {
    let mut parts = text.split(['-', '/', '.', ',', ' ']).filter(|part| !part.is_empty());
    let (first, second, third) = (parts.next()?, parts.next()?, parts.next());
    let is_year = |part: &str| part.len() == 4 && digits(part).is_some_and(|year| year >= 1000);
    let is_word = |part: &str| part.starts_with(char::is_alphabetic);
    let (year, month, day) = match third {
        _ if parts.next().is_some() => return None,
        None if is_year(first) && second.len() > 1 && text.contains('-') => (first, second, "1"),
        None if is_word(first) && is_year(second) => (second, first, "1"),
        None => return None,
        Some(third) if is_year(first) => (first, second, third),
        Some(third) if is_word(second) => (third, second, first),
        Some(third) if is_word(first) => (third, first, second),
        Some(_) if !text.contains(['-', '/', '.']) => return None,
        Some(third) if order == DateOrder::MonthFirst => (third, first, second),
        Some(third) => (third, second, first),
    };
    let year = match (year.len(), digits(year)?) {
        (2, year @ ..69) => 2000 + year,
        (2, year) => 1900 + year,
        (4, year @ 1000..) => year,
        _ => return None,
    };
    let named = || {
        let name = if month.eq_ignore_ascii_case("sept") { "sep" } else { month };
        Some(name.parse::<Month>().ok()?.number_from_month())
    };
    let day = ["st", "nd", "rd", "th"].iter().find_map(|end| day.strip_suffix(end)).unwrap_or(day);
    NaiveDate::from_ymd_opt(year as i32, digits(month).or_else(named)?, digits(day)?)
}

fn digits(part: &str) -> Option<u32> {
    part.parse().ok().filter(|_| part.len() <= 4 && !part.starts_with('+'))
}

/// Seconds after midnight UTC.
fn time_of_day(text: &str) -> Option<f64> {
    let (time, zone) =
        TIME_FORMATS.iter().find_map(|format| NaiveTime::parse_and_remainder(text, format).ok())?;
    let offset = match zone.trim() {
        "" | "Z" | "UTC" | "GMT" => 0,
        hours if hours.len() == 3 => offset(&format!("{hours}:00"))?,
        zone => offset(zone)?,
    };
    let seconds = f64::from(time.num_seconds_from_midnight()) - f64::from(offset);
    Some(seconds + f64::from(time.nanosecond()) / 1e9)
}

fn offset(zone: &str) -> Option<i32> {
    Some(zone.parse::<FixedOffset>().ok()?.local_minus_utc())
}

/// A date value as a calendar date and time, if it is within the years that those can hold.
pub fn to_datetime(seconds: f64) -> Option<NaiveDateTime> {
    let micros = Some((seconds * 1e6).round()).filter(|micros| micros.is_finite())?;
    Some(DateTime::from_timestamp_micros(micros as i64)?.naive_utc())
}

/// A date value as ISO text, with its time of day unless that is midnight. Empty for NaN.
pub fn format_date(seconds: f64) -> String {
    match to_datetime(seconds) {
        Some(moment) if moment.time() == NaiveTime::MIN => moment.date().to_string(),
        Some(moment) => format!("{}T{}", moment.date(), moment.time()),
        None => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_date() {
        let iso = |cell| parse(cell, DateOrder::DayFirst).map(format_date);
        let days = "2024-03-01|2024/3/1|01/03/2024|1.3.24|1 Mar 2024|01-MAR-24|March 1st, 2024|\
                    2024-03|Mar 2024|2024-03-01 00:00:00|2024-02-29T19:00-05:00";
        for cell in days.split('|') {
            assert_eq!(iso(cell).as_deref(), Some("2024-03-01"), "{cell}");
        }
        let times = "2024-03-01T14:30:00Z|1/3/2024 2:30 PM|2024-03-01 20:00:00+0530|\
                     2024-03-01 15:30:00.000+01";
        for cell in times.split('|') {
            assert_eq!(iso(cell).as_deref(), Some("2024-03-01T14:30:00"), "{cell}");
        }
        for cell in ["2023-02-29", "18.00.00", "1.2.3", "2024.03", "12:30", "1 2 30", "é:", "May"]
        {
            assert_eq!(iso(cell), None, "{cell}");
        }
    }
}
