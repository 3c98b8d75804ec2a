//! Opens a table in the format that its first bytes show, whatever its name.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use super::body::Body;
use super::layout::Expected;
#[cfg(feature = "parquet")]
use super::parquet::Parquet;
use super::text;
use crate::STANDARD_STREAM;
use crate::chunk::{Chunk, Data};
use crate::error::{Error, Result};
use crate::notes::Notes;
use crate::options::Options;

pub enum Input {
    File(File),
    Stream(Box<dyn Read + Send>),
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new(STANDARD_STREAM) {
            return Ok(Self::Stream(Box::new(io::stdin())));
        }
        let file = File::open(path)?;
        Ok(if file.metadata()?.is_file() { Self::File(file) } else { Self::Stream(Box::new(file)) })
    }
}

/// An open table, whose rows come in chunks.
pub struct Source {
    pub names: Arc<[String]>,
    pub notes: Notes,
    rows: Rows,
}

enum Rows {
    Text(Box<Body>),
    #[cfg(feature = "parquet")]
    Parquet(Parquet),
}

impl Source {
    pub fn open(input: Input, options: &Options, expected: Option<Expected<'_>>) -> Result<Self> {
        let mut notes = Notes::default();
        let (mut stream, file): (Box<dyn Read + Send>, _) = match input {
            Input::File(file) => (Box::new(file.try_clone()?), Some(file)),
            Input::Stream(stream) => (stream, None),
        };
        let mut start = Vec::new();
        stream.by_ref().take(5).read_to_end(&mut start)?;
        let stream = Box::new(Cursor::new(start.clone()).chain(stream));
        let grids = match &start[..] {
            // The fifth byte tells Parquet from a column called PAR1.
            &[b'P', b'A', b'R', b'1', next] if next < b' ' && !b"\t\r\n".contains(&next) => {
                #[cfg(feature = "parquet")]
                return Parquet::open(file, stream, &mut notes).map(|(names, file)| Self {
                    names: names.into(),
                    notes,
                    rows: Rows::Parquet(file),
                });
                #[cfg(not(feature = "parquet"))]
                return Err(Error::FeatureOff("parquet"));
            }
            #[cfg(feature = "excel")]
            [b'P', b'K', 3, 4, ..] => super::workbook::open(file, stream, options, &mut notes)?,
            #[cfg(not(feature = "excel"))]
            [b'P', b'K', 3, 4, ..] => return Err(Error::FeatureOff("excel")),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                return Err(Error::Unsupported("an old .xls workbook, or one with a password"));
            }
            [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
                return Err(Error::Unsupported("a compressed file, which must be unpacked first"));
            }
            _ => {
                let trained = expected
                    .and_then(|expected| expected.model.schema().dialect.encoding.as_deref());
                text::open(stream, options, trained)?
            }
        };
        Ok(Self::of_body(Body::new(grids, options, expected, &mut notes)?, notes))
    }

    pub fn of_row(row: &[(&str, &str)]) -> Self {
        Self::of_body(Body::of_row(row), Notes::default())
    }

    fn of_body(body: Body, notes: Notes) -> Self {
        Self { names: body.layout.names[..].into(), notes, rows: Rows::Text(Box::new(body)) }
    }

    /// The names as they were typed.
    pub fn labels(&self) -> &[String] {
        match &self.rows {
            Rows::Text(body) => &body.layout.labels,
            #[cfg(feature = "parquet")]
            Rows::Parquet(_) => &self.names,
        }
    }

    /// The number of rows if the file says it beforehand, or else 0.
    pub fn declared_rows(&self) -> usize {
        match &self.rows {
            Rows::Text(_) => 0,
            #[cfg(feature = "parquet")]
            Rows::Parquet(file) => file.row_count,
        }
    }

    /// The next rows, with at least the `used` columns, which must be the same in every call.
    pub fn next_chunk(&mut self, used: &[usize]) -> Result<Chunk> {
        let (is_last, data) = match &mut self.rows {
            Rows::Text(body) => {
                let grid = body.next_grid(&mut self.notes)?;
                (
                    grid.is_last,
                    Data::Text { grid, origin: body.origin, has_header: body.layout.has_header },
                )
            }
            #[cfg(feature = "parquet")]
            Rows::Parquet(file) => file.read(used)?,
        };
        Ok(Chunk { names: self.names.clone(), data, is_last })
    }
}
