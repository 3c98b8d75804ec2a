//! Weka's ARFF. The csv crate cannot split its rows, which mix two kinds of quote and may be sparse.

use std::mem;

use super::decode::Decoding;
use crate::error::{Error, Result};
use crate::grid::{Declared, Grid, Grids, Named, Origin};
use crate::limits;
use crate::place::Place;

const GRID_BYTES: usize = 1 << 20;
const GRID_CELLS: usize = 1 << 21;

pub fn is_arff(text: &str) -> bool {
    let mut lines = text.split(['\n', '\r']).map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('%'));
    let word = first.and_then(|line| line.split_whitespace().next());
    word.is_some_and(|word| word.eq_ignore_ascii_case("@relation"))
}

/// `text` is what has been read of `input`.
pub fn open(input: Decoding, text: String) -> Result<Grids> {
    let mut lines = Lines { input, text, at: 0, line: 0 };
    let (mut names, mut attributes) = (Vec::new(), Vec::new());
    loop {
        let (number, line) =
            lines.next()?.ok_or_else(|| Error::damaged("ARFF", "it has no @data"))?;
        let tokens = tokens(line, number)?;
        let Some(Token::Word(keyword)) = tokens.first() else { continue };
        match (&*keyword.to_lowercase(), &tokens[1..]) {
            ("@relation", _) => {}
            ("@data", _) => break,
            ("@attribute", [name, kind @ ..]) if !kind.is_empty() => {
                attributes.push(Attribute::new(kind, number)?);
                names.push(name.text().into());
                limits::COLUMNS.check(names.len())?;
            }
            _ => return Err(fault(number, "is neither an @attribute nor @data")),
        }
    }
    let declare = |attribute: &Attribute| match attribute {
        Attribute::Nominal { .. } => Declared::Categories,
        _ => Declared::Nothing,
    };
    let named = Some(Named { names, declared: attributes.iter().map(declare).collect() });
    let mut rows = Rows { lines, attributes };
    let first = rows.next_grid()?;
    let rest = Box::new(std::iter::repeat_with(move || rows.next_grid()));
    Ok(Grids { origin: Origin::Records, named, first, rest })
}

fn fault(line: u64, what: &str) -> Error {
    Error::damaged("ARFF", format!("{} {what}", Place::Line(line)))
}

enum Attribute {
    Numeric,
    /// With its first value, which a sparse row leaves out.
    Nominal {
        first: String,
    },
    /// A string or a date.
    Text,
}

impl Attribute {
    fn new(kind: &[Token<'_>], line: u64) -> Result<Self> {
        if let [Token::Open, first, ..] = kind {
            return Ok(Self::Nominal { first: first.text().into() });
        }
        // Some files follow the type with a range, as in `real [0, 1]`.
        match kind[0].text().to_lowercase().split('[').next().unwrap_or_default() {
            "numeric" | "real" | "integer" => Ok(Self::Numeric),
            "string" | "date" => Ok(Self::Text),
            "relational" => Err(Error::Unsupported("ARFF with a relational attribute")),
            _ => Err(fault(line, "has a type that ARFF lacks")),
        }
    }

    /// `None` is a cell that a sparse row leaves out.
    fn push(&self, cell: Option<&Token<'_>>, grid: &mut Grid) {
        match (self, cell) {
            (_, Some(Token::Word("?"))) | (Self::Text, None) => grid.push_cell(""),
            (Self::Numeric, None) => grid.push_number("0"),
            (Self::Nominal { first }, None) => grid.push_cell(first),
            (Self::Numeric, Some(cell)) if cell.text().parse::<f64>().is_ok() => {
                grid.push_number(cell.text())
            }
            (_, Some(cell)) => grid.push_cell(cell.text()),
        }
    }
}

struct Rows {
    lines: Lines,
    attributes: Vec<Attribute>,
}

impl Rows {
    fn next_grid(&mut self) -> Result<Grid> {
        let (mut grid, width) = (Grid::default(), self.attributes.len());
        while grid.text.len() < GRID_BYTES && grid.spans.len() < GRID_CELLS {
            let Some((number, line)) = self.lines.next()? else {
                grid.is_last = true;
                break;
            };
            let tokens = tokens(line, number)?;
            let cells: Vec<Option<&Token<'_>>> = match &tokens[..] {
                [] => continue,
                [.., _, Token::Open, _, Token::Close] => {
                    return Err(Error::Unsupported("ARFF with a weight after a row"));
                }
                [Token::Open, pairs @ .., Token::Close] => sparse_row(pairs, width)
                    .ok_or_else(|| fault(number, "is not a list of indices and values"))?,
                cells if cells.len() == width => cells.iter().map(Some).collect(),
                cells => {
                    let found = format!("has {} values for {width} attributes", cells.len());
                    return Err(fault(number, &found));
                }
            };
            self.attributes.iter().zip(cells).for_each(|(kind, cell)| kind.push(cell, &mut grid));
            grid.end_row(number);
        }
        let input = &mut self.lines.input;
        Ok(Grid { encoding: Some(input.encoding()), notes: mem::take(&mut input.notes), ..grid })
    }
}

fn sparse_row<'a>(pairs: &'a [Token<'a>], width: usize) -> Option<Vec<Option<&'a Token<'a>>>> {
    let mut cells = vec![None; width];
    for pair in pairs.chunks(2) {
        *cells.get_mut(pair[0].text().parse::<usize>().ok()?)? = Some(pair.get(1)?);
    }
    Some(cells)
}

struct Lines {
    input: Decoding,
    text: String,
    /// Where the next line starts in `text`.
    at: usize,
    line: u64,
}

impl Lines {
    /// The next line and its number.
    fn next(&mut self) -> Result<Option<(u64, &str)>> {
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            let len = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            limits::ROW_BYTES.check(len)?;
            // The byte after the break shows whether it is the first of two.
            if len + 1 < rest.len() || self.input.is_done {
                let (start, end) = (self.at, if rest[len..].starts_with(b"\r\n") { 2 } else { 1 });
                self.at += rest.len().min(len + end);
                self.line += 1;
                return Ok((!rest.is_empty()).then(|| (self.line, &self.text[start..start + len])));
            }
            self.text.drain(..mem::take(&mut self.at));
            let len = self.text.len() + GRID_BYTES;
            self.input.fill(&mut self.text, len)?;
        }
    }
}

enum Token<'a> {
    Word(&'a str),
    Quoted(String),
    Open,
    Close,
}

impl Token<'_> {
    fn text(&self) -> &str {
        match self {
            Self::Word(text) => text,
            Self::Quoted(text) => text,
            Self::Open | Self::Close => "",
        }
    }
}

/// As in Weka, commas and spaces both divide tokens, and `%` starts a comment.
fn tokens(mut line: &str, number: u64) -> Result<Vec<Token<'_>>> {
    let is_between = |letter: char| letter == ',' || letter.is_ascii_whitespace();
    let mut tokens = Vec::new();
    loop {
        line = line.trim_start_matches(is_between);
        let (token, len) = match line.chars().next() {
            None | Some('%') => return Ok(tokens),
            Some('{') => (Token::Open, 1),
            Some('}') => (Token::Close, 1),
            Some(quote @ ('\'' | '"')) => {
                quoted(line, quote).ok_or(Error::OpenQuote(Place::Line(number)))?
            }
            Some(_) => {
                let end = line.find(|letter| is_between(letter) || "{}%".contains(letter));
                let len = end.unwrap_or(line.len());
                (Token::Word(&line[..len]), len)
            }
        };
        tokens.push(token);
        line = &line[len..];
    }
}

/// The token at the start of `line`, and its length there.
fn quoted(line: &str, quote: char) -> Option<(Token<'_>, usize)> {
    let (mut text, mut letters) = (String::new(), line.char_indices().skip(1));
    loop {
        text.push(match letters.next()? {
            (at, letter) if letter == quote => return Some((Token::Quoted(text), at + 1)),
            (_, '\\') => match letters.next()?.1 {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                letter => letter,
            },
            (_, letter) => letter,
        });
    }
}
