//! JSON values as slices of their text, so that a number keeps its digits.

use jiter::{Jiter, JiterError};

use crate::error::{Error, Result};
use crate::grid::Grid;

/// The text of one value, which has been checked, and whose depth the parser has limited.
#[derive(Clone, Copy)]
pub struct Value<'a>(pub &'a str);

pub fn parser(text: &str) -> Jiter<'_> {
    Jiter::new(text.as_bytes()).with_allow_inf_nan()
}

fn damaged(error: JiterError) -> Error {
    Error::damaged("JSON", error.error_type)
}

impl<'a> Value<'a> {
    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    /// Whether it is an array whose first element starts with this bracket.
    pub fn is_array_of(self, bracket: char) -> bool {
        self.is_array() && self.0[1..].trim_start().starts_with(bracket)
    }

    /// The value that `parser` has come to.
    fn next(self, parser: &mut Jiter<'_>) -> Result<Self> {
        let start = parser.current_index();
        parser.next_skip().map_err(damaged)?;
        Ok(Self(self.0[start..parser.current_index()].trim_start()))
    }

    /// Those of an array.
    pub fn elements(self) -> Result<Vec<Self>> {
        let (mut parser, mut elements) = (parser(self.0), Vec::new());
        let mut next = parser.next_array().map_err(damaged)?;
        while next.is_some() {
            elements.push(self.next(&mut parser)?);
            next = parser.array_step().map_err(damaged)?;
        }
        Ok(elements)
    }

    /// Those of an object.
    pub fn members(self) -> Result<Vec<(String, Self)>> {
        let (mut parser, mut members) = (parser(self.0), Vec::new());
        let mut next = parser.next_object().map_err(damaged)?.map(String::from);
        while let Some(key) = next {
            members.push((key, self.next(&mut parser)?));
            next = parser.next_key().map_err(damaged)?.map(String::from);
        }
        Ok(members)
    }

    /// The text of a string, or else the value as it is written.
    pub fn text(self) -> Result<String> {
        match self.0.starts_with('"') {
            true => Ok(parser(self.0).next_str().map_err(damaged)?.into()),
            false => Ok(self.0.into()),
        }
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    /// Appends it as one cell.
    pub fn push_to(self, grid: &mut Grid) -> Result<()> {
        match self.0.as_bytes()[0] {
            b'n' | b'N' => grid.push_cell(""),
            b't' | b'f' => grid.push_cell(self.0),
            b'"' => grid.push_cell(parser(self.0).next_str().map_err(damaged)?),
            // A string cannot hold a line break, so this changes only the layout.
            b'[' | b'{' => grid.push_cell(&String::from_iter(self.0.lines().map(str::trim))),
            _ => grid.push_number(self.0),
        }
        Ok(())
    }
}

/// Appends the members of nested objects, under keys such as `address.town`.
pub fn flatten<'a>(
    key: String,
    value: Value<'a>,
    out: &mut Vec<(String, Value<'a>)>,
) -> Result<()> {
    if !value.is_object() {
        out.push((key, value));
        return Ok(());
    }
    for (inner, value) in value.members()? {
        let key = if key.is_empty() { inner } else { format!("{key}.{inner}") };
        crate::limits::KEY_BYTES.check(key.len())?;
        flatten(key, value, out)?;
    }
    Ok(())
}
