//! Opens a table in the format that its first bytes show, whatever its name.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use bytes::Bytes;

use super::body::Body;
use super::guard::guarded;
use super::layout::Expected;
use super::parquet::Parquet;
use super::{text, workbook};
use crate::error::{Error, Result};
use crate::note::Note;
use crate::options::Options;
use crate::{STANDARD_STREAM, limits};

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

pub enum Source {
    Cells(Box<Body>),
    Parquet(Parquet),
}

impl Source {
    pub fn open(
        input: Input,
        options: &Options,
        expected: &Expected<'_>,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let (mut stream, file): (Box<dyn Read + Send>, _) = match input {
            Input::File(file) => (Box::new(file.try_clone()?), Some(file)),
            Input::Stream(stream) => (stream, None),
        };
        let mut start = Vec::new();
        stream.by_ref().take(5).read_to_end(&mut start)?;
        let mut stream = Cursor::new(start.clone()).chain(stream);
        let mut bytes_up_to = |most: u64| {
            let mut bytes = Vec::new();
            stream.by_ref().take(most).read_to_end(&mut bytes).map(|_| bytes)
        };
        let grids = match (&start[..], file) {
            // The fifth byte tells Parquet from a column called PAR1.
            (&[b'P', b'A', b'R', b'1', next], file)
                if next < b' ' && !b"\t\r\n".contains(&next) =>
            {
                return Ok(Self::Parquet(match file {
                    Some(file) => Parquet::open(file, notes)?,
                    None => Parquet::open(Bytes::from(bytes_up_to(u64::MAX)?), notes)?,
                }));
            }
            ([b'P', b'K', 3, 4, ..], file) => {
                // Packed, it is hardly larger than unpacked.
                if let Some(file) = file {
                    limits::WORKBOOK_BYTES.check(file.metadata()?.len() as usize)?;
                }
                let bytes = bytes_up_to(limits::WORKBOOK_BYTES.most as u64 + 1)?;
                limits::WORKBOOK_BYTES.check(bytes.len())?;
                guarded("xlsx", || workbook::open(&bytes, options, notes))?
            }
            ([0xd0, 0xcf, 0x11, 0xe0, ..], _) => {
                return Err(Error::Unsupported("an old .xls workbook, or one with a password"));
            }
            ([0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..], _) => {
                return Err(Error::Unsupported("a compressed file, which must be unpacked first"));
            }
            _ => text::open(Box::new(stream), options, expected.training)?,
        };
        Ok(Self::Cells(Box::new(Body::new(grids, options, expected, notes)?)))
    }

    pub fn names(&self) -> &[String] {
        match self {
            Self::Cells(body) => &body.layout.names,
            Self::Parquet(file) => &file.names,
        }
    }
}
