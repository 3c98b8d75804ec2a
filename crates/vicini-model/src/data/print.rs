//! Values as text that reads back the same.

use std::fmt::Write;

use chrono::{DateTime, NaiveDateTime, NaiveTime};

/// Appends the shortest text that reads back as the same number.
pub fn push_number(out: &mut String, value: f64) {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        _ = write!(out, "{}", value as i64);
    } else {
        out.push_str(zmij::Buffer::new().format(value));
    }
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

/// A number of seconds as text that reads back, such as `6:15:00` or `2d 3:00:00`.
pub fn format_duration(seconds: f64) -> String {
    let micros = (seconds.abs() * 1e6).round() as u64;
    let (whole, sign) = (micros / 1_000_000, if seconds < 0.0 { "-" } else { "" });
    let days = if seconds >= 2.0 * 86_400.0 { whole / 86_400 } else { 0 };
    let fraction = format!(".{:06}", micros % 1_000_000);
    format!(
        "{sign}{}{}:{:02}:{:02}{}",
        if days > 0 { format!("{days}d ") } else { String::new() },
        whole / 3600 - 24 * days,
        whole / 60 % 60,
        whole % 60,
        fraction.trim_end_matches('0').trim_end_matches('.')
    )
}
