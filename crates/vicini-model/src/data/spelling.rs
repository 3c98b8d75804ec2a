//! Writes a new number as a column of text writes its own.

use super::cell::NaValues;
use super::print::{format_duration, push_number};
use super::raw::RawCell;
use super::schema::{Decimal, Format, Schema};

impl Schema {
    /// `value` as text for the field at this position: with its decimal mark, and with any unit that
    /// `example`, another of its cells, has. The text reads back as the same number.
    pub fn spell(&self, field: usize, value: f64, example: &str) -> String {
        let mark = |format: &Format| match format {
            Format::Number { decimal, .. } => *decimal,
            _ => None,
        };
        let format = &self.fields[field].format;
        let reads_back =
            |text: &str| format.parse(RawCell::Text(text), &NaValues::default()) == Ok(value);
        if reads_back(example) {
            return example.into();
        } else if let Format::Duration { .. } = format {
            return format_duration(value);
        }
        let mut plain = String::new();
        push_number(&mut plain, value);
        // Among whole numbers, 1.250 would be read as 1,250.
        let groups = plain.trim_start_matches('-').split_once('.');
        if groups.is_some_and(|(whole, rest)| whole != "0" && whole.len() <= 3 && rest.len() == 3)
            && !plain.contains('e')
        {
            plain.push('0');
        }
        let usual = || self.fields.iter().find_map(|field| mark(&field.format));
        if mark(format).or_else(usual) == Some(Decimal::Comma) {
            plain = plain.replace('.', ",");
        }
        let start = example.find(|letter: char| letter.is_ascii_digit() || letter == '-');
        let end = example.rfind(|letter: char| letter.is_ascii_digit());
        let with_unit = (start.zip(end).filter(|_| format.unit().is_some()))
            .map(|(start, end)| [&example[..start], &plain, &example[end + 1..]].concat());
        with_unit.filter(|text| reads_back(text)).unwrap_or(plain)
    }
}
