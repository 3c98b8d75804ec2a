//! The flat columns of a Parquet file, some rows at a time.

use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use vicini::{Cells, Texts};

use super::guard::guarded;
use crate::batch::Stored;
use crate::cell::to_datetime;
use crate::error::{Error, Result};
use crate::limits;
use crate::names::make_distinct;
use crate::note::Note;

const BATCH_ROWS: usize = 1 << 16;
const BATCH_CELLS: usize = 1 << 21;

pub struct Parquet {
    pub names: Vec<String>,
    file: Box<dyn FileReader>,
    leaves: Vec<Leaf>,
    next_group: usize,
    /// The current row group: its readers, and the rows that they have left.
    readers: Vec<ColumnReader>,
    rows_left: usize,
}

struct Leaf {
    position: usize,
    meaning: Meaning,
    /// The definition level of a cell that is not null.
    present: i16,
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Integer,
    Unsigned,
    /// A number, to be divided by this.
    Number(f64),
    Boolean,
    Days,
    /// A date, in this many ticks to the second.
    Ticks(f64),
    /// A time of day, in this many ticks to the second. It is read as text, as in a CSV file.
    Time(f64),
    Text,
}

impl Parquet {
    pub fn open(input: impl ChunkReader + 'static, notes: &mut Vec<Note>) -> Result<Self> {
        let file = decode(|| SerializedFileReader::new(input))?;
        let columns = file.metadata().file_metadata().schema_descr().columns();
        limits::COLUMNS.check(columns.len())?;
        let mut chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
        if chunks
            .any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO))
        {
            return Err(Error::Unsupported(
                "Parquet with Brotli or LZO compression, not Snappy, gzip, zstd or LZ4",
            ));
        }
        let (mut names, mut leaves) = (Vec::new(), Vec::new());
        for (position, column) in columns.iter().enumerate() {
            match meaning(column) {
                Some(meaning) => {
                    names.push(column.path().string());
                    leaves.push(Leaf { position, meaning, present: column.max_def_level() });
                }
                None => Note::UnreadableColumn(column.path().parts()[0].clone()).add_once(notes),
            }
        }
        if names.is_empty() {
            return Err(Error::Empty);
        }
        make_distinct(&mut names, notes);
        Ok(Self {
            names,
            file: Box::new(file),
            leaves,
            next_group: 0,
            readers: Vec::new(),
            rows_left: 0,
        })
    }

    /// As the file declares it.
    pub fn row_count(&self) -> usize {
        let groups = self.file.metadata().row_groups().iter();
        groups.fold(0, |rows, group| rows.saturating_add(group.num_rows() as usize))
    }

    pub fn no_cells(&self, column: usize) -> Stored {
        match self.leaves[column].meaning {
            Meaning::Integer | Meaning::Unsigned => Stored::Integers(Vec::new()),
            Meaning::Number(_) => Stored::Cells(Cells::Number(Vec::new())),
            Meaning::Boolean => Stored::Cells(Cells::Boolean(Vec::new())),
            Meaning::Days | Meaning::Ticks(_) => Stored::Cells(Cells::Date(Vec::new())),
            Meaning::Time(_) | Meaning::Text => Stored::Cells(Cells::Text(Texts::default())),
        }
    }

    /// Appends the next rows of `columns`, which must be the same in every call, to `out`.
    /// Returns how many: 0 at the end.
    pub fn read(&mut self, columns: &[usize], out: &mut [Stored]) -> Result<usize> {
        let (rows, longest) = decode(|| {
            while self.rows_left == 0 && self.next_group < self.file.num_row_groups() {
                let group = self.file.get_row_group(self.next_group)?;
                let reader =
                    |&column: &usize| group.get_column_reader(self.leaves[column].position);
                self.readers = columns.iter().map(reader).collect::<Result<_, _>>()?;
                self.rows_left = usize::try_from(group.metadata().num_rows())?;
                self.next_group += 1;
            }
            let rows = self.rows_left.min(BATCH_ROWS).min(BATCH_CELLS / columns.len().max(1));
            let mut longest = 0;
            for ((reader, &column), out) in self.readers.iter_mut().zip(columns).zip(out) {
                let known = levels(out).len();
                self.leaves[column].read(reader, rows, out)?;
                longest = levels(out)[known..].iter().map(String::len).fold(longest, usize::max);
            }
            self.rows_left -= rows;
            Ok((rows, longest))
        })?;
        limits::CELL_BYTES.check(longest)?;
        Ok(rows)
    }
}

fn levels(column: &Stored) -> &[String] {
    match column {
        Stored::Cells(Cells::Text(texts)) => texts.levels(),
        _ => &[],
    }
}

fn decode<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    guarded("Parquet", || read().map_err(|error| Error::damaged("Parquet", error)))
}

fn meaning(column: &ColumnDescriptor) -> Option<Meaning> {
    if column.max_rep_level() > 0 {
        return None;
    }
    let ticks = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1e3,
        TimeUnit::MICROS => 1e6,
        TimeUnit::NANOS => 1e9,
    };
    match column.logical_type_ref() {
        Some(LogicalType::Timestamp(timestamp)) => {
            return Some(Meaning::Ticks(ticks(&timestamp.unit)));
        }
        Some(LogicalType::Time(time)) => return Some(Meaning::Time(ticks(&time.unit))),
        _ => {}
    }
    Some(match (column.converted_type(), column.physical_type()) {
        (ConvertedType::DECIMAL, _) => Meaning::Number(10_f64.powi(column.type_scale())),
        (ConvertedType::DATE, _) => Meaning::Days,
        (ConvertedType::TIMESTAMP_MILLIS, _) => Meaning::Ticks(1e3),
        (ConvertedType::TIMESTAMP_MICROS, _) => Meaning::Ticks(1e6),
        (ConvertedType::UINT_32, _) => Meaning::Unsigned,
        // As text it comes back whole, even past the largest i64.
        (ConvertedType::UINT_64, _) | (_, Physical::BYTE_ARRAY) => Meaning::Text,
        (_, Physical::INT96) => Meaning::Ticks(1e6),
        (_, Physical::INT32 | Physical::INT64) => Meaning::Integer,
        (_, Physical::FLOAT | Physical::DOUBLE) => Meaning::Number(1.0),
        (_, Physical::BOOLEAN) => Meaning::Boolean,
        (_, Physical::FIXED_LEN_BYTE_ARRAY) => return None,
    })
}

/// A cell in one of Parquet's physical types.
enum Raw<'a> {
    Integer(i64),
    Float(f64),
    Bytes(&'a [u8]),
}

impl Leaf {
    fn read(
        &self,
        reader: &mut ColumnReader,
        rows: usize,
        out: &mut Stored,
    ) -> Result<(), ParquetError> {
        use ColumnReader::*;
        match reader {
            BoolColumnReader(reader) => self.copy(reader, rows, out, |&v| Raw::Integer(v.into())),
            Int32ColumnReader(reader) => self.copy(reader, rows, out, |&v| Raw::Integer(v.into())),
            Int64ColumnReader(reader) => self.copy(reader, rows, out, |&v| Raw::Integer(v)),
            Int96ColumnReader(reader) => {
                self.copy(reader, rows, out, |v| Raw::Integer(v.to_micros()))
            }
            FloatColumnReader(reader) => self.copy(reader, rows, out, |&v| Raw::Float(v.into())),
            DoubleColumnReader(reader) => self.copy(reader, rows, out, |&v| Raw::Float(v)),
            ByteArrayColumnReader(reader) => self.copy(reader, rows, out, |v| Raw::Bytes(v.data())),
            FixedLenByteArrayColumnReader(reader) => {
                self.copy(reader, rows, out, |v| Raw::Bytes(v.data()))
            }
        }
    }

    fn copy<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        rows: usize,
        out: &mut Stored,
        raw: impl Fn(&T::T) -> Raw<'_>,
    ) -> Result<(), ParquetError> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        if reader.read_records(rows, Some(&mut levels), None, &mut values)?.0 != rows {
            return Err(ParquetError::EOF("a column has too few rows".into()));
        }
        // A column that cannot be null has no levels.
        levels.resize(rows, self.present);
        let mut values = values.iter();
        for level in levels {
            let value = if level == self.present { values.next() } else { None };
            self.push(value.map(&raw), out);
        }
        Ok(())
    }

    #[inline]
    fn push(&self, cell: Option<Raw<'_>>, out: &mut Stored) {
        match out {
            Stored::Integers(values) => values.push(match cell {
                Some(Raw::Integer(value)) if self.meaning == Meaning::Unsigned => {
                    Some((value as u32).into())
                }
                Some(Raw::Integer(value)) => Some(value),
                _ => None,
            }),
            Stored::Cells(Cells::Text(texts)) => match (cell, self.meaning) {
                (Some(Raw::Integer(value)), Meaning::Time(ticks)) => {
                    let time =
                        to_datetime(value as f64 / ticks).map(|moment| moment.time().to_string());
                    texts.push(time.as_deref());
                }
                (Some(Raw::Bytes(bytes)), _) => texts.push(Some(&String::from_utf8_lossy(bytes))),
                (Some(Raw::Integer(value)), _) => texts.push(Some(&(value as u64).to_string())),
                _ => texts.push(None),
            },
            Stored::Cells(Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values)) => {
                let value = match cell {
                    Some(Raw::Integer(value)) => value as f64,
                    Some(Raw::Float(value)) => value,
                    Some(Raw::Bytes([first, rest @ ..])) => {
                        let append = |sum: i128, &byte| (sum << 8) | i128::from(byte);
                        rest.iter().fold((*first as i8).into(), append) as f64
                    }
                    _ => f64::NAN,
                };
                values.push(match self.meaning {
                    Meaning::Number(divisor) | Meaning::Ticks(divisor) => value / divisor,
                    Meaning::Days => value * 86_400.0,
                    _ => value,
                });
            }
        }
    }
}
