//! Opens a table in the format that its first bytes show, whatever its name.

use std::sync::Arc;

use super::body::Body;
use super::input::Input;
use super::layout::Expected;
use super::rows::Rows;
use super::text;
use crate::chunk::Chunk;
use crate::error::{Error, Result};
use crate::grid::Grids;
use crate::limits;
use crate::notes::Notes;
use crate::options::Options;

/// Formats that are not read, by their first bytes.
const FOREIGN: [(&[u8], &str); 8] = [
    (b"BZh91AY&SY", "packed by bzip2, so unpack it first"),
    (b"\xfd7zXZ\0", "packed by xz, so unpack it first"),
    (b"7z\xbc\xaf", "a 7z archive, so unpack it first"),
    (b"Rar!\x1a", "a RAR archive, so unpack it first"),
    (b"ARROW1\0", "an Arrow or Feather file"),
    (b"SQLite format 3\0", "an SQLite database"),
    (b"\x89HDF", "an HDF5 file"),
    (b"%PDF-", "a PDF document"),
];

/// An open table, whose rows come in chunks.
pub struct Source {
    pub names: Arc<[String]>,
    pub notes: Notes,
    pub rows: Box<dyn Rows>,
}

impl Source {
    pub fn open(input: Input, options: &Options, expected: Option<Expected<'_>>) -> Result<Self> {
        let mut opening =
            Opening { options: options.clone(), expected, notes: Notes::default(), layers: 0 };
        let rows = opening.open(input)?;
        Ok(Self { names: rows.names().into(), notes: opening.notes, rows })
    }

    pub fn of_row(row: &[(&str, &str)]) -> Self {
        let rows = Box::new(Body::of_row(row));
        Self { names: rows.names().into(), notes: Notes::default(), rows }
    }

    /// The next rows, with at least the `used` columns, which must be the same in every call.
    pub fn next_chunk(&mut self, used: &[usize]) -> Result<Chunk> {
        let (is_last, data) = self.rows.read(used, &mut self.notes)?;
        Ok(Chunk { names: self.names.clone(), has_header: self.rows.has_header(), data, is_last })
    }
}

/// Gives `$open` if the crate has the feature, and otherwise an error that names it.
macro_rules! with_feature {
    ($name:literal, $open:expr) => {{
        #[cfg(feature = $name)]
        let opened = $open;
        #[cfg(not(feature = $name))]
        let opened = Err($crate::error::Error::FeatureOff($name));
        opened
    }};
}
pub(super) use with_feature;

struct Opening<'a> {
    options: Options,
    expected: Option<Expected<'a>>,
    notes: Notes,
    /// The number of archives around the input.
    layers: usize,
}

impl Opening<'_> {
    fn open(&mut self, input: Input) -> Result<Box<dyn Rows>> {
        let (start, input) = input.peek()?;
        match start[..] {
            [0x1f, 0x8b, ..] => with_feature!("packed", self.unpack(super::packed::gzip(input))),
            // A frame, or the skippable frame that pzstd starts with.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                with_feature!("packed", self.unpack(super::packed::zstd(input)?))
            }
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
                with_feature!("packed", self.open_zip(super::packed::Zip::open(input)?))
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => with_feature!("excel", {
                let grids = super::workbook::open_xls(input, &self.options, &mut self.notes)?;
                self.body(grids)
            }),
            // The fifth byte tells Parquet from a column called PAR1.
            [b'P', b'A', b'R', b'1', next, ..] if next < b' ' && !b"\t\r\n".contains(&next) => {
                with_feature!("parquet", {
                    super::parquet::open(input, self.expected.is_none(), &mut self.notes)
                })
            }
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => {
                with_feature!("npy", super::npy::open(input, self.expected, &mut self.notes))
            }
            [.., b'u', b's', b't', b'a', b'r'] if start.contains(&0) => {
                Err(Error::Unsupported("a tar archive, so unpack it first"))
            }
            _ => {
                if let Some((_, what)) = FOREIGN.iter().find(|(mark, _)| start.starts_with(mark)) {
                    return Err(Error::Unsupported(what));
                }
                let grids = text::open(Box::new(input), &self.options, self.expected)?;
                self.body(grids)
            }
        }
    }

    fn unpack(&mut self, input: Input) -> Result<Box<dyn Rows>> {
        self.layers += 1;
        limits::LAYERS.check(self.layers)?;
        self.open(input)
    }

    /// Workbooks other than xls are zip archives too.
    #[cfg(feature = "packed")]
    fn open_zip(&mut self, zip: super::packed::Zip) -> Result<Box<dyn Rows>> {
        if zip.has("[Content_Types].xml") || zip.has("mimetype") {
            return with_feature!("excel", {
                let grids = super::workbook::open_zip(zip, &self.options, &mut self.notes)?;
                self.body(grids)
            });
        }
        let table = zip.into_table(&mut self.options.sheet, &mut self.notes)?;
        self.unpack(table)
    }

    fn body(&mut self, grids: Grids) -> Result<Box<dyn Rows>> {
        Ok(Box::new(Body::new(grids, &self.options, self.expected, &mut self.notes)?))
    }
}
