//! The bytes of a table.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;

use crate::STANDARD_STREAM;
use crate::error::Result;
use crate::limits::Limit;

/// Enough to tell the formats apart. A tar archive has its mark at byte 257.
const START_BYTES: u64 = 262;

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

    /// The first bytes, and an input that still has them.
    pub fn peek(mut self) -> Result<(Vec<u8>, Self)> {
        let mut start = Vec::new();
        self.by_ref().take(START_BYTES).read_to_end(&mut start)?;
        let whole = match self {
            Self::File(mut file) => file.rewind().map(|()| Self::File(file))?,
            // A terminal would wait for a second end of input.
            Self::Stream(_) if start.len() < START_BYTES as usize => {
                Self::Stream(Box::new(Cursor::new(start.clone())))
            }
            Self::Stream(rest) => Self::Stream(Box::new(Cursor::new(start.clone()).chain(rest))),
        };
        Ok((start, whole))
    }

    /// All that is left, for a format that cannot be read from start to end.
    pub fn hold(self, limit: &Limit) -> Result<Vec<u8>> {
        if let Self::File(file) = &self {
            limit.check(file.metadata()?.len() as usize)?;
        }
        let mut bytes = Vec::new();
        self.take(limit.most as u64 + 1).read_to_end(&mut bytes)?;
        limit.check(bytes.len())?;
        Ok(bytes)
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read(buffer),
            Self::Stream(stream) => stream.read(buffer),
        }
    }
}
