//! Finds a column by its name, forgiving small differences.

use std::cell::OnceCell;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use vicini_core::{Error, Result};

/// What is left of a column's name without the differences that are forgiven: case, spaces,
/// underscores and Unicode form.
pub fn name_key(name: &str) -> String {
    let letters = name.nfkc().filter(|&letter| !letter.is_whitespace() && letter != '_');
    letters.flat_map(char::to_lowercase).collect()
}

/// The position among `names` of the one that `wanted` means. See [`Names::find`].
pub fn find_column(names: &[impl AsRef<str>], wanted: &str, input: &'static str) -> Result<usize> {
    Names::new(names, input).find(wanted)
}

/// The names of a table's columns, for finding many without a pass over them for each.
pub struct Names<'a> {
    names: Vec<&'a str>,
    input: &'static str,
    by_key: OnceCell<HashMap<String, Vec<usize>>>,
}

impl<'a> Names<'a> {
    /// `input` says what the names belong to, such as "the queries", for errors.
    pub fn new<Name: AsRef<str> + ?Sized + 'a>(
        names: impl IntoIterator<Item = &'a Name>,
        input: &'static str,
    ) -> Self {
        Self {
            names: names.into_iter().map(Name::as_ref).collect(),
            input,
            by_key: OnceCell::new(),
        }
    }

    /// The position of the same name, or else of the only one with the same [`name_key`].
    pub fn find(&self, wanted: &str) -> Result<usize> {
        let by_key = self.by_key.get_or_init(|| {
            let mut by_key: HashMap<String, Vec<usize>> = HashMap::default();
            let names = self.names.iter().enumerate();
            names.for_each(|(at, name)| by_key.entry(name_key(name)).or_default().push(at));
            by_key
        });
        let mut matches = by_key.get(&name_key(wanted)).cloned().unwrap_or_default();
        if matches.iter().any(|&at| self.names[at] == wanted) {
            matches.retain(|&at| self.names[at] == wanted);
        }
        let (name, owned) = (wanted.to_owned(), |at: usize| self.names[at].to_owned());
        match matches[..] {
            [only] => Ok(only),
            [] => {
                let available = (0..self.names.len()).map(owned).collect();
                Err(Error::NoSuchColumn { input: self.input, name, available })
            }
            _ => Err(Error::AmbiguousColumn {
                name,
                matches: matches.into_iter().map(owned).collect(),
            }),
        }
    }

    /// The same, but quicker if it is at the position `likely`.
    pub fn find_at(&self, wanted: &str, likely: usize) -> Result<usize> {
        if self.names.get(likely) == Some(&wanted) { Ok(likely) } else { self.find(wanted) }
    }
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
