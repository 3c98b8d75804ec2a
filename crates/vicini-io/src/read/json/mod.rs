//! JSON: one document, which is held in memory, or one value after another, which is streamed.

mod document;
mod records;
mod value;

use std::mem;

use jiter::LinePosition;
use vicini_model::data::name_key;

use self::document::Table;
use self::records::Records;
use self::value::{Value, parser};
use super::decode::Decoding;
use super::dialect::is_beside_json;
use super::layout::Expected;
use crate::error::{Error, Result};
use crate::grid::{Declared, Grid, Grids, Named, Origin};
use crate::limits::{self, Limit};
use crate::options::Options;
use crate::place::Place;

const GRID_BYTES: usize = 1 << 20;
/// The columns are the keys in the first grid. A training table is held in memory in any case, so
/// its first grid can be long, and a rare key is still found.
const TRAINING_SAMPLE_BYTES: usize = 128 << 20;

/// `text` is what has been read of `input`.
pub fn open(
    input: Decoding,
    text: String,
    options: &Options,
    expected: Option<Expected<'_>>,
) -> Result<Grids> {
    let mut values = Values { input, text, at: 0, line: 1 };
    values.skip_spaces()?;
    let len = values.next_len(&limits::JSON_BYTES)?;
    if !values.spaces_at(len, &limits::JSON_BYTES)?.1 {
        let needed = expected.map(|Expected { model, purpose }| purpose.needed_names(model));
        let keys: std::collections::HashSet<_> =
            needed.iter().flatten().map(|name| name_key(name)).collect();
        let is_input = |name: &str| keys.contains(&name_key(name));
        let table = document::read(values.take(len), options.sheet.as_deref(), &is_input)?;
        let (names, grid) = match table {
            Table::Named(names, grid) => (Some(names), grid),
            Table::Rows(grid) => (None, grid),
        };
        let grids = Grids::sheet(values.with_encoding(grid));
        return Ok(Grids { named: names.map(named), ..grids });
    }
    let are_objects = values.text[values.at..].starts_with('{');
    let mut lines = Lines { values, records: Records::default(), are_objects };
    lines.fill(if expected.is_some() { GRID_BYTES } else { TRAINING_SAMPLE_BYTES })?;
    lines.records.remove_null_objects();
    lines.records.is_closed = true;
    let (named, first) = (are_objects.then(|| named(lines.records.names.clone())), lines.take());
    let rest = std::iter::repeat_with(move || lines.fill(GRID_BYTES).map(|()| lines.take()));
    Ok(Grids { origin: Origin::Records, named, first, rest: Box::new(rest) })
}

fn named(names: Vec<String>) -> Named {
    Named { declared: vec![Declared::Nothing; names.len()], names }
}

/// JSON lines, of objects or of arrays.
struct Lines {
    values: Values,
    records: Records,
    are_objects: bool,
}

impl Lines {
    /// Reads rows until they take so many `bytes` of memory.
    fn fill(&mut self, bytes: usize) -> Result<()> {
        let size = |grid: &Grid| grid.text.len() + size_of_val(&grid.spans[..]);
        while self.values.skip_spaces()? {
            if size(&self.records.grid) >= bytes {
                return Ok(());
            }
            let (line, len) = (self.values.line, self.values.next_len(&limits::ROW_BYTES)?);
            match self.values.take(len) {
                record if self.are_objects => self.records.push_object(record, line)?,
                row => document::push_row(row, line, &mut self.records.grid)?,
            }
        }
        self.records.grid.is_last = true;
        Ok(())
    }

    fn take(&mut self) -> Grid {
        self.values.with_encoding(self.records.take_grid())
    }
}

/// The values at the top level of the text.
struct Values {
    input: Decoding,
    text: String,
    /// How much of `text` has been used, and the line there.
    at: usize,
    line: u64,
}

impl Values {
    /// Skips spaces and comments, and returns whether anything follows them.
    fn skip_spaces(&mut self) -> Result<bool> {
        let (len, has_more) = self.spaces_at(0, &limits::ROW_BYTES)?;
        self.take(len);
        Ok(has_more)
    }

    /// The length of those that start so far into what is left, and whether anything follows them.
    fn spaces_at(&mut self, start: usize, limit: &Limit) -> Result<(usize, bool)> {
        let mut end = start;
        loop {
            let rest = &self.text[self.at + end..];
            // Files that were joined keep their byte-order marks.
            let after = rest.trim_start_matches([' ', '\t', '\r', '\n', '\u{feff}', '\x1a']);
            end += rest.len() - after.len();
            let is_done = self.input.is_done;
            if is_beside_json(after) {
                if let Some(len) = after.find('\n').or(is_done.then_some(after.len())) {
                    end += len;
                    continue;
                }
            } else if after.len() >= "```".len() || is_done {
                return Ok((end - start, !after.is_empty()));
            }
            self.read_more(limit)?;
        }
    }

    /// Reads until the next value is whole, checks it, and gives its length.
    fn next_len(&mut self, limit: &Limit) -> Result<usize> {
        /// No token but a string is longer, so an error further from the end is not for want of text.
        const TOKEN_BYTES: usize = 16;
        loop {
            let rest = &self.text[self.at..];
            let mut parser = parser(rest);
            match parser.next_skip() {
                Ok(()) if parser.current_index() < rest.len() || self.input.is_done => {
                    return limit.check(parser.current_index()).map(|()| parser.current_index());
                }
                Err(error) if error.index + TOKEN_BYTES < rest.len() || self.input.is_done => {
                    let lines = LinePosition::find(rest.as_bytes(), error.index).line as u64;
                    let place = Place::Line(self.line + lines - 1);
                    return Err(Error::damaged("JSON", format!("{place}: {}", error.error_type)));
                }
                _ => self.read_more(limit)?,
            }
        }
    }

    /// Doubles what is left of the text, so that parsing it again takes linear time in all.
    fn read_more(&mut self, limit: &Limit) -> Result<()> {
        self.text.drain(..mem::take(&mut self.at));
        limit.check(self.text.len())?;
        let len = (2 * self.text.len()).clamp(GRID_BYTES, limit.most + 1);
        self.input.fill(&mut self.text, len)
    }

    fn take(&mut self, len: usize) -> Value<'_> {
        let text = &self.text[self.at..self.at + len];
        self.line += memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64;
        self.at += len;
        Value(text)
    }

    fn with_encoding(&mut self, mut grid: Grid) -> Grid {
        grid.notes.append(&mut self.input.notes);
        Grid { encoding: Some(self.input.encoding()), ..grid }
    }
}
