//! Flags whose value is one of the library's named choices.

use std::ffi::OsStr;
use std::fmt::Display;
use std::str::FromStr;

use clap::builder::{PossibleValue, TypedValueParser};

/// Parses a choice with this function, and lists these in `--help`.
#[derive(Clone)]
pub struct Choice<T: 'static>(pub &'static [T], pub fn(&str) -> vicini::Result<T>);

pub fn one_of<T: FromStr<Err = vicini::Error>>(choices: &'static [T]) -> Choice<T> {
    Choice(choices, T::from_str)
}

impl<T: Display + Clone + Send + Sync> TypedValueParser for Choice<T> {
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        flag: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<T, clap::Error> {
        self.1.parse_ref(command, flag, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(|choice| PossibleValue::new(choice.to_string()))))
    }
}
