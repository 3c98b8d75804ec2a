//! Groups of flags that several commands share.

mod at;
mod listen;
mod model;
mod query;
mod reading;

pub use listen::{ListenFlags, announce};
pub use model::ModelFlags;
pub use query::QueryFlags;
pub use reading::ReadingFlags;

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Parses one of some words, which `--help` lists, to its value.
fn one_of<T: Clone + Send + Sync>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|&(word, _)| word)).try_map(|given| {
        let choice = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&given));
        choice.map(|(_, value)| value.clone()).ok_or("not one of the possible values")
    })
}
