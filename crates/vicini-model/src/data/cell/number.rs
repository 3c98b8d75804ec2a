//! Numbers as spreadsheets and accountants write them.

use std::fmt::Write;

use crate::data::schema::Decimal;

const CURRENCIES: [&str; 12] = ["R$", "US$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "¢"];
const MINUS: [char; 2] = ['-', '\u{2212}'];
const GROUP_MARKS: [char; 8] = ['.', ',', ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// A finite number as a program writes it.
#[inline]
pub fn plain(cell: impl AsRef<[u8]>) -> Option<f64> {
    fast_float2::parse(cell).ok().filter(|value: &f64| value.is_finite())
}

/// The same, with a comma in place of the point.
pub fn plain_with_comma(cell: &str) -> Option<f64> {
    let mut buffer = [0; 32];
    let swapped = buffer.get_mut(..cell.len())?;
    for (out, byte) in swapped.iter_mut().zip(cell.bytes()) {
        *out = match byte {
            b',' => b'.',
            b'.' => b',',
            other => other,
        };
    }
    plain(swapped)
}

/// Reads a trimmed cell. Groups of thousands must be well formed, so that most cells fit only one
/// decimal mark.
pub fn parse(cell: &str, decimal: Decimal) -> Option<f64> {
    if let Some(value) = plain(cell) {
        if decimal == Decimal::Point || !cell.contains('.') {
            return Some(value);
        }
        return unsigned(cell.trim_start_matches(['+', '-']), decimal).map(|v| v.copysign(value));
    }
    if let Some(value) = unsigned(cell, decimal) {
        return Some(value);
    }
    let cell = without_unit(cell);
    let negated = (cell.strip_prefix(MINUS).or_else(|| cell.strip_suffix(MINUS)))
        .or_else(|| cell.strip_prefix('(')?.strip_suffix(')'));
    match negated {
        Some(rest) => unsigned(without_unit(rest), decimal).map(|value| -value),
        None => unsigned(without_unit(cell.strip_prefix('+').unwrap_or(cell)), decimal),
    }
}

fn without_unit(cell: &str) -> &str {
    let priced = |sign: &&str| cell.strip_prefix(sign).or_else(|| cell.strip_suffix(sign));
    cell.strip_suffix('%').or_else(|| CURRENCIES.iter().find_map(priced)).unwrap_or(cell).trim()
}

fn unsigned(cell: &str, decimal: Decimal) -> Option<f64> {
    let mark = if decimal == Decimal::Point { '.' } else { ',' };
    let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
    if !cell.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
        return None;
    }
    let mut digits = String::with_capacity(cell.len() + 1);
    match whole.chars().find(|letter| GROUP_MARKS.contains(letter)) {
        Some(group_mark) if is_grouped(whole, group_mark) => digits.extend(whole.split(group_mark)),
        Some(_) => return None,
        None => digits.push_str(whole),
    }
    if !fraction.is_empty() {
        digits.push('.');
        digits.push_str(fraction);
    }
    plain(&digits)
}

/// 1,234,567, or 12,34,567 as in India.
fn is_grouped(whole: &str, mark: char) -> bool {
    let mut sizes = whole
        .split(mark)
        .map(|group| if group.bytes().all(|byte| byte.is_ascii_digit()) { group.len() } else { 0 });
    !whole.starts_with('0')
        && matches!(sizes.next(), Some(1..=3))
        && sizes.next_back() == Some(3)
        && sizes.all(|size| size == 3 || (size == 2 && mark == ','))
}

/// `value` times ten to the `power`, by moving its decimal point. Multiplying would round again, and
/// make 7.000000000000001 of 0.07.
pub fn shifted(value: f64, power: i32) -> f64 {
    let text = format!("{value:e}");
    let parts =
        text.split_once('e').and_then(|(digits, old)| Some((digits, old.parse::<i32>().ok()?)));
    parts.and_then(|(digits, old)| plain(format!("{digits}e{}", old + power))).unwrap_or(value)
}

/// Appends the shortest text that reads back as the same number.
pub fn push_number(out: &mut String, value: f64) {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        _ = write!(out, "{}", value as i64);
    } else {
        out.push_str(zmij::Buffer::new().format(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_fits_the_marks_it_should() {
        let both = |value| (Some(value), Some(value));
        for (cell, expected) in [
            ("12", both(12.0)),
            ("-.17", (Some(-0.17), None)),
            ("0.125", (Some(0.125), None)),
            ("-1,5e3", (None, Some(-1500.0))),
            ("25.461", (Some(25.461), Some(25461.0))),
            ("-1,234", (Some(-1234.0), Some(-1.234))),
            ("1,234,567", (Some(1234567.0), None)),
            ("12,34,567.5", (Some(1234567.5), None)),
            ("1.234,5 €", (None, Some(1234.5))),
            ("1\u{a0}234,5", (None, Some(1234.5))),
            ("1'234", both(1234.0)),
            ("-$1,200.50", (Some(-1200.5), None)),
            ("$(12)", both(-12.0)),
            ("12-", both(-12.0)),
            ("\u{2212}3 %", both(-3.0)),
        ] {
            assert_eq!(
                (parse(cell, Decimal::Point), parse(cell, Decimal::Comma)),
                expected,
                "{cell}"
            );
        }
        for cell in ["", ".", "$", "--1", "(-1)", "1,2,3", "1 2", "1.2.3", "inf", "1e999", "3 kg"] {
            assert_eq!(parse(cell, Decimal::Point).or(parse(cell, Decimal::Comma)), None, "{cell}");
        }
    }
}
