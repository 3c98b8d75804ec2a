//! The digits of a number, with their decimal mark and groups of thousands.

use crate::data::schema::Decimal;

pub const GROUP_MARKS: [char; 8] = ['.', ',', ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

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

/// Reads digits with no sign. Groups of thousands must be well formed, so that most fit only one
/// decimal mark.
pub fn unsigned(cell: &str, decimal: Decimal) -> Option<f64> {
    let mark = decimal.mark();
    let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
    if !cell.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
        return None;
    }
    let group_mark = whole.chars().find(|letter| GROUP_MARKS.contains(letter));
    if group_mark.is_none() && (mark == '.' || whole.len() == cell.len()) {
        return plain(cell);
    }
    let mut digits = String::with_capacity(cell.len() + 1);
    match group_mark {
        Some(group_mark) if is_grouped(whole, group_mark) => digits.extend(whole.split(group_mark)),
        // 0,000 is 0 whatever its mark means.
        Some(mark) if cell.chars().all(|letter| letter == '0' || letter == mark) => {
            return Some(0.0);
        }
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
    parts
        .and_then(|(digits, old)| format!("{digits}e{}", old + power).parse().ok())
        .unwrap_or(value)
}
