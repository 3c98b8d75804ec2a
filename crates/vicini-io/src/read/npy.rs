//! A NumPy `.npy` array, some rows at a time.

use std::io::{self, Read};

use vicini_core::quoted;
use vicini_model::Note;
use vicini_model::data::{Cells, Texts, Vector, Vectors};

use super::input::Input;
use super::layout::{Expected, names_by_position};
use super::npy_header::{Field, Header, Scalar, damaged, read_bytes};
use super::rows::Rows;
use crate::chunk::{Data, Stored, Type, Values};
use crate::error::{Error, Result};
use crate::limits;
use crate::names::make_distinct;
use crate::notes::Notes;

const BATCH_ROWS: usize = 1 << 16;
/// A batch is read column by column, so it should fit in a core's cache.
const BATCH_BYTES: usize = 1 << 20;

struct Npy {
    input: Input,
    names: Vec<String>,
    has_header: bool,
    /// With their offsets in the first row.
    columns: Vec<Field>,
    /// The distance from one cell of a column to the next.
    stride: usize,
    /// All the bytes of an array that is stored column by column.
    held: Option<Vec<u8>>,
    row_count: usize,
    rows_read: usize,
}

pub fn open(
    mut input: Input,
    expected: Option<Expected<'_>>,
    notes: &mut Notes,
) -> Result<Box<dyn Rows>> {
    let Header { shape, is_fortran, fields, item_bytes } = Header::read(&mut input)?;
    let has_header = fields.iter().any(|field| !field.name.is_empty());
    let (row_count, width) = match shape[..] {
        [rows] | [rows, 1] => (rows, 1),
        [rows, width] if !has_header => (rows, width),
        _ => return Err(Error::NotTable(format!("the array has the shape {shape:?}"))),
    };
    limits::COLUMNS.check(width.saturating_mul(fields.len()))?;
    let row_bytes = width.saturating_mul(item_bytes);
    limits::ROW_BYTES.check(row_bytes)?;
    if row_bytes == 0 || fields.is_empty() {
        return Err(Error::Empty);
    }
    let (mut held, mut stride, mut step) = (None, row_bytes, item_bytes);
    if is_fortran && width > 1 {
        limits::HELD_BYTES.check(row_count.saturating_mul(row_bytes))?;
        held = Some(read_bytes(&mut input, row_count * row_bytes)?);
        (stride, step) = (item_bytes, row_count * item_bytes);
    }
    let (names, columns) = if has_header {
        let mut names: Vec<String> = fields.iter().map(|field| field.name.clone()).collect();
        make_distinct(&mut names, notes);
        (names, fields)
    } else {
        let names = names_by_position(expected, width, width)?;
        notes.add(Note::new(format!("the array has no names, so they are {}", quoted(&names))));
        (names, (0..width).map(|at| Field { offset: at * step, ..fields[0].clone() }).collect())
    };
    Ok(Box::new(Npy { input, names, has_header, columns, stride, held, row_count, rows_read: 0 }))
}

impl Rows for Npy {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn has_header(&self) -> bool {
        self.has_header
    }

    fn declared_rows(&self) -> usize {
        self.row_count
    }

    fn read(&mut self, used: &[usize], _: &mut Notes) -> Result<(bool, Data)> {
        let rows_before = self.rows_read;
        let row_bytes = self.stride * if self.held.is_some() { self.columns.len() } else { 1 };
        let rows =
            (self.row_count - rows_before).min((BATCH_BYTES / row_bytes).clamp(1, BATCH_ROWS));
        let batch;
        let bytes = match &self.held {
            Some(held) => &held[rows_before * self.stride..],
            None => {
                batch = read_bytes(&mut self.input, rows * self.stride)?;
                &batch
            }
        };
        let mut columns: Vec<Option<Stored>> = self.columns.iter().map(|_| None).collect();
        for &column in used {
            let field = &self.columns[column];
            let len = field.bytes * field.len.unwrap_or(1);
            let cells = (0..rows).map(|row| &bytes[row * self.stride + field.offset..][..len]);
            columns[column] = Some(field.read(cells)?);
        }
        self.rows_read += rows;
        let is_last = self.rows_read == self.row_count;
        // Reading to the end also makes an archive check its sum.
        if is_last && io::copy(&mut self.input.by_ref().take(1), &mut io::sink())? > 0 {
            return Err(damaged("more bytes follow its array"));
        }
        Ok((is_last, Data::Stored { columns, rows, rows_before }))
    }
}

impl Field {
    fn read<'a>(&self, cells: impl Iterator<Item = &'a [u8]> + Clone) -> Result<Stored> {
        let numbers = || cells.clone().map(|cell| self.number(cell)).collect();
        let cells = match self.scalar {
            Scalar::Boolean | Scalar::Signed | Scalar::Unsigned | Scalar::Float
                if self.len.is_some() =>
            {
                Cells::Vector(self.vectors(cells))
            }
            _ if self.len.is_some() => {
                return Err(Error::NotTable(format!("{:?} has a list in each cell", self.name)));
            }
            // As text it comes back whole, even past the largest i64.
            Scalar::Unsigned if self.bytes == 8 => {
                let digits = texts(cells.map(|cell| self.bits(cell).to_string()));
                return Ok(Stored { kind: Type::Digits, ..Values::Cells(digits).into() });
            }
            Scalar::Signed | Scalar::Unsigned => {
                let integers = cells.map(|cell| Some(self.integer(cell))).collect();
                return Ok(Values::Integers(integers).into());
            }
            Scalar::Boolean => Cells::Boolean(numbers()),
            Scalar::Float | Scalar::Duration(..) => Cells::Number(numbers()),
            Scalar::Date(..) => Cells::Date(numbers()),
            Scalar::Bytes => texts(cells.map(|cell| String::from_utf8_lossy(cell).into())),
            Scalar::Letters => {
                let letter = |bytes| char::from_u32(self.bits(bytes) as u32).unwrap_or('\u{fffd}');
                texts(cells.map(|cell| cell.chunks(4).map(letter).collect()))
            }
        };
        Ok(Values::Cells(cells).into())
    }

    fn vectors<'a>(&self, cells: impl Iterator<Item = &'a [u8]>) -> Vectors {
        let (mut vectors, is_single) =
            (Vectors::default(), self.scalar == Scalar::Float && self.bytes < 8);
        for cell in cells {
            let numbers = cell.chunks(self.bytes).map(|bytes| self.number(bytes));
            // They are of one length, so none is refused.
            _ = match is_single {
                true => vectors.push(Some(Vector::F32(&Vec::from_iter(numbers.map(|v| v as f32))))),
                false => vectors.push(Some(Vector::F64(&Vec::from_iter(numbers)))),
            };
        }
        vectors
    }

    fn bits(&self, bytes: &[u8]) -> u64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        match self.is_big_endian {
            true => bytes.iter().fold(0, append),
            false => bytes.iter().rev().fold(0, append),
        }
    }

    fn integer(&self, bytes: &[u8]) -> i64 {
        let unused = if self.scalar == Scalar::Unsigned { 0 } else { 64 - 8 * bytes.len() };
        (self.bits(bytes) << unused) as i64 >> unused
    }

    fn number(&self, bytes: &[u8]) -> f64 {
        match (self.scalar, bytes.len()) {
            (Scalar::Float, 2) => half::f16::from_bits(self.bits(bytes) as u16).into(),
            (Scalar::Float, 4) => f32::from_bits(self.bits(bytes) as u32).into(),
            (Scalar::Float, _) => f64::from_bits(self.bits(bytes)),
            (Scalar::Boolean, _) => (bytes[0] != 0).into(),
            (Scalar::Unsigned, _) => self.bits(bytes) as f64,
            (Scalar::Date(seconds, ticks) | Scalar::Duration(seconds, ticks), _) => {
                match self.integer(bytes) {
                    // NumPy's "not a time".
                    i64::MIN => f64::NAN,
                    count => count as f64 * seconds / ticks,
                }
            }
            _ => self.integer(bytes) as f64,
        }
    }
}

/// NumPy pads text with zeros.
fn texts(cells: impl Iterator<Item = String>) -> Cells {
    let mut texts = Texts::default();
    cells.for_each(|cell| texts.push(Some(cell.trim_end_matches('\0'))));
    Cells::Text(texts)
}
