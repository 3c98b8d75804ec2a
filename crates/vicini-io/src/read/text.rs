//! A text table, one grid at a time.

use std::io::Read;
use std::sync::mpsc;
use std::{mem, thread};

use vicini_core::runtime::Executor;
use vicini_model::data::Separator;

use super::decode::Decoding;
use super::dialect::is_beside_json;
use super::layout::Expected;
use super::source::with_feature;
use super::split::split;
use super::{arff, dialect};
use crate::error::{Error, Result};
use crate::grid::{Grid, Grids, Origin};
use crate::limits;
use crate::options::Options;
use crate::place::Place;

const SAMPLE_BYTES: usize = 1 << 20;
/// A grid is converted column by column, so it should fit in a core's cache.
const GRID_BYTES: usize = 256 << 10;
/// Held back from each grid but the last, so that a footer is never split between two.
const TAIL_BYTES: usize = 16 << 10;

/// Opens delimited text, JSON or ARFF, which show themselves only once they are decoded.
pub fn open(
    input: Box<dyn Read + Send>,
    options: &Options,
    expected: Option<Expected<'_>>,
) -> Result<Grids> {
    let trained = expected.and_then(|expected| expected.model.schema().dialect.encoding.as_deref());
    let mut input = Decoding::new(input, options.encoding.as_deref(), trained)?;
    let mut pending = String::new();
    input.fill(&mut pending, SAMPLE_BYTES)?;
    check_is_table(&pending)?;
    if arff::is_arff(&pending) {
        return arff::open(input, pending);
    } else if options.separator.is_none() && is_json(&pending) {
        return with_feature!("json", super::json::open(input, pending, options, expected));
    }
    let declared = dialect::take_declared(&mut pending);
    let separator = options.separator.or(declared).or_else(|| dialect::find(&pending));
    let mut reader = GridReader { input, pending, separator, line: 1 };
    let first = reader.next_grid()?;
    let rest: Box<dyn Iterator<Item = _> + Send> =
        match first.is_last || Executor::new(&options.runtime)?.threads_for(f64::INFINITY) == 1 {
            true => Box::new(reader),
            false => Box::new(read_ahead(reader)?),
        };
    Ok(Grids { origin: Origin::Text(separator), named: None, first, rest })
}

fn check_is_table(text: &str) -> Result<()> {
    let start = &text.as_bytes()[..text.len().min(1024)];
    let controls = start.iter().filter(|&&byte| byte < 9 || (14..26).contains(&byte)).count();
    if controls > 2 + start.len() / 32 {
        return Err(Error::NotText);
    }
    let markup = ["<?xml", "<!DOCTYPE", "<!doctype", "<html"];
    if markup.iter().any(|opening| text.starts_with(opening)) {
        return Err(Error::Unsupported("XML or a web page"));
    }
    Ok(())
}

/// A header such as `[id],[name]` and a title such as `[1] Sales` are not JSON.
fn is_json(text: &str) -> bool {
    let mut text = text.trim_start();
    while is_beside_json(text) {
        text = text.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
    }
    let mut marks = text.chars().filter(|letter| !letter.is_whitespace());
    match (marks.next(), marks.next()) {
        (Some('{'), Some('"' | '\'' | '}')) | (Some('['), Some('{' | '[' | ']')) => true,
        (Some('['), Some('"' | '-' | '0'..='9' | 'n' | 'N')) => {
            let line = text.lines().next().unwrap_or_default().trim_end();
            match line.find(']') {
                Some(close) => close + 1 == line.len(),
                None => line == "[" || line.ends_with(',') || line.len() == text.len(),
            }
        }
        _ => false,
    }
}

struct GridReader {
    input: Decoding,
    pending: String,
    separator: Option<Separator>,
    line: u64,
}

impl GridReader {
    fn next_grid(&mut self) -> Result<Grid> {
        let mut len = GRID_BYTES;
        loop {
            self.input.fill(&mut self.pending, len)?;
            let is_last = self.input.is_done;
            let cut = if is_last { self.pending.len() } else { last_line_end(&self.pending) };
            let mut has_open_quote = false;
            if cut > 0 || is_last {
                let tail = self.pending.split_off(cut);
                let (grid, open) =
                    split(mem::take(&mut self.pending), self.separator, &mut self.line);
                has_open_quote = !open.is_empty();
                self.pending = open + &tail;
                let is_ready = if is_last { !has_open_quote } else { !grid.rows.is_empty() };
                if is_ready {
                    if grid.text.len() > limits::ROW_BYTES.most {
                        let mut lengths = grid.rows.iter().map(|&row| grid.whole(row).len());
                        lengths.try_for_each(|bytes| limits::ROW_BYTES.check(bytes))?;
                    }
                    let (encoding, notes) =
                        (Some(self.input.encoding()), mem::take(&mut self.input.notes));
                    return Ok(Grid { is_last, encoding, notes, ..grid });
                }
            }
            let too_long = limits::ROW_BYTES.check(self.pending.len().saturating_sub(TAIL_BYTES));
            if has_open_quote && (is_last || too_long.is_err()) {
                return Err(Error::OpenQuote(Place::Line(self.line)));
            }
            too_long?;
            len = self.pending.len() + SAMPLE_BYTES;
        }
    }
}

impl Iterator for GridReader {
    type Item = Result<Grid>;

    fn next(&mut self) -> Option<Result<Grid>> {
        (!self.input.is_done || !self.pending.is_empty()).then(|| self.next_grid())
    }
}

/// Reads and splits on another thread while the caller converts. The thread ends with the table,
/// or when the caller drops the iterator.
fn read_ahead(mut reader: GridReader) -> Result<impl Iterator<Item = Result<Grid>>> {
    let (sender, receiver) = mpsc::sync_channel(16);
    thread::Builder::new().spawn(move || _ = reader.try_for_each(|grid| sender.send(grid).ok()))?;
    Ok(receiver.into_iter())
}

/// The end of the last line before the tail, or 0 if there is none.
fn last_line_end(text: &str) -> usize {
    let bytes = text.as_bytes();
    let head = &bytes[..bytes.len().saturating_sub(TAIL_BYTES)];
    match memchr::memrchr2(b'\n', b'\r', head) {
        Some(at) if bytes[at..].starts_with(b"\r\n") => at + 2,
        Some(at) => at + 1,
        None => 0,
    }
}
