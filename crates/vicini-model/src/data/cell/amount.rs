//! A number with the text around it: `[sign] [prefix] digits [multiplier] [suffix]`.
//!
//! The prefix and the suffix together are its *unit*. No unit is listed here: a column's is whichever
//! its cells share.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::number::{self, GROUP_MARKS};
use crate::data::schema::Decimal;

const MINUS: [char; 3] = ['-', '\u{2212}', '–'];
/// What follows a price that has no cents. The longer of two comes first.
const NO_CENTS: [&str; 9] = [",--", ".--", ",-", ".-", ",–", ".–", ",—", ".—", "/-"];
/// Powers of ten, and the words for them in lower case.
const MULTIPLIERS: [(i32, &str); 9] = [
    (3, "thousand tsd тыс тис tys rb 千 천"),
    (4, "万 萬 만"),
    (5, "lakh lakhs lac lacs"),
    (6, "million millions millionen millones mio mn mln млн juta jt triệu"),
    (7, "crore crores cr"),
    (8, "億 亿 억"),
    (9, "billion billions bn mrd mld млрд miliar tỷ"),
    (12, "trillion tn"),
    (2, "百"),
];
/// Letters that multiply money, but are also units such as metres, kelvins and litres.
const LETTERS: [(i32, &str); 4] = [(3, "K"), (5, "L"), (6, "m M"), (9, "b B")];
/// Text that is longer is a phrase with a number in it.
const LONGEST_UNIT: usize = 24;

/// A cell that holds one number.
#[derive(Clone, Debug, Default)]
pub struct Amount<'a> {
    /// With their marks and any exponent.
    pub digits: &'a str,
    pub prefix: &'a str,
    pub suffix: &'a str,
    /// The power of ten that its multiplier stands for.
    pub power: i32,
    is_negative: bool,
    has_no_cents: bool,
    /// The 2000万 of 1億2000万.
    rest: Option<Box<Amount<'a>>>,
}

impl<'a> Amount<'a> {
    /// Takes a trimmed cell apart. Whether its digits are well formed shows only in [`Self::value`].
    pub fn split(cell: &'a str) -> Option<Self> {
        let (before, digits, after) = find_digits(cell)?;
        let mut amount =
            Self { digits, prefix: before.trim_end(), suffix: after, ..Self::default() };
        if before.is_empty() && after.is_empty() {
            return Some(amount);
        } else if before.len() + after.len() > 2 * LONGEST_UNIT {
            return None;
        }
        if let Some(rest) = NO_CENTS.iter().find_map(|mark| after.strip_prefix(mark)) {
            (amount.suffix, amount.has_no_cents) = (rest, true);
        }
        amount.take_sign();
        amount.take_multiplier()?;
        // The same in another unit, as in 141 kW (191 PS).
        if let Some((unit, other)) =
            amount.suffix.strip_suffix(')').and_then(|text| text.split_once(" ("))
            && other.starts_with(|first: char| first.is_ascii_digit())
        {
            amount.suffix = unit;
        }
        amount.has_sound_unit().then_some(amount)
    }

    /// One whose value is held apart, as a spreadsheet holds it.
    pub fn in_unit(suffix: &'a str) -> Self {
        Self { suffix, ..Self::default() }
    }

    /// A sign before or after the prefix, a minus at the end, or accountants' brackets.
    fn take_sign(&mut self) {
        let (prefix, suffix) = (self.prefix, self.suffix);
        let without = |text: &'a str, marks: &[char]| {
            text.strip_prefix(marks).or_else(|| text.strip_suffix(marks)).map(str::trim)
        };
        // The hyphen of A-12 is no sign.
        let is_hyphen = |rest: &&str| {
            rest.ends_with(char::is_alphabetic)
                && prefix.len() == rest.len() + 1
                && prefix.starts_with(rest)
        };
        let negated = (without(prefix, &MINUS)
            .filter(|rest| !is_hyphen(rest))
            .map(|rest| (rest, suffix)))
        .or_else(|| Some((prefix, suffix.strip_suffix(MINUS).filter(|rest| rest.is_empty())?)))
        .or_else(|| without(prefix, &['(']).zip(without(suffix, &[')'])));
        self.is_negative = negated.is_some();
        (self.prefix, self.suffix) =
            negated.unwrap_or((without(prefix, &['+']).unwrap_or(prefix), suffix));
    }

    fn take_multiplier(&mut self) -> Option<()> {
        let (is_attached, text) =
            (!self.suffix.starts_with(char::is_whitespace), self.suffix.trim());
        self.suffix = text;
        // Chinese, Japanese and Korean put no space between words.
        let sign = text.chars().next().filter(|&first| first >= '\u{3000}');
        let end = text.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(text.len());
        let (word, rest) = text.split_at(sign.map_or(end, char::len_utf8));
        // Such as Rs or USD.
        let has_code = self.prefix.len() <= 4 && self.prefix.starts_with(char::is_uppercase);
        let is_clear = (is_attached && matches!(word, "K" | "M")) || has_code || self.is_money();
        self.power = match word {
            "" => return Some(()),
            "k" => 3,
            _ => power_of(&LETTERS, word)
                .filter(|_| is_clear)
                .or_else(|| power_of(&MULTIPLIERS, &word.to_lowercase()))
                .unwrap_or(0),
        };
        if self.power > 0 {
            self.suffix = rest.trim_start_matches('.').trim_start();
        }
        if sign.is_some()
            && self.power > 0
            && self.suffix.starts_with(|next: char| next.is_ascii_digit())
        {
            // With nothing after it, the rest is often short for so many 万.
            let rest = Self::split(self.suffix).filter(|rest| rest.digits != self.suffix)?;
            (self.suffix, self.rest) = (rest.suffix, Some(rest.into()));
        }
        Some(())
    }

    /// Whether its affixes could be a unit, and are not a bound such as `<5`, the rest of a range, a
    /// time or a file's name, or mere punctuation.
    fn has_sound_unit(&self) -> bool {
        let Self { prefix, suffix, .. } = self;
        let letters = || prefix.chars().chain(suffix.chars());
        let is_meaningful = |letter: char| {
            !letter.is_ascii() || letter.is_ascii_alphabetic() || "$%\"'/".contains(letter)
        };
        let is_digit = |letter: char| letter.is_ascii_digit();
        let after_dash = suffix.trim_start_matches(MINUS).trim_start();
        let continues =
            after_dash.starts_with(is_digit) || suffix.starts_with(['.', ',', ':', '_', '@']);
        // 4.5/5 is a rating, but 1/2/24 is a date.
        let is_slashed_twice = suffix.starts_with('/') && suffix[1..].contains(['/', '-']);
        // 10,000+ is the least of a band.
        !self.has_unit()
            || (prefix.is_empty() && *suffix == "+")
            || (letters().any(is_meaningful)
                && letters().count() <= LONGEST_UNIT
                && !letters().any(|letter| letter.is_control() || "<>≤≥+~±=¼½¾⅓⅔".contains(letter))
                && !prefix.ends_with(['-', '_', '/', '#', '(', '['])
                && !continues
                && !is_slashed_twice)
    }

    /// Its value, if its digits fit this decimal mark.
    pub fn value(&self, decimal: Decimal) -> Option<f64> {
        let mut value = number::unsigned(self.digits, decimal)?;
        // The mark of 1.200,- groups thousands, if it can.
        if self.has_no_cents
            && self.digits.contains(decimal.mark())
            && number::unsigned(self.digits, decimal.other()).is_some()
        {
            return None;
        } else if self.power != 0 {
            value = Some(number::shifted(value, self.power)).filter(|value| value.is_finite())?;
        }
        if let Some(rest) = &self.rest {
            value += rest.value(decimal)?;
        }
        Some(if self.is_negative { -value } else { value })
    }

    /// The same amount with no unit, if all its unit is one of the [`LETTERS`].
    pub fn multiplied_by_letter(&self) -> Option<Self> {
        let is_alone = self.prefix.is_empty() && self.power == 0;
        let power = power_of(&LETTERS, self.suffix).filter(|_| is_alone)?;
        Some(Self { power, suffix: "", ..self.clone() })
    }

    pub fn has_unit(&self) -> bool {
        !(self.prefix.is_empty() && self.suffix.is_empty())
    }

    pub fn is_money(&self) -> bool {
        is_money(self.prefix) || is_money(self.suffix)
    }

    /// Its prefix and suffix as one text, such as `$/mo`.
    pub fn unit(&self) -> String {
        let is_apart = !self.prefix.is_empty() && self.suffix.starts_with(char::is_alphanumeric);
        [self.prefix, if is_apart { " " } else { "" }, self.suffix.trim_start_matches('-')].concat()
    }

    /// Whether its own unit is some spelling of `unit`.
    pub fn is_in(&self, unit: &str) -> bool {
        unit.strip_prefix(self.prefix) == Some(self.suffix)
            || unit_key(&self.unit()) == unit_key(unit)
    }
}

/// The text before a cell's first number, its digits and marks, and the text after it.
fn find_digits(cell: &str) -> Option<(&str, &str, &str)> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let first = cell.bytes().position(|byte| byte.is_ascii_digit())?;
    // The point of .5 belongs to the number, and that of Rs.5 does not.
    let unmarked = cell[..first].strip_suffix(['.', ',']);
    let start =
        unmarked.filter(|text| !text.ends_with(char::is_alphabetic)).map_or(first, str::len);
    let mut after = &cell[first..];
    loop {
        after = after.trim_start_matches(is_digit);
        let exponent = || Some(after.strip_prefix(['e', 'E'])?.trim_start_matches(['+', '-']));
        match after.strip_prefix(GROUP_MARKS).or_else(exponent) {
            Some(next) if next.starts_with(is_digit) => after = next,
            _ if after == "." || after == "," => after = "",
            _ => return Some((&cell[..start], &cell[start..cell.len() - after.len()], after)),
        }
    }
}

fn power_of(table: &[(i32, &str)], word: &str) -> Option<i32> {
    table.iter().find(|(_, words)| words.split(' ').any(|own| own == word)).map(|&(power, _)| power)
}

/// Whether a unit has a currency sign.
pub fn is_money(unit: &str) -> bool {
    let is_sign = |letter: char| letter.general_category() == GeneralCategory::CurrencySymbol;
    unit.chars().any(|letter| letter == '$' || (!letter.is_ascii() && is_sign(letter)))
}

/// Whether a unit is one that people add or leave out at will: `%`, or a currency sign such as `R$`.
pub fn is_symbol(unit: &str) -> bool {
    unit == "%" || (unit.chars().count() <= 3 && is_money(unit))
}

/// What the spellings of a unit have in common: `km`, `KM` and `kms`, or `sq. ft` and `sqft`.
pub fn unit_key(unit: &str) -> String {
    let is_kept =
        |&letter: &char| !letter.is_whitespace() && letter != '.' && !is_combining_mark(letter);
    let key: String = unit.nfkd().filter(is_kept).flat_map(char::to_lowercase).collect();
    if unit.starts_with("mW") {
        // A milliwatt is no megawatt.
        return unit.into();
    }
    let singular = key.strip_suffix('s').filter(|stem| stem.chars().count() > 1).unwrap_or(&key);
    match singular {
        "st" | "nd" | "rd" => "th",
        // Many languages inflect a word by its last vowels, as in pokój, pokoje and pokoi.
        word if word.chars().count() > 4 => {
            word.trim_end_matches(|last| "aeiouyjаеиоыя".contains(last))
        }
        short => short,
    }
    .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cell: &str) -> Option<([Option<f64>; 2], String)> {
        let amount = Amount::split(cell)?;
        let values = [Decimal::Point, Decimal::Comma].map(|decimal| amount.value(decimal));
        (values != [None; 2]).then(|| (values, amount.unit()))
    }

    #[test]
    fn each_spelling_fits_the_marks_it_should() {
        let both = |value| [Some(value); 2];
        let (point, comma) = (|value| [Some(value), None], |value| [None, Some(value)]);
        for (cell, values, unit) in [
            ("12", both(12.0), ""),
            ("-.17", point(-0.17), ""),
            ("0,000 km", both(0.0), "km"),
            ("0.125", point(0.125), ""),
            ("-1,5e3", comma(-1500.0), ""),
            ("25.461", [Some(25.461), Some(25461.0)], ""),
            ("-1,234", [Some(-1234.0), Some(-1.234)], ""),
            ("12,34,567.5", point(1234567.5), ""),
            ("1.234,5 €", comma(1234.5), "€"),
            ("1\u{a0}234,5", comma(1234.5), ""),
            ("-$1,200.50", point(-1200.5), "$"),
            ("$(12)", both(-12.0), "$"),
            ("(12%)", both(-12.0), "%"),
            ("kr -12", both(-12.0), "kr"),
            ("-kr 12", both(-12.0), "kr"),
            ("12-", both(-12.0), ""),
            ("\u{2212}3 %", both(-3.0), "%"),
            ("€ 210.990,-", comma(210990.0), "€"),
            ("9 800,- Kč", both(9800.0), "Kč"),
            ("CHF 1'200.-", both(1200.0), "CHF"),
            ("Rs.1,200/-", point(1200.0), "Rs."),
            ("8GB", both(8.0), "GB"),
            ("72 m²", both(72.0), "m²"),
            ("5 m", both(5.0), "m"),
            ("300 K", both(300.0), "K"),
            ("5-door", both(5.0), "door"),
            ("361 000 zł", both(361000.0), "zł"),
            ("$610/mo", both(610.0), "$/mo"),
            ("4.1/5", point(4.1), "/5"),
            ("5,6 l/100 km", comma(5.6), "l/100 km"),
            ("$361K", both(361e3), "$"),
            ("£1.1m", point(1.1e6), "£"),
            ("120k km", both(120e3), "km"),
            ("1,2 Mio. €", comma(1.2e6), "€"),
            ("8.61 Lakh", point(861e3), ""),
            ("Rs 1.5 Cr", point(15e6), "Rs"),
            ("5.3万円", point(53e3), "円"),
            ("1億2000万円", both(120e6), "円"),
        ] {
            assert_eq!(read(cell), Some((values, unit.into())), "{cell}");
        }
        let others = "|.|$|--1|(-1)|1,2,3|1 2|1.2.3|inf|1e999|1e308k|60 - 64|<5|1½|A-12|#12|12.jpg|6:15|1/2/24";
        others.split('|').for_each(|cell| assert_eq!(read(cell), None, "{cell}"));
    }

    #[test]
    fn spellings_of_a_unit() {
        for (cell, unit) in [("5 KMS", "km"), ("5 m2", "m²"), ("5 sq. ft.", "sqft"), ("5€", "€")]
        {
            assert!(Amount::split(cell).unwrap().is_in(unit), "{cell}");
        }
        for (cell, unit) in [("5 ms", "m"), ("$5", "R$"), ("$5/wk", "$/mo")] {
            assert!(!Amount::split(cell).unwrap().is_in(unit), "{cell}");
        }
    }
}
