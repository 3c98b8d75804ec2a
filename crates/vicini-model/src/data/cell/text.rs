//! Text cells: the same category should be the same string.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// Removes the differences that nobody can see: outer spaces, no-break spaces, split accents.
pub fn tidy(cell: &str) -> Cow<'_, str> {
    let cell = cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0');
    if cell.is_ascii() {
        return cell.into();
    }
    cell.nfc().map(|letter| if letter == '\u{a0}' { ' ' } else { letter }).collect()
}

/// The same with full-width digits and signs, as in ７６㎡, in their usual forms.
pub fn with_ascii_digits(cell: &str) -> Cow<'_, str> {
    let is_wide = !cell.is_ascii() && cell.contains(|letter| ('０'..='９').contains(&letter));
    if is_wide { cell.nfkc().collect() } else { cell.into() }
}
