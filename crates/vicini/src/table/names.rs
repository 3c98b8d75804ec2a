//! Finds a column by its name, forgiving small differences.

use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result};
use crate::frame::Frame;

/// What is left of a column's name without the differences that are forgiven: case, spaces,
/// underscores and Unicode form.
pub fn name_key(name: &str) -> String {
    let letters = name.nfkc().filter(|&letter| !letter.is_whitespace() && letter != '_');
    letters.flat_map(char::to_lowercase).collect()
}

/// The position of the name that `wanted` means: the same one, or else the only one with the same
/// [`name_key`]. `input` says what the names belong to, for the error.
pub fn find_column(names: &[impl AsRef<str>], wanted: &str, input: &'static str) -> Result<usize> {
    let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..names.len()).filter(|&at| same(names[at].as_ref())).collect()
    };
    let mut matches = matching(&|name| name == wanted);
    if matches.is_empty() {
        let wanted = name_key(wanted);
        matches = matching(&|name| name_key(name) == wanted);
    }
    let owned = |at: usize| names[at].as_ref().to_owned();
    let name = wanted.to_owned();
    match matches[..] {
        [only] => Ok(only),
        [] => Err(Error::NoSuchColumn {
            input,
            name,
            available: (0..names.len()).map(owned).collect(),
        }),
        _ => {
            Err(Error::AmbiguousColumn { name, matches: matches.into_iter().map(owned).collect() })
        }
    }
}

pub(super) fn names(frame: &Frame) -> Vec<&str> {
    frame.columns().iter().map(|column| column.name.as_str()).collect()
}

/// The lower-case words of a name, split at punctuation and where a capital follows a small letter.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
